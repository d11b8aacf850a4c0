//! An OBJ's material libraries.
//!
//! ufbx reads these too, but cuts texture names at their spaces.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use bakehouse_files::Inputs;
use glam::{Affine2, Vec2, Vec3};

use super::{AlphaMode, Image, ImageSource, Material, Model, Reflectance, TextureSlot, file_stem};
use bakehouse_files::nearby;
use bakehouse_geometry::Wrap;

/// The `Ns` of a mirror.
const MAX_SHININESS: f32 = 1000.0;

/// One material's statements: the rest of each line, by its keyword in lower case.
#[derive(Default)]
struct Definition<'a>(HashMap<String, &'a str>);

/// Fills in a model's materials, which have only their names so far.
pub(super) fn apply(path: &Path, obj: &str, inputs: &Inputs, model: &mut Model) -> Result<()> {
    let libraries = gather(path, obj, inputs, &mut model.warnings)?;
    let definitions = parse(&libraries);
    for material in &mut model.materials {
        let name = std::mem::take(&mut material.name);
        let defined = definitions.get(name.as_str()).map(|definition| definition.material(&mut model.images));
        if defined.is_none() && !definitions.is_empty() {
            model.warnings.push(format!("material `{name}` is in no material library, so it is plain white"));
        }
        *material = Material { name, ..defined.unwrap_or_default() };
    }
    Ok(())
}

/// The text of every library that the OBJ names. A missing one costs the look but not the shape, so it only warns.
fn gather(path: &Path, obj: &str, inputs: &Inputs, warnings: &mut Vec<String>) -> Result<String> {
    let search = |name: &str| nearby::search(path, &[name.trim_matches('"').to_owned()], inputs);
    let (mut lines, mut libraries) = (HashSet::new(), Vec::new());
    for line in obj.lines().filter_map(|line| line.trim_start().strip_prefix("mtllib")).map(str::trim) {
        if !lines.insert(line) {
            continue;
        }
        // A space is more often part of one name than the gap between two. A renamed OBJ keeps the old name inside.
        let found = search(line).map(|library| vec![library]);
        let found = found.or_else(|| line.split_whitespace().map(search).collect());
        match found.or_else(|| Some(vec![search(&format!("{}.mtl", file_stem(path)))?])) {
            Some(found) => libraries.extend(found),
            None => warnings.push(format!("the material library `{line}` is missing; put it beside the model")),
        }
    }
    let mut seen = HashSet::new();
    libraries.retain(|library| seen.insert(library.clone()));
    libraries
        .iter()
        .map(|library| Ok(bakehouse_files::text::decode(&inputs.read(library)?).into_owned() + "\n"))
        .collect()
}

fn parse(libraries: &str) -> HashMap<&str, Definition<'_>> {
    let (mut definitions, mut name) = (HashMap::<_, Definition>::new(), "");
    for (keyword, rest) in libraries.split(['\n', '\r']).map(first_word) {
        if keyword.eq_ignore_ascii_case("newmtl") {
            name = rest;
            definitions.insert(name, Definition::default());
        } else if let Some(definition) = definitions.get_mut(name) {
            definition.0.insert(keyword.to_ascii_lowercase(), rest);
        }
    }
    definitions
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn number(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}

