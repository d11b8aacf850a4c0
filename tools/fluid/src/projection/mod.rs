//! How the grid is projected on the water: its shape, the direction of its parallel rays, and their casting.

mod basis;
mod caster;
mod grid;

pub use self::basis::RayBasis;
pub use self::caster::RayCaster;
pub use self::grid::{CAP_COLUMNS, Grid, MIN_LINES, Patch};

/// A grid, and the direction of its rays in every frame.
pub struct Projection {
    /// For each frame, the side that rays come from, in radians: 0 is +Z, and a quarter turn is +X.
    pub headings: Vec<f32>,
    /// The rays' lean from straight down.
    pub tilt_degrees: f32,
    /// A cell's length over its width.
    pub elongation: f32,
    pub grid: Grid,
}

impl Projection {
    /// Leaves out the first `overlap` frames, and gives the last frame the heading of the new first.
    pub fn into_loop(mut self, overlap: usize) -> Self {
        self.headings.drain(..overlap);
        self.headings.pop();
        self.headings.push(self.headings[0]);
        self
    }

    /// The axes of one frame's rays.
    pub fn basis(&self, frame: usize) -> RayBasis {
        RayBasis::new(self.headings[frame], self.tilt_degrees.to_radians())
    }
}
