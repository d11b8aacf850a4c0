//! The nested grids that a bake works on, as seen from above.
//!
//! Cells find the floors and what joins them. Pixels find the outlines. Vertices lie on units. Blocks of cells are baked
//! one at a time, and tiles of blocks are cached and streamed.

use glam::{DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};

pub const UNITS_PER_PIXEL: i32 = 4;
pub const PIXELS_PER_CELL: i32 = 16;
pub const UNITS_PER_CELL: i32 = UNITS_PER_PIXEL * PIXELS_PER_CELL;
pub const CELLS_PER_BLOCK: i32 = 128;
pub const UNITS_PER_BLOCK: i32 = UNITS_PER_CELL * CELLS_PER_BLOCK;

/// A pixel's side, for agents of about a person's size.
const USUAL_PIXEL_M: f64 = 0.01;
/// With fewer, a cell would be too coarse for the agent's footprint. More cost time, but stairs need small cells.
const PIXELS_PER_RADIUS: [f64; 2] = [32.0, 200.0];
const DEFAULT_BLOCKS_PER_TILE: i32 = 4;
/// A tile's vertices have 16 bits.
const MAX_BLOCKS_PER_TILE: i32 = u16::MAX as i32 / UNITS_PER_BLOCK;

/// The four ways from a cell or a pixel. Each is a left turn from the one before.
pub const DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

pub const fn opposite(direction: usize) -> usize {
    direction ^ 2
}

#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    pub unit_m: f64,
    pub blocks_per_tile: i32,
    /// Where its zero lies in the level, along X and Z.
    pub zero_m: DVec2,
}

impl Lattice {
    /// The level's own zero is a tile's middle, so that a small level is one tile.
    pub fn new(radius_m: f32, tile_size_m: Option<f64>) -> Self {
        let [coarsest, finest] = PIXELS_PER_RADIUS.map(|pixels| f64::from(radius_m) / pixels);
        let unit_m = USUAL_PIXEL_M.clamp(finest, coarsest) / f64::from(UNITS_PER_PIXEL);
        let blocks = tile_size_m.map(|size_m| (size_m / unit_m / f64::from(UNITS_PER_BLOCK)).round() as i32);
        let blocks_per_tile = blocks.unwrap_or(DEFAULT_BLOCKS_PER_TILE).clamp(1, MAX_BLOCKS_PER_TILE);
        let zero_m = DVec2::splat(-f64::from(blocks_per_tile * UNITS_PER_BLOCK / 2) * unit_m);
        Self { unit_m, blocks_per_tile, zero_m }
    }

    /// With its tiles counted from the world's zero, so that all sectors have the same blocks. `origin` is the level's.
    pub fn aligned_to_world(self, origin: DVec3) -> Self {
        Self { zero_m: (origin.xz() / self.tile_m()).round() * self.tile_m() - origin.xz(), ..self }
    }

    /// The place among all the world's blocks of the first, if it is aligned so.
    pub fn first_block(&self, origin: DVec3) -> IVec2 {
        ((origin.xz() + self.zero_m) / self.tile_m()).round().as_ivec2() * self.blocks_per_tile
    }

    pub fn tile_m(&self) -> f64 {
        f64::from(self.tile_units()) * self.unit_m
    }

    pub fn pixel_m(&self) -> f32 {
        self.unit_m as f32 * UNITS_PER_PIXEL as f32
    }

    pub fn cell_m(&self) -> f64 {
        self.unit_m * f64::from(UNITS_PER_CELL)
    }

    pub fn tile_units(&self) -> i32 {
        self.blocks_per_tile * UNITS_PER_BLOCK
    }

    /// A position of the level, in units.
    #[inline]
    pub fn to_units(self, position: Vec3) -> DVec2 {
        (position.xz().as_dvec2() - self.zero_m) / self.unit_m
    }

    pub fn to_level(self, units: DVec2, height: f32) -> Vec3 {
        let plan = (units * self.unit_m + self.zero_m).as_vec2();
        Vec3::new(plan.x, height, plan.y)
    }
}
