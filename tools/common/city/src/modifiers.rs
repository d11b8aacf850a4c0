//! Files of modifiers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bakehouse_files::Inputs;
use serde::Deserialize;
use serde_json::Value;

use crate::geojson::{Fields, Geometry};
use crate::plane::{self, Rect};
use crate::{Area, AreaKind, MAX_EXTENT_M};

/// Reads files of GeoJSON polygons in the layout's coordinates.
pub fn read_modifiers(paths: &[PathBuf], inputs: &Inputs) -> Result<Vec<Area>> {
    Ok(paths.iter().map(|path| read_file(path, inputs)).collect::<Result<Vec<_>>>()?.concat())
}

fn read_file(path: &Path, inputs: &Inputs) -> Result<Vec<Area>> {
    let text = inputs.read_text(path)?;
    let read = || {
        let document: Value =
            serde_json::from_str(&text).map_err(|error| anyhow!("this is not valid JSON: {error}"))?;
        let features = document["features"].as_array().context("this is not a GeoJSON FeatureCollection")?;
        let is_in_metres = document["units"].as_str().is_some_and(|units| matches!(units, "metres" | "meters"))
            || document.get("crs").is_some();
        ensure!(
            is_in_metres,
            "modifiers are in the layout's metres; add \"units\": \"metres\", or give those in degrees to bake-streets"
        );
        (1..).zip(features).map(|(number, feature)| read_feature(path, number, feature)).collect::<Result<Vec<_>>>()
    };
    read().with_context(|| path.display().to_string())
}

fn read_feature(path: &Path, number: usize, feature: &Value) -> Result<Area> {
    let mut fields = Fields(feature["properties"].as_object().cloned().unwrap_or_default());
    let id =
        fields.text("id").or(feature["id"].as_str().map(str::to_owned)).unwrap_or_else(|| format!("feature {number}"));
    let read = || {
        fields.choice("kind", &[("modifier", ())])?;
        let polygons = Geometry::deserialize(&feature["geometry"]).context("its geometry is damaged")?.shapes()?;
        ensure!(
            Rect::of_shapes(&polygons).size().max_element() <= MAX_EXTENT_M,
            "it is more than {MAX_EXTENT_M} m across"
        );
        let shapes = plane::union(&polygons.into_iter().flat_map(plane::mended).collect::<Vec<_>>());
        ensure!(!shapes.is_empty(), "it has no area; draw it again");
        let area =
            Area { kind: AreaKind::Modifier, id: format!("{}: {id}", path.display()), properties: fields.0, shapes };
        area.check()?;
        Ok(area)
    };
    read().with_context(|| format!("feature {number} `{id}`"))
}
