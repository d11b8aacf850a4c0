//! The table of surfaces, for the audio middleware.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{IdGrid, Paint};

/// As JSON, in the order of the ids.
pub fn table(paint: &Paint, grid: Option<&IdGrid>) -> Result<String> {
    let mut surfaces: Vec<_> = paint.surfaces.solid().map(|(_, surface)| surface).collect();
    surfaces.sort_by_key(|surface| surface.id);
    let rows = surfaces.into_iter().map(|surface| {
        let [red, green, blue] = surface.colour;
        json!({"id": surface.id, "name": surface.name, "color": format!("#{red:02x}{green:02x}{blue:02x}"), "fields": surface.fields})
    });
    let table = json!({
        "format": "bakehouse-surfaces",
        "version": 1,
        "default": paint.surfaces.list[usize::from(paint.surfaces.default)].name,
        "surfaces": rows.collect::<Value>(),
        "grid": grid,
    });
    Ok(serde_json::to_string_pretty(&table)? + "\n")
}
