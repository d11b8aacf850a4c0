//! A grid over the ground in plan view: X runs to the right, and Z down the picture.

use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};

use crate::ground::Ground;

/// The ground may overhang the last cell by this share of a cell, so that rounding adds no row or column.
const MAX_OVERHANG_CELLS: f64 = 1e-4;
/// Rays start this far above the ground's highest point.
const RAY_CLEARANCE_M: f32 = 1.0;

/// Square cells over the whole ground.
#[derive(Clone, Copy, Debug)]
pub struct PlanGrid {
    /// The X and Z of the first cell's outer corner, relative to the ground's origin.
    pub corner: DVec2,
    /// Columns and rows.
    pub size: [usize; 2],
    cell_m: f64,
    ray_start_y: f32,
    ground_size_m: DVec2,
}

impl PlanGrid {
    pub fn new(ground: &Ground, cell_m: f64) -> Self {
        let [min, max] = ground.bounds;
        let ground_size_m = (max - min).xz();
        let size = (ground_size_m / cell_m - MAX_OVERHANG_CELLS).ceil().to_array().map(|cells| (cells as usize).max(1));
        Self { corner: min.xz(), size, cell_m, ray_start_y: max.y as f32 + RAY_CLEARANCE_M, ground_size_m }
    }

    /// The highest hit in a cell that passes `accept`. The ray goes through the middle of the part of the cell that is
    /// within the ground's bounds.
    pub fn cast_down(&self, tracer: &Tracer, [x, y]: [usize; 2], accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        let cell_min = DVec2::new(x as f64, y as f64) * self.cell_m;
        let cell_max = (cell_min + self.cell_m).min(self.ground_size_m);
        let middle = (self.corner + cell_min.midpoint(cell_max)).as_vec2();
        tracer.nearest_where(&Ray::new(Vec3::new(middle.x, self.ray_start_y, middle.y), Vec3::NEG_Y), accept)
    }

    /// A point's column and row, with the cells' middles at whole numbers.
    pub fn project(&self, point: DVec3) -> Vec2 {
        ((point.xz() - self.corner) / self.cell_m - 0.5).as_vec2()
    }
}
