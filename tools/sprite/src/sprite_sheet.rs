//! An image that is divided into frames, and which of its texels are visible.

use anyhow::{Result, ensure};
use bakehouse_texture::Image;
use glam::DVec2;

use crate::settings::{Settings, Visible};

/// A flipbook of 64 x 64. More is taken for a mistake in `--cells`, such as a cell's size in texels.
const MAX_FRAMES: usize = 4096;

pub struct SpriteSheet<'a> {
    pub image: &'a Image,
    /// With `levels` cut down to the number that the image has.
    pub settings: Settings,
    /// The value of `--visible`, or its default for this image.
    pub visible: Visible,
}

impl<'a> SpriteSheet<'a> {
    pub fn new(image: &'a Image, settings: &Settings) -> Result<Self> {
        let [columns, rows] = settings.cells;
        let &Image { width, height, .. } = image;
        ensure!(
            columns <= width && rows <= height,
            "{width} x {height} texels cannot hold {columns} x {rows} cells; --cells counts frames across and down"
        );
        let frames = columns * rows;
        ensure!(frames <= MAX_FRAMES, "{frames} frames are more than the limit of {MAX_FRAMES}; lower --cells");

        let visible = settings.visible.unwrap_or(if image.is_opaque() { Visible::Color } else { Visible::Alpha });
        let levels = settings.levels.min(width.max(height).ilog2() + 1);
        Ok(Self { image, settings: Settings { levels, ..*settings }, visible })
    }

    pub fn frame_count(&self) -> usize {
        self.settings.cells[0] * self.settings.cells[1]
    }

    /// A frame's column and row.
    pub fn cell(&self, frame: usize) -> [usize; 2] {
        [frame % self.settings.cells[0], frame / self.settings.cells[0]]
    }

    /// Converts a point of a frame's cell to the whole image's UV.
    pub fn cell_to_uv(&self, frame: usize, point: DVec2) -> DVec2 {
        let as_point = |pair: [usize; 2]| DVec2::from(pair.map(|count| count as f64));
        (as_point(self.cell(frame)) + point) / as_point(self.settings.cells)
    }

    pub fn is_visible(&self, x: usize, y: usize) -> bool {
        let texel = self.image.get(x, y);
        let value = match self.visible {
            Visible::Alpha => texel.w,
            Visible::Color => texel.truncate().max_element(),
            Visible::Either => texel.max_element(),
        };
        value > 0.0 && self.settings.cutoff.is_none_or(|cutoff| value >= cutoff)
    }
}
