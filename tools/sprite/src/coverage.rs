//! The part of its cell that a frame's visible texels cover, once they are minified and filtered.

use std::ops::Range;

use bakehouse_texture::filter::Axis;
use glam::DVec2;

use crate::polygon::Polygon;
use crate::settings::Settings;
use crate::sprite_sheet::SpriteSheet;

/// The convex hull of every point of a frame's cell at which a sample can read one of its visible texels.
pub fn find_hull(sheet: &SpriteSheet, frame: usize) -> Polygon {
    let settings = &sheet.settings;
    let [column, row] = sheet.cell(frame);
    let x_axis = CellAxis { image_texels: sheet.image.width, cell_count: settings.cells[0], cell: column };
    let y_axis = CellAxis { image_texels: sheet.image.height, cell_count: settings.cells[1], cell: row };

    // Only the first and last visible texels of a row can be on the hull.
    let mut points = Vec::new();
    for y in y_axis.texels() {
        let mut visible = x_axis.texels().filter(|&x| sheet.is_visible(x, y));
        let Some(first) = visible.next() else { continue };
        let last = visible.next_back().unwrap_or(first);
        let [left, right] = x_axis.filter_support(first..last + 1, settings);
        let [top, bottom] = y_axis.filter_support(y..y + 1, settings);
        points.extend([[left, top], [right, top], [left, bottom], [right, bottom]].map(DVec2::from));
    }
    Polygon::convex_hull(points)
}

/// One cell along one axis of the image.
struct CellAxis {
    image_texels: usize,
    cell_count: usize,
    cell: usize,
}

impl CellAxis {
    /// The cell's texels in level 0.
    fn texels(&self) -> Range<usize> {
        Axis { cells: self.cell_count, ..Axis::default() }.cell_span(self.cell, self.image_texels)
    }

    /// The range of the cell, within 0 to 1, in which a sample of the last mip level reads a run of level 0's texels.
    fn filter_support(&self, mut run: Range<usize>, settings: &Settings) -> [f64; 2] {
        // The run is mapped level by level, since an odd size shares a texel between two of the next level.
        let mut level_texels = self.image_texels;
        for _ in 1..settings.levels {
            let next_texels = (level_texels / 2).max(1);
            run = run.start * next_texels / level_texels..(run.end * next_texels).div_ceil(level_texels);
            level_texels = next_texels;
        }

        // A bilinear sample reads a texel as far as the centre of the next, which is half a texel past its edge.
        let padding = 0.5 + settings.margin_texels * level_texels as f64 / self.image_texels as f64;
        let to_cell = |texel: f64| texel * self.cell_count as f64 / level_texels as f64 - self.cell as f64;
        [run.start as f64 - padding, run.end as f64 + padding].map(|texel| to_cell(texel).clamp(0.0, 1.0))
    }
}
