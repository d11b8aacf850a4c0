//! How much fill the polygons save.

use serde::Serialize;

use crate::polygon::Polygon;
use crate::settings::Visible;
use crate::sprite_sheet::SpriteSheet;

/// The report's figures. Areas are shares of a cell, and those of the sheet are means over its frames.
#[derive(Serialize)]
pub struct Report {
    /// Which channels made a texel visible.
    pub visible: Visible,
    /// The number of mip levels at which nothing is clipped.
    pub levels: u32,
    /// The most corners that a polygon has.
    pub corners: usize,
    /// The share of the whole quads' pixels that is no longer drawn.
    pub fill_saved: f64,
    /// What trimming each frame to an axis-aligned rectangle would save.
    pub rectangle_fill_saved: f64,
    /// What each frame's convex hull would save, which no number of corners can beat.
    pub hull_fill_saved: f64,
    /// How many frames have no visible texel.
    pub empty_frames: usize,
    /// The area of each frame's polygon.
    pub frame_areas: Vec<f64>,
}

impl Report {
    /// Measures the outlines, of which there is one for each hull, or one for all.
    pub fn new(sheet: &SpriteSheet, hulls: &[Polygon], outlines: &[Polygon]) -> Self {
        let saved = |total_area: f64| 1.0 - total_area / hulls.len() as f64;
        let frame_areas: Vec<f64> = outlines.iter().cycle().take(hulls.len()).map(Polygon::area).collect();
        Self {
            visible: sheet.visible,
            levels: sheet.settings.levels,
            corners: outlines.iter().map(|outline| outline.corners.len()).max().unwrap_or_default(),
            fill_saved: saved(frame_areas.iter().sum()),
            rectangle_fill_saved: saved(hulls.iter().map(|hull| hull.bounds_area()).sum()),
            hull_fill_saved: saved(hulls.iter().map(|hull| hull.area()).sum()),
            empty_frames: hulls.iter().filter(|hull| hull.corners.is_empty()).count(),
            frame_areas,
        }
    }
}
