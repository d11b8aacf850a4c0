//! The horizontal grid on which the water is sampled.

use anyhow::{Result, bail};
use bakehouse_geometry::{Bilinear, Bounds};
use glam::{Vec2, Vec3, Vec3Swizzles};

/// Wider water must be in the wrong units.
const MAX_WATER_SIZE_M: f32 = 1e7;
/// Each takes about 3 kB, over the frames that are in memory at once.
const MAX_CELLS: f64 = 500_000.0;
/// The default cell is never so small that there are many more than this, which keeps the flow quick to solve.
const DEFAULT_CELL_BUDGET: f32 = 40_000.0;
/// Cells across a feature, by default: enough that a wave can tilt a prop of that size.
const DEFAULT_CELLS_PER_FEATURE: f32 = 4.0;

/// The steps from a cell to its four neighbours, along X and Z.
pub const NEIGHBOUR_STEPS: [Vec2; 4] = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y];

/// Square cells in X and Z, row by row, with a border of dry ones round the water.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The X and Z of the centre of cell 0.
    origin: Vec2,
    /// A cell's side, in metres.
    pub cell_size: f32,
    /// Cells along X.
    pub columns: usize,
    /// Cells along Z.
    pub rows: usize,
}

impl Grid {
    /// A grid over `water`. Unless `cell_size` is given, it is fine enough for things `feature_size` metres across.
    pub fn over(water: Bounds, feature_size: f32, cell_size: Option<f32>) -> Result<Self> {
        if water.is_empty() {
            bail!("every frame is empty; choose a --range that has water, or export the surface again");
        }
        let longest_side = water.size().max_element();
        if longest_side > MAX_WATER_SIZE_M {
            bail!(
                "the water is {longest_side:e} m across, over the limit of {MAX_WATER_SIZE_M:e} m; give its units with \
                 --scale"
            );
        }

        let size = water.size().xz();
        let cell_size = cell_size.unwrap_or_else(|| default_cell_size(size, feature_size));
        let counts = (size / cell_size).ceil().as_dvec2() + 2.0;
        if counts.element_product() > MAX_CELLS {
            bail!(
                "water of {:.1} by {:.1} m needs {:.0} cells of {cell_size} m, over the limit of {MAX_CELLS}; raise \
                 --cell-size",
                size.x,
                size.y,
                counts.element_product()
            );
        }
        let origin = water.centre().xz() - (counts.as_vec2() - 1.0) * 0.5 * cell_size;
        Ok(Self { origin, cell_size, columns: counts.x as usize, rows: counts.y as usize })
    }

    /// Columns times rows.
    pub fn cell_count(&self) -> usize {
        self.columns * self.rows
    }

    /// A point's column and row. Cell centres are at whole numbers.
    pub fn coordinates_of(&self, point: Vec3) -> Vec2 {
        (point.xz() - self.origin) / self.cell_size
    }

    /// The centre of a cell, at a height.
    pub fn cell_centre(&self, cell: usize, height: f32) -> Vec3 {
        let centre = self.origin + self.cell_coordinates(cell) * self.cell_size;
        Vec3::new(centre.x, height, centre.y)
    }

    /// The cell at a whole column and row, if that is in the grid.
    pub fn cell_at(&self, Vec2 { x, y }: Vec2) -> Option<usize> {
        let is_inside = x >= 0.0 && y >= 0.0 && x < self.columns as f32 && y < self.rows as f32;
        is_inside.then(|| y as usize * self.columns + x as usize)
    }

    /// The cell that lies whole `steps` from another, along X and Z.
    pub fn neighbour(&self, cell: usize, steps: Vec2) -> Option<usize> {
        self.cell_at(self.cell_coordinates(cell) + steps)
    }

    /// The four cells round a point, with their bilinear weights.
    pub fn bilinear_taps(&self, point: Vec3) -> [Option<(usize, f32)>; 4] {
        let taps = Bilinear::at(self.coordinates_of(point)).taps();
        taps.map(|([column, row], weight)| Some((self.cell_at(Vec2::new(column as f32, row as f32))?, weight)))
    }

    fn cell_coordinates(&self, cell: usize) -> Vec2 {
        Vec2::new((cell % self.columns) as f32, (cell / self.columns) as f32)
    }
}

fn default_cell_size(water_size: Vec2, feature_size: f32) -> f32 {
    let min_for_area = (water_size.element_product() / DEFAULT_CELL_BUDGET).sqrt();
    let min_for_length = water_size.max_element() / DEFAULT_CELL_BUDGET;
    (feature_size / DEFAULT_CELLS_PER_FEATURE).max(min_for_area.max(min_for_length))
}
