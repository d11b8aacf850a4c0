//! How the grid is projected on the water: its shape, and the direction of its parallel rays. Both hold for the whole
//! clip, since vertices would slide over the water if either changed.

mod basis;
mod grid;

use glam::Vec2;

pub use self::basis::RayBasis;
pub use self::grid::{Grid, Patch};

/// A grid, and the rays that lay it on the water.
pub struct Projection {
    /// The side that rays come from, in radians: 0 is +Z, and a quarter turn is +X.
    pub heading: f32,
    /// The rays' lean from straight down.
    pub tilt_degrees: f32,
    /// A cell's length over its width.
    pub elongation: f32,
    pub grid: Grid,
    pub coverage: Coverage,
    /// A typical cell's width and length in ray space, in metres.
    pub cell_size: Vec2,
    /// The side of a square with a typical cell's area on the water, in metres. The sheet holds no smaller detail.
    pub cell_side: f32,
}

/// Which of the water the sheet covers.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Coverage {
    /// The thick water that lies on the ground. The sheet stays inside the water, and leaves the rest to the splash
    /// layer.
    Bulk,
    /// Whatever the rays meet first.
    Envelope,
    /// The same, of water that stands out from another sheet and so has no ground under it.
    Airborne,
}

impl Projection {
    pub fn basis(&self) -> RayBasis {
        RayBasis::new(self.heading, self.tilt_degrees.to_radians())
    }
}
