//! A style file.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use bakehouse_files::{Inputs, TomlFile, text};
use bakehouse_geometry::Placement;
use bakehouse_texture::srgb;
use glam::Vec3;
use serde::Deserialize;
use toml::Spanned;

use super::{Marking, Material, Source, Style, Styles, Texture, built_in};
use crate::slices::{Axis, Role, Slice};

const MIN_SIZE_M: f64 = 0.01;
const MAX_SIZE_M: f64 = 10_000.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    material: BTreeMap<String, Spanned<MaterialEntry>>,
    #[serde(default)]
    default: StyleEntry,
    #[serde(default)]
    style: BTreeMap<Spanned<String>, StyleEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MaterialEntry {
    like: Option<String>,
    #[serde(alias = "color")]
    colour: Option<String>,
    texture: Option<String>,
    model: Option<String>,
    size: Option<f64>,
    roughness: Option<f32>,
    surface: Option<String>,
}

type Name = Option<Spanned<String>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct StyleEntry {
    road: Name,
    junction: Name,
    sidewalk: Name,
    curb: Name,
    block: Name,
    park: Name,
    plaza: Name,
    water: Name,
    path: Name,
    marking: Name,
    centre_line: Name,
    wall: Name,
    markings: Option<Vec<Marking>>,
    slices: Option<Spanned<Vec<SliceEntry>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SliceEntry {
    model: String,
    #[serde(default)]
    role: Role,
    along: Option<Axis>,
    scale: Option<f64>,
    weight: Option<f64>,
}

struct Reader<'a> {
    styles: &'a mut Styles,
    file: &'a TomlFile,
    inputs: &'a Inputs,
}

pub fn apply(styles: &mut Styles, file: &TomlFile, inputs: &Inputs) -> Result<()> {
    let File { material, default, style } = file.parse()?;
    let mut reader = Reader { styles, file, inputs };
    for (name, entry) in material {
        let added = reader.add_material(&name, entry.get_ref());
        added.map_err(|error| file.error_at(entry.span(), format!("material `{name}`: {error:#}")))?;
    }
    reader.styles.default = reader.style(default)?;
    for (name, entry) in style {
        let style = reader.style(entry)?;
        reader.styles.named.insert(name.get_ref().to_lowercase(), (style, file.place(name.span())));
    }
    Ok(())
}

