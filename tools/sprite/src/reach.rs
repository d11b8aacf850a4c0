//! Where in its cell a frame can show, once it is minified and filtered.

use std::ops::Range;

use anyhow::{Result, ensure};
use bakehouse_texture::Image;
use bakehouse_texture::filter::Axis;
use glam::DVec2;

use crate::polygon::Polygon;
use crate::{Settings, Visible};

const MOST_FRAMES: usize = 4096;

/// An image, divided into frames.
pub struct Sheet<'a> {
    pub image: &'a Image,
    pub settings: Settings,
    pub visible: Visible,
}

impl<'a> Sheet<'a> {
    pub fn new(image: &'a Image, settings: &Settings) -> Result<Self> {
        let ([columns, rows], &Image { width, height, .. }) = (settings.cells, image);
        ensure!(
            columns <= width && rows <= height,
            "{width} x {height} texels cannot hold {columns} x {rows} cells; --cells counts frames across and down"
        );
        let frames = columns * rows;
        ensure!(frames <= MOST_FRAMES, "{frames} frames are more than the limit of {MOST_FRAMES}; lower --cells");
        let visible = settings.visible.unwrap_or(if image.is_opaque() { Visible::Color } else { Visible::Alpha });
        let levels = settings.levels.min(width.max(height).ilog2() + 1);
        Ok(Self { image, settings: Settings { levels, ..*settings }, visible })
    }

    pub fn frames(&self) -> usize {
        self.settings.cells[0] * self.settings.cells[1]
    }

    /// A frame's column and row.
    pub fn cell(&self, frame: usize) -> [usize; 2] {
        [frame % self.settings.cells[0], frame / self.settings.cells[0]]
    }

    /// A point of a frame's cell, in the whole image's UV.
    pub fn uv(&self, frame: usize, point: DVec2) -> DVec2 {
        let as_point = |pair: [usize; 2]| DVec2::from(pair.map(|count| count as f64));
        (as_point(self.cell(frame)) + point) / as_point(self.settings.cells)
    }

    pub fn shows(&self, x: usize, y: usize) -> bool {
        let texel = self.image.get(x, y);
        let strength = match self.visible {
            Visible::Alpha => texel.w,
            Visible::Color => texel.truncate().max_element(),
            Visible::Either => texel.max_element(),
        };
        strength > 0.0 && self.settings.cutoff.is_none_or(|cutoff| strength >= cutoff)
    }

    /// The convex hull of every point of a frame's cell at which a sample can take in one of its visible texels.
    pub fn hull(&self, frame: usize) -> Polygon {
        let [column, row] = self.cell(frame);
        let across = Strip { texels: self.image.width, cells: self.settings.cells[0], cell: column };
        let down = Strip { texels: self.image.height, cells: self.settings.cells[1], cell: row };
        let mut points = Vec::new();
        for y in down.span() {
            let mut shown = across.span().filter(|&x| self.shows(x, y));
            let Some(first) = shown.next() else { continue };
            let sides = across.reach(first..shown.next_back().unwrap_or(first) + 1, &self.settings);
            points
                .extend(down.reach(y..y + 1, &self.settings).into_iter().flat_map(|y| sides.map(|x| DVec2::new(x, y))));
        }
        Polygon::around(points)
    }
}

/// One cell along one direction of the image.
struct Strip {
    texels: usize,
    cells: usize,
    cell: usize,
}

impl Strip {
    fn span(&self) -> Range<usize> {
        Axis { cells: self.cells, ..Axis::default() }.cell_span(self.cell, self.texels)
    }

    /// From where to where in the cell a run of level 0's texels is felt.
    fn reach(&self, mut run: Range<usize>, settings: &Settings) -> [f64; 2] {
        let mut size = self.texels;
        // Level by level, since an odd size shares a texel between two of the next.
        for _ in 1..settings.levels {
            let half = (size / 2).max(1);
            (run, size) = (run.start * half / size..(run.end * half).div_ceil(size), half);
        }
        // A bilinear sample takes in a texel until it is at the centre of the next.
        let beyond = 0.5 + settings.margin_texels * size as f64 / self.texels as f64;
        [run.start as f64 - beyond, run.end as f64 + beyond]
            .map(|at| (at * self.cells as f64 / size as f64 - self.cell as f64).clamp(0.0, 1.0))
    }
}
