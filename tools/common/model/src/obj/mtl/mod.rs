//! MTL material libraries: finding them, and their definitions.

mod material;
mod texture;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bakehouse_files::text::strip_bom;
use bakehouse_files::{Inputs, nearby, text};
use glam::Vec3;

use crate::{Material, Model, file_stem};

/// How the libraries that Blender writes begin.
const BLENDER_COMMENT: &[u8] = b"# Blender";

/// One material's statements.
struct Definition<'a> {
    /// The rest of each line, by its keyword in lower case.
    statements: HashMap<String, Cow<'a, str>>,
    library: &'a Path,
    is_from_blender: bool,
}

/// Adds a material for each of `names`, with its images, from the libraries that the OBJ's `mtllib` lines name.
pub fn add_materials(
    obj_path: &Path,
    mtllib_lines: &[&[u8]],
    names: &[Vec<u8>],
    inputs: &Inputs,
    model: &mut Model,
) -> Result<()> {
    let paths = find_libraries(obj_path, mtllib_lines, inputs, &mut model.warnings);
    let read = |path: &PathBuf| Ok(strip_bom(&inputs.read(path)?).into_owned());
    let texts: Vec<Vec<u8>> = paths.iter().map(read).collect::<Result<_>>()?;
    // The first library that has a name defines it.
    let libraries = paths.iter().zip(&texts).rev();
    let definitions: HashMap<_, _> = libraries.flat_map(|(path, text)| parse_definitions(path, text)).collect();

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
    let search = |name: &str| nearby::search(&[obj_path], &[name.trim_matches('"').to_owned()], inputs);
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
fn parse_definitions<'a>(library: &'a Path, source: &'a [u8]) -> HashMap<&'a [u8], Definition<'a>> {
    let is_from_blender = source.starts_with(BLENDER_COMMENT);
    let mut definitions = HashMap::new();
    let mut name = &b""[..];
    for line in source.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii) {
        let (keyword, rest) = line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
        if keyword.eq_ignore_ascii_case(b"newmtl") {
            name = rest.trim_ascii_start();
            definitions.insert(name, Definition { statements: HashMap::new(), library, is_from_blender });
        } else if let Some(definition) = definitions.get_mut(name) {
            definition.statements.insert(text::decode(keyword).to_ascii_lowercase(), text::decode(rest));
        }
    }
    definitions
}

impl Definition<'_> {
    fn words(&self, keyword: &str) -> impl Iterator<Item = &str> {
        self.statements.get(keyword).map_or("", |rest| rest).split_whitespace()
    }

    /// Those at the start of a statement. `d` may have the option `-halo` before its own.
    fn numbers(&self, keyword: &str) -> impl Iterator<Item = f32> {
        self.words(keyword).skip_while(|&word| word == "-halo").map_while(parse_number)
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

/// Blanks part the numbers, so a comma within one is a decimal comma.
fn parse_number(word: &str) -> Option<f32> {
    word.trim_end_matches(',').replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite())
}
