//! The table of surfaces, for the audio middleware.

use anyhow::Result;
use bakehouse_paint::Paint;
use serde_json::{Value, json};

use super::grid::IdGrid;

/// Rises only when a field is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

/// The surfaces as JSON, in the order of their ids.
pub fn surface_table(paint: &Paint, grid: Option<&IdGrid>) -> Result<String> {
    let mut surfaces: Vec<_> = paint.surfaces.solid().map(|(_, surface)| surface).collect();
    surfaces.sort_by_key(|surface| surface.id);
    let rows = surfaces.into_iter().map(|surface| {
        let [red, green, blue] = surface.colour;
        let colour = format!("#{red:02x}{green:02x}{blue:02x}");
        json!({"id": surface.id, "name": surface.name, "color": colour, "fields": surface.fields})
    });
    let table = json!({
        "format": "bakehouse-surfaces",
        "version": FORMAT_VERSION,
        "default": paint.surfaces.get(paint.surfaces.default).name,
        "surfaces": rows.collect::<Value>(),
        "grid": grid,
    });
    Ok(serde_json::to_string_pretty(&table)? + "\n")
}
