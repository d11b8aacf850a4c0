//! The level grid on which the water is measured.

use anyhow::{Result, bail};
use bakehouse_geometry::{Bilinear, Bounds};
use glam::{Vec2, Vec3, Vec3Swizzles};

/// Each takes about 3 kB, over the frames that are in memory at once.
const MOST_CELLS: f64 = 500_000.0;
/// The default cell is never so small that there are many more than this.
const USUAL_CELLS: f32 = 40_000.0;
/// Cells across a typical prop, by default.
const CELLS_A_PROP: f32 = 4.0;

/// Square cells in X and Z, row by row, with a dry one all round the water.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The middle of cell 0.
    first: Vec2,
    /// A cell's side, in metres.
    pub cell: f32,
    /// Along X.
    pub columns: usize,
    /// Along Z.
    pub rows: usize,
}

impl Grid {
    /// A grid over `water`, fine enough for props that are `prop_size` metres across unless `cell` is given.
    pub fn over(water: Bounds, prop_size: f32, cell: Option<f32>) -> Result<Self> {
        let size = water.size().xz();
        let coarsest_needed = (size.element_product() / USUAL_CELLS).sqrt().max(size.max_element() / USUAL_CELLS);
        let cell = cell.unwrap_or((prop_size / CELLS_A_PROP).max(coarsest_needed));
        let counts = (size / cell).ceil().as_dvec2() + 2.0;
        if counts.element_product() > MOST_CELLS {
            bail!(
                "water of {:.1} by {:.1} m needs {:.0} cells of {cell} m, over the limit of {MOST_CELLS}; raise --cell-size",
                size.x,
                size.y,
                counts.element_product()
            );
        }
        let first = water.centre().xz() - (counts.as_vec2() - 1.0) * 0.5 * cell;
        Ok(Self { first, cell, columns: counts.x as usize, rows: counts.y as usize })
    }

    pub fn count(&self) -> usize {
        self.columns * self.rows
    }

    /// A point in cells, whose middles are at whole numbers.
    pub fn place(&self, point: Vec3) -> Vec2 {
        (point.xz() - self.first) / self.cell
    }

    /// The middle of a cell, at a height.
    pub fn point(&self, cell: usize, height: f32) -> Vec3 {
        let level = self.first + Vec2::new((cell % self.columns) as f32, (cell / self.columns) as f32) * self.cell;
        Vec3::new(level.x, height, level.y)
    }

    /// The cell at a [`Self::place`] of whole numbers.
    pub fn cell_at(&self, Vec2 { x, y }: Vec2) -> Option<usize> {
        let is_inside = x >= 0.0 && y >= 0.0 && x < self.columns as f32 && y < self.rows as f32;
        is_inside.then(|| y as usize * self.columns + x as usize)
    }

    /// The cell that lies whole `steps` from another, along X and Z.
    pub fn beside(&self, cell: usize, steps: Vec2) -> Option<usize> {
        self.cell_at(Vec2::new((cell % self.columns) as f32, (cell / self.columns) as f32) + steps)
    }

    /// The cells round a point, with their bilinear weights.
    pub fn around(&self, point: Vec3) -> [Option<(usize, f32)>; 4] {
        let taps = Bilinear::at(self.place(point)).taps();
        taps.map(|([column, row], weight)| Some((self.cell_at(Vec2::new(column as f32, row as f32))?, weight)))
    }
}
