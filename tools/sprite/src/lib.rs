//! Cuts sprites to the smallest convex polygons around their visible texels, so that particles fill fewer pixels.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! Points are in a cell's own space: (0, 0) is its top left, and (1, 1) its bottom right.

mod coverage;
mod enclose;
mod export;
mod polygon;
mod preview;
mod report;
mod settings;
mod sprite_sheet;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::text;
use bakehouse_texture::Image;
use serde::Serialize;

use crate::polygon::Polygon;
use crate::report::Report;
pub use crate::settings::{Settings, Visible};
use crate::sprite_sheet::SpriteSheet;

/// Rises whenever the same image and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 4;
/// A smaller share of the fill saves less than the extra vertices cost, and gets a warning.
const MIN_USEFUL_SAVING: f64 = 0.01;

/// A sprite sheet's polygons.
pub struct Cutouts<'a> {
    /// The image's name, for messages.
    name: &'a str,
    sheet: SpriteSheet<'a>,
    /// For each frame, row by row: the convex hull of the points at which it can be seen.
    hulls: Vec<Polygon>,
    /// The polygons that are exported: one for each frame, or with `--all-frames` one for all.
    outlines: Vec<Polygon>,
    report: Report,
}

/// Cuts out each frame of an image.
pub fn bake<'a>(name: &'a str, image: &'a Image, settings: &Settings, stages: &Stages) -> Result<Cutouts<'a>> {
    let sheet = SpriteSheet::new(image, settings).with_context(|| name.to_owned())?;
    let hulls = stages.each("hulls", sheet.frame_count(), |frame| Ok(coverage::find_hull(&sheet, frame)))?;
    let to_enclose = if settings.all_frames { &[Polygon::hull_of_all(&hulls)][..] } else { &hulls };
    let outlines = stages.each("enclose", to_enclose.len(), |index| {
        Ok(enclose::find_smallest_polygon(&to_enclose[index], settings.corners))
    })?;
    let report = Report::new(&sheet, &hulls, &outlines);
    Ok(Cutouts { name, sheet, hulls, outlines, report })
}

impl Cutouts<'_> {
    fn outline(&self, frame: usize) -> &Polygon {
        &self.outlines[if self.sheet.settings.all_frames { 0 } else { frame }]
    }
}

impl Baked for Cutouts<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        let report = &self.report;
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
        let report = &self.report;
        format!(
            "{} in {} corners, safe for {}; {:.1}% of the fill saved",
            text::counted(report.frame_areas.len(), "frame", "frames"),
            report.corners,
            text::counted(report.levels as usize, "level", "levels"),
            report.fill_saved * 100.0
        )
    }
}
