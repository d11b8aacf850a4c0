//! The layers that parts of the ground take from their materials.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_model::NamePattern;
use serde_json::Value;

use crate::Part;
use crate::spec::{Name, Spec};

/// The key in a material's extras, in any letter case.
const EXTRAS_KEY: &str = "surface";
/// Without a surfaces file, the surface of what has no material, or one without a name.
const UNNAMED_SURFACE: &str = "default";
/// Blender names the copies of a material `Wood.001`, `Wood.002` and so on.
const COPY_NUMBER_DIGITS: usize = 3;

/// The layer of each part: by the first pattern of `[materials]` that matches, else its material's extras, else, if
/// names are used, its material's name.
pub fn find_part_layers(spec: &Spec, parts: &[Part]) -> Result<Vec<Option<Name>>> {
    let mut written: Vec<(&Name, &Name)> = spec.document.materials.iter().collect();
    written.sort_by_key(|(pattern, _)| pattern.span().start);
    let mut patterns = Vec::new();
    for (text, layer) in written {
        let pattern = NamePattern::new(text.get_ref())?;
        if !parts.iter().any(|part| pattern.matches(&part.material_name)) {
            return Err(spec.error(text.span(), format!("no material of the ground matches `{text}`")));
        }
        patterns.push((pattern, layer));
    }

    let layer_of = |part: &Part| {
        if let Some((_, layer)) = patterns.iter().find(|(pattern, _)| pattern.matches(&part.material_name)) {
            return Ok(Some((*layer).clone()));
        }
        let by_name = spec.document.material_names.then(|| without_copy_number(&part.material_name));
        let name = read_extras(part)?.or(by_name).map(str::trim).filter(|name| !name.is_empty());
        Ok(name.map(Spec::unwritten_name))
    };
    parts.iter().map(layer_of).collect()
}

/// The default of a ground without a surfaces file: the surface of what has none, if there is any; else the largest.
pub fn choose_default(triangles: impl Iterator<Item = (u32, f64)>, part_layers: &[Option<Name>]) -> Name {
    let mut areas: BTreeMap<&Name, f64> = BTreeMap::new();
    for (part, area) in triangles {
        let Some(layer) = &part_layers[part as usize] else { return Spec::unwritten_name(UNNAMED_SURFACE) };
        *areas.entry(layer).or_default() += area;
    }
    let largest = areas.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    largest.map_or_else(|| Spec::unwritten_name(UNNAMED_SURFACE), |(layer, _)| layer.clone())
}

fn read_extras(part: &Part) -> Result<Option<&str>> {
    let mut entries = part.material_extras.as_object().into_iter().flatten();
    match entries.find(|(key, _)| key.eq_ignore_ascii_case(EXTRAS_KEY)) {
        None | Some((_, Value::Null)) => Ok(None),
        Some((_, Value::String(name))) => Ok(Some(name.as_str()).filter(|name| !name.trim().is_empty())),
        Some((key, other)) => {
            bail!(
                "{}: material `{}` has extras.{key} = {other}; make it a surface's name",
                part.label,
                part.material_name
            )
        }
    }
}

fn without_copy_number(name: &str) -> &str {
    let is_number = |text: &str| text.len() == COPY_NUMBER_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once('.').filter(|(_, number)| is_number(number)).map_or(name, |(stem, _)| stem)
}