impl Reader<'_> {
    /// Reads a model once, however often it is named.
    fn model(&mut self, written: &str) -> Result<usize> {
        let path = self.file.locate(written, self.inputs);
        if let Some(known) = self.styles.models.iter().position(|source| source.model.path == path) {
            return Ok(known);
        }
        let model = bakehouse_model::read(&path, Placement::default(), self.inputs)?;
        let used = model.materials.iter().flat_map(|material| material.textures());
        let images = used
            .map(|slot| Ok((slot.image, model.image_bytes(slot.image, self.inputs)?.into_owned())))
            .collect::<Result<_>>()?;
        self.styles.models.push(Source { model, images });
        Ok(self.styles.models.len() - 1)
    }

    fn add_material(&mut self, name: &str, entry: &MaterialEntry) -> Result<()> {
        let existing = self.styles.find_material(name).ok();
        let like =
            entry.like.as_ref().map(|like| self.styles.find_material(like)).transpose().map_err(anyhow::Error::msg)?;
        let start = like
            .or(existing)
            .map_or_else(|| built_in::paint(name, Vec3::ONE), |index| self.styles.materials[index].clone());
        let surface = entry.surface.clone().or(start.surface.clone()).unwrap_or_else(|| name.to_owned());
        let mut material = Material { name: name.to_owned(), surface: Some(surface), ..start };

        if let Some(written) = &entry.model {
            let is_alone = entry.texture.is_none() && entry.colour.is_none() && entry.roughness.is_none();
            ensure!(is_alone, "a model gives the whole material; leave out `texture`, `colour` and `roughness`");
            let model = self.model(written)?;
            let names: Vec<&str> =
                self.styles.models[model].model.materials.iter().map(|material| material.name.as_str()).collect();
            let found = names
                .iter()
                .position(|other| other.eq_ignore_ascii_case(name))
                .or(matches!(names[..], [only] if !only.is_empty()).then_some(0));
            let found = found
                .with_context(|| format!("{written}: {}", text::unknown("material", name, names.iter().copied())))?;
            material.texture = Texture::Model { model, material: found };
        } else if let Some(written) = &entry.texture {
            material.texture = self.image(written)?;
            material.colour = Vec3::ONE;
        }
        if let Some(colour) = &entry.colour {
            material.colour = srgb::parse_colour(colour)
                .with_context(|| format!("`{colour}` is not a colour such as \"#8a8078\""))?;
        }
        material.size_m = entry.size.unwrap_or(material.size_m);
        material.roughness = entry.roughness.unwrap_or(material.roughness);
        ensure!(
            (MIN_SIZE_M..=MAX_SIZE_M).contains(&material.size_m),
            "`size` takes metres, from {MIN_SIZE_M} to {MAX_SIZE_M}"
        );
        ensure!((0.0..=1.0).contains(&material.roughness), "`roughness` takes a number from 0 to 1");
        match existing {
            Some(index) => self.styles.materials[index] = material,
            None => self.styles.materials.push(material),
        }
        Ok(())
    }

    fn image(&self, written: &str) -> Result<Texture> {
        let path = self.file.locate(written, self.inputs);
        let bytes = self.inputs.read(&path)?;
        let image = bakehouse_texture::decode_texture(&bytes).with_context(|| path.display().to_string())?;
        let is_storable = matches!(bytes[..], [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, ..]);
        let mean = mean_colour(&image);
        Ok(Texture::Image(if is_storable { bytes } else { bakehouse_texture::png(&image, false)? }, mean))
    }

    fn style(&mut self, entry: StyleEntry) -> Result<Style> {
        let mut style = self.styles.default.clone();
        let StyleEntry {
            road,
            junction,
            sidewalk,
            curb,
            block,
            park,
            plaza,
            water,
            path,
            marking,
            centre_line,
            wall,
            ..
        } = entry;
        let junction = junction.or(road.clone());
        let centre_line = centre_line.or(marking.clone());
        let names = [road, junction, sidewalk, curb, block, park, plaza, water, path, marking, centre_line, wall];
        for (material, name) in
            style.materials.iter_mut().zip(names).filter_map(|(material, name)| Some((material, name?)))
        {
            self.styles.add_paint(name.get_ref());
            *material =
                self.styles.find_material(name.get_ref()).map_err(|cause| self.file.error_at(name.span(), cause))?;
        }
        style.markings = entry.markings.unwrap_or(style.markings);
        if let Some(slices) = entry.slices {
            let span = slices.span();
            style.slices =
                self.slices(slices.into_inner()).map_err(|error| self.file.error_at(span, format!("{error:#}")))?;
        }
        Ok(style)
    }

    fn slices(&mut self, mut entries: Vec<SliceEntry>) -> Result<Vec<usize>> {
        entries.sort_by_key(|entry| entry.role);
        ensure!(entries.first().is_none_or(|first| first.role == Role::Street), "one of the slices must be a street's");
        let first = self.styles.slices.len();
        for SliceEntry { model: written, role, along, scale, weight } in entries {
            let is_positive = |value: Option<f64>| value.is_none_or(|value| value > 0.0 && value.is_finite());
            ensure!(is_positive(scale) && is_positive(weight), "{written}: `scale` and `weight` take numbers above 0");
            let model = self.model(&written)?;
            let Styles { models, materials, slices, .. } = &mut *self.styles;
            let source = &models[model].model;
            let material_of = |material: usize| {
                let is_it = |other: &Material| other.texture == Texture::Model { model, material };
                materials.iter().position(is_it).unwrap_or_else(|| {
                    let own = &source.materials[material];
                    let surface = own.extras["surface"].as_str().map(str::to_owned);
                    let name = format!("{}/{}", source.path.file_stem().unwrap_or_default().display(), own.name);
                    materials.push(Material {
                        texture: Texture::Model { model, material },
                        surface,
                        ..built_in::paint(&name, Vec3::ONE)
                    });
                    materials.len() - 1
                })
            };
            let slice =
                Slice::new(source, role, along, slices.get(first), material_of).with_context(|| written.clone())?;
            slices.push(Slice { scale, weight: weight.unwrap_or(1.0), ..slice });
        }
        Ok((first..self.styles.slices.len()).collect())
    }
}

/// From a sparse grid of texels, as a linear colour.
fn mean_colour(image: &bakehouse_texture::Image) -> Vec3 {
    const SAMPLES: usize = 32;
    let texel =
        |index: usize| image.get(index % SAMPLES * image.width / SAMPLES, index / SAMPLES * image.height / SAMPLES);
    (0..SAMPLES * SAMPLES).map(|index| srgb::to_linear(texel(index)).truncate()).sum::<Vec3>()
        / (SAMPLES * SAMPLES) as f32
}
