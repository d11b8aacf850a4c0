//! MTL material libraries, converted to glTF's metallic and roughness.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bakehouse_files::text::strip_bom;
use bakehouse_files::{Inputs, nearby, text};
use bakehouse_geometry::Wrap;
use glam::{Affine2, Vec2, Vec3};

use crate::{AlphaMode, Image, ImageSource, Material, Model, Reflectance, TextureSlot, file_stem};

/// The specular exponent `Ns` of a mirror.
const MAX_SHININESS: f32 = 1000.0;

/// One material's statements: the rest of each line, by its keyword in lower case.
#[derive(Default)]
struct Definition<'a>(HashMap<String, Cow<'a, str>>);

/// Adds a material for each of `names`, with its images, from the libraries that the OBJ's `mtllib` lines name.
pub fn add_materials(
    obj_path: &Path,
    mtllib_lines: &[&[u8]],
    names: &[Vec<u8>],
    inputs: &Inputs,
    model: &mut Model,
) -> Result<()> {
    let mut libraries = Vec::new();
    for path in find_libraries(obj_path, mtllib_lines, inputs, &mut model.warnings) {
        libraries.extend_from_slice(&strip_bom(&inputs.read(&path)?));
        libraries.push(b'\n');
    }
    let definitions = parse_definitions(&libraries);

    for name in names {
        let defined = definitions.get(&name[..]).map(|definition| definition.to_material(&mut model.images));
        let name = text::decode(name).into_owned();
        if defined.is_none() && !definitions.is_empty() {
            model.warnings.push(format!("material `{name}` is in no material library, so it is plain white"));
        }
        model.materials.push(Material { name, ..defined.unwrap_or_default() });
    }
    Ok(())
}

/// Each library once. A missing one is only a warning, since the geometry does not depend on it.
fn find_libraries(obj_path: &Path, lines: &[&[u8]], inputs: &Inputs, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    let search = |name: &str| nearby::search(obj_path, &[name.trim_matches('"').to_owned()], inputs);
    let mut seen_lines = HashSet::new();
    let mut libraries = Vec::new();
    for line in lines.iter().filter(|&line| seen_lines.insert(line)) {
        let line = text::decode(line);
        // A space is more often part of one name than the gap between two.
        let as_one_name = search(&line).map(|library| vec![library]);
        let as_several_names = || line.split_whitespace().map(search).collect();
        // An OBJ that was renamed with its library still has the old name inside.
        let by_own_name = || Some(vec![search(&format!("{}.mtl", file_stem(obj_path)))?]);
        match as_one_name.or_else(as_several_names).or_else(by_own_name) {
            Some(found) => libraries.extend(found),
            None => warnings.push(format!("the material library `{line}` is missing; put it beside the model")),
        }
    }
    let mut seen_paths = HashSet::new();
    libraries.retain(|library| seen_paths.insert(library.clone()));
    libraries
}

/// Definitions by the bytes of their names.
fn parse_definitions(libraries: &[u8]) -> HashMap<&[u8], Definition<'_>> {
    let mut definitions = HashMap::new();
    let mut name = &b""[..];
    for line in libraries.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii) {
        let (keyword, rest) = line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
        if keyword.eq_ignore_ascii_case(b"newmtl") {
            name = rest.trim_ascii_start();
            definitions.insert(name, Definition::default());
        } else if let Some(definition) = definitions.get_mut(name) {
            definition.0.insert(text::decode(keyword).to_ascii_lowercase(), text::decode(rest));
        }
    }
    definitions
}