impl Definition<'_> {
    fn material(&self, images: &mut Vec<Image>) -> Material {
        let mut slot = |keywords: &[&str]| texture(keywords.iter().find_map(|&keyword| self.0.get(keyword))?, images);
        let (base_colour_texture, opacity_texture) = (slot(&["map_kd"]), slot(&["map_d"]));
        let (metallic_texture, roughness_texture) = (slot(&["map_pm"]), slot(&["map_pr"]));
        let emissive_texture = slot(&["map_ke"]);
        let opacity = self.share("d").or(self.share("tr").map(|transparency| 1.0 - transparency)).unwrap_or(1.0);
        let shininess = self.numbers("ns").next().map(|shininess| (shininess / MAX_SHININESS).clamp(0.0, 1.0));
        let roughness = self.share("pr").or(shininess.map(|shininess| 1.0 - shininess.sqrt()));
        // A texture replaces its value: Maya writes `Kd 0 0 0` beside one.
        let base_colour = self.colour("kd").filter(|_| base_colour_texture.is_none()).unwrap_or(Vec3::ONE);
        let is_alpha = opacity_texture.is_some_and(|it| base_colour_texture.is_some_and(|base| base.image == it.image));
        Material {
            base_colour: base_colour.extend(opacity_texture.map_or(opacity, |_| 1.0)),
            base_colour_texture,
            opacity_texture: opacity_texture.filter(|_| !is_alpha),
            reflectance: Reflectance::MetallicRoughness {
                metallic: metallic_texture.map_or(self.share("pm").unwrap_or(0.0), |_| 1.0),
                metallic_texture,
                roughness: roughness_texture.map_or(roughness.unwrap_or(1.0), |_| 1.0),
                roughness_texture,
            },
            normal_texture: slot(&["norm", "map_bump", "bump"]),
            emissive: emissive_texture.map_or(self.colour("ke").unwrap_or(Vec3::ZERO), |_| Vec3::ONE),
            emissive_texture,
            alpha_mode: if opacity < 1.0 || opacity_texture.is_some() { AlphaMode::Blend } else { AlphaMode::Opaque },
            ..Material::default()
        }
    }

    fn numbers(&self, keyword: &str) -> impl Iterator<Item = f32> {
        self.0.get(keyword).copied().unwrap_or_default().split_whitespace().map_while(number)
    }

    fn share(&self, keyword: &str) -> Option<f32> {
        self.numbers(keyword).next().map(|share| share.clamp(0.0, 1.0))
    }

    fn colour(&self, keyword: &str) -> Option<Vec3> {
        let mut channels = self.numbers(keyword);
        let red = channels.next()?;
        Some(Vec3::new(red, channels.next().unwrap_or(red), channels.next().unwrap_or(red)))
    }
}

/// Options, then a path that runs to the end of the line.
fn texture(mut statement: &str, images: &mut Vec<Image>) -> Option<TextureSlot> {
    let (mut scale, mut offset, mut wrap) = (Vec2::ONE, Vec2::ZERO, Wrap::Repeat);
    loop {
        let (option, mut rest) = first_word(statement);
        match option {
            "-s" | "-o" | "-t" | "-mm" => {
                let mut numbers = Vec::new();
                while let (Some(number), after) = (number(first_word(rest).0), first_word(rest).1) {
                    numbers.push(number);
                    rest = after;
                }
                let pair = |default| Vec2::from([0, 1].map(|axis| numbers.get(axis).copied().unwrap_or(default)));
                scale = if option == "-s" { pair(1.0) } else { scale };
                offset = if option == "-o" { pair(0.0) } else { offset };
            }
            "-clamp" | "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-imfchan" | "-texres" | "-type" => {
                let (value, after) = first_word(rest);
                wrap = if (option, value) == ("-clamp", "on") { Wrap::Clamp } else { wrap };
                rest = after;
            }
            _ => break,
        }
        statement = rest;
    }
    // Maya puts `-bm` after the path.
    let path =
        statement.split(" -bm ").next().map(|path| path.trim().trim_matches('"')).filter(|path| !path.is_empty())?;
    let image = Image { name: String::new(), source: ImageSource::File(vec![path.to_owned()]) };
    let image = images.iter().position(|known| *known == image).unwrap_or_else(|| {
        images.push(image);
        images.len() - 1
    });
    let transform = TextureSlot::flipped(Affine2::from_scale_angle_translation(scale, 0.0, offset));
    Some(TextureSlot { image, uv_set: 0, transform, wrap: [wrap; 2], nearest: false })
}
