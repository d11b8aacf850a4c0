//! Cuts sprites to the smallest convex polygons around what shows of them, so that particles fill fewer pixels.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! Points are in a cell's own space: (0, 0) is its top left, and (1, 1) its bottom right.

mod enclose;
mod export;
mod polygon;
mod preview;
mod reach;
mod report;
mod settings;

use anyhow::{Context, Result};
use bakehouse_command::Stages;
use bakehouse_texture::Image;

use crate::polygon::Polygon;
use crate::reach::Sheet;
pub use crate::settings::{Settings, Visible};

/// Rises whenever the same image and settings would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// A sprite sheet's polygons.
pub struct Cutouts<'a> {
    /// How messages speak of the image.
    name: &'a str,
    sheet: Sheet<'a>,
    /// For each frame, row by row: the convex hull of where it can show.
    hulls: Vec<Polygon>,
    /// One for each frame, or one for all.
    outlines: Vec<Polygon>,
}

/// Cuts out each frame of an image.
pub fn bake<'a>(name: &'a str, image: &'a Image, settings: &Settings, stages: &Stages) -> Result<Cutouts<'a>> {
    let sheet = Sheet::new(image, settings).with_context(|| name.to_owned())?;
    let hulls = stages.each("hulls", sheet.frames(), |frame| Ok(sheet.hull(frame)))?;
    let wanted = if settings.all_frames { &[Polygon::around_all(&hulls)][..] } else { &hulls };
    let outlines = stages.each("enclose", wanted.len(), |at| Ok(enclose::smallest(&wanted[at], settings.corners)))?;
    Ok(Cutouts { name, sheet, hulls, outlines })
}

impl Cutouts<'_> {
    fn outline(&self, frame: usize) -> &Polygon {
        &self.outlines[if self.sheet.settings.all_frames { 0 } else { frame }]
    }
}
