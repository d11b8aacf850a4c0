//! How much fill the polygons save.

use anyhow::Result;
use bakehouse_command::Baked;
use bakehouse_files::text;
use serde::Serialize;

use crate::{Cutouts, Visible, preview};

/// A smaller share of the fill does not pay for the extra vertices.
const MIN_USEFUL_SAVING: f64 = 0.01;

/// The report's figures. Areas are shares of a cell, and those of the sheet are means over its frames.
#[derive(Serialize)]
pub struct Report {
    /// What made a texel show.
    pub visible: Visible,
    /// How many mip levels are safe.
    pub levels: u32,
    /// The most corners that a polygon has.
    pub corners: usize,
    /// The share of the whole quads' pixels that is no longer drawn.
    pub fill_saved: f64,
    /// What trimming each frame to an upright rectangle would save.
    pub rectangle_fill_saved: f64,
    /// What each frame's convex hull would save, which no number of corners can beat.
    pub hull_fill_saved: f64,
    /// How many frames show nothing.
    pub empty_frames: usize,
    /// The area of each frame's polygon.
    pub frame_areas: Vec<f64>,
}

impl Report {
    /// Measures the polygons.
    pub fn new(cutouts: &Cutouts) -> Self {
        let Cutouts { sheet, hulls, outlines, .. } = cutouts;
        let saved = |total: f64| 1.0 - total / hulls.len() as f64;
        let frame_areas: Vec<f64> = (0..hulls.len()).map(|frame| cutouts.outline(frame).area()).collect();
        Self {
            visible: sheet.visible,
            levels: sheet.settings.levels,
            corners: outlines.iter().map(|outline| outline.corners.len()).max().unwrap_or_default(),
            fill_saved: saved(frame_areas.iter().sum()),
            rectangle_fill_saved: saved(hulls.iter().map(|hull| hull.rectangle_area()).sum()),
            hull_fill_saved: saved(hulls.iter().map(|hull| hull.area()).sum()),
            empty_frames: hulls.iter().filter(|hull| hull.corners.is_empty()).count(),
            frame_areas,
        }
    }
}

impl Baked for Cutouts<'_> {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        let report = Report::new(self);
        let warning = if report.empty_frames == report.frame_areas.len() {
            "no texel is visible, so nothing will be drawn; check --visible and --cutoff"
        } else if report.fill_saved < MIN_USEFUL_SAVING {
            "the sprite fills its quad; raise --cutoff if the rim is only noise, or lower --levels"
        } else {
            return Vec::new();
        };
        vec![format!("{}: {warning}", self.name)]
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let report = Report::new(self);
        format!(
            "{} in {} corners, safe for {}; {:.1}% of the fill saved",
            text::counted(report.frame_areas.len(), "frame", "frames"),
            report.corners,
            text::counted(report.levels as usize, "level", "levels"),
            report.fill_saved * 100.0
        )
    }
}