impl Definition<'_> {
    fn to_material(&self, images: &mut Vec<Image>) -> Material {
        let mut slot =
            |keywords: &[&str]| parse_texture(keywords.iter().find_map(|&keyword| self.0.get(keyword))?, images);
        let base_colour_texture = slot(&["map_kd"]);
        let opacity_texture = slot(&["map_d"]);
        let metallic_texture = slot(&["map_pm"]);
        let roughness_texture = slot(&["map_pr"]);
        let emissive_texture = slot(&["map_ke"]);
        let normal_texture = slot(&["norm", "map_bump", "bump"]);

        let opacity = self.fraction("d").or(self.fraction("tr").map(|transparency| 1.0 - transparency)).unwrap_or(1.0);
        let shininess = self.numbers("ns").next().map(|shininess| (shininess / MAX_SHININESS).clamp(0.0, 1.0));
        let roughness = self.fraction("pr").or(shininess.map(|shininess| 1.0 - shininess.sqrt()));
        // A texture replaces its factor: Maya writes `Kd 0 0 0` beside one.
        let base_colour = self.colour("kd").filter(|_| base_colour_texture.is_none()).unwrap_or(Vec3::ONE);

        Material {
            base_colour: base_colour.extend(opacity_texture.map_or(opacity, |_| 1.0)),
            base_colour_texture,
            opacity_texture: opacity_texture.filter(|opacity| !opacity.shares_image_with(base_colour_texture)),
            reflectance: Reflectance::MetallicRoughness {
                metallic: metallic_texture.map_or(self.fraction("pm").unwrap_or(0.0), |_| 1.0),
                metallic_texture,
                roughness: roughness_texture.map_or(roughness.unwrap_or(1.0), |_| 1.0),
                roughness_texture,
            },
            normal_texture,
            emissive: emissive_texture.map_or(self.colour("ke").unwrap_or(Vec3::ZERO), |_| Vec3::ONE),
            emissive_texture,
            alpha_mode: if opacity < 1.0 || opacity_texture.is_some() { AlphaMode::Blend } else { AlphaMode::Opaque },
            ..Material::default()
        }
    }

    fn numbers(&self, keyword: &str) -> impl Iterator<Item = f32> {
        self.0.get(keyword).map_or("", |rest| rest).split_whitespace().map_while(parse_number)
    }

    /// The first number, clamped between 0 and 1.
    fn fraction(&self, keyword: &str) -> Option<f32> {
        self.numbers(keyword).next().map(|number| number.clamp(0.0, 1.0))
    }

    /// A single number is a grey.
    fn colour(&self, keyword: &str) -> Option<Vec3> {
        let mut channels = self.numbers(keyword);
        let red = channels.next()?;
        Some(Vec3::new(red, channels.next().unwrap_or(red), channels.next().unwrap_or(red)))
    }
}

/// Parses options, and then a path that runs to the end of the line. The image is added unless it is listed already.
fn parse_texture(mut statement: &str, images: &mut Vec<Image>) -> Option<TextureSlot> {
    let mut scale = Vec2::ONE;
    let mut offset = Vec2::ZERO;
    let mut wrap = Wrap::Repeat;
    loop {
        let (option, mut rest) = split_first_word(statement);
        match option {
            "-s" => scale = take_uv(&mut rest, 1.0),
            "-o" => offset = take_uv(&mut rest, 0.0),
            "-t" | "-mm" => _ = take_uv(&mut rest, 0.0),
            "-clamp" | "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-imfchan" | "-texres" | "-type" => {
                let (value, after) = split_first_word(rest);
                if option == "-clamp" && value == "on" {
                    wrap = Wrap::Clamp;
                }
                rest = after;
            }
            _ => break,
        }
        statement = rest;
    }

    // Maya puts `-bm` after the path.
    let path = statement.split(" -bm ").next()?.trim().trim_matches('"');
    if path.is_empty() {
        return None;
    }
    let image = Image { name: String::new(), source: ImageSource::File(vec![path.to_owned()]) };
    let image = images.iter().position(|known| *known == image).unwrap_or_else(|| {
        images.push(image);
        images.len() - 1
    });
    let transform = TextureSlot::flip_v(Affine2::from_scale_angle_translation(scale, 0.0, offset));
    Some(TextureSlot { image, uv_set: 0, transform, wrap: [wrap; 2], nearest: false })
}

/// Takes all the numbers at the start of `text`, and gives the first two.
fn take_uv(text: &mut &str, default: f32) -> Vec2 {
    let mut numbers = Vec::new();
    loop {
        let (word, rest) = split_first_word(text);
        let Some(number) = parse_number(word) else { break };
        numbers.push(number);
        *text = rest;
    }
    [0, 1].map(|axis| numbers.get(axis).copied().unwrap_or(default)).into()
}

fn split_first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn parse_number(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}
