//! The ground as it is seen from straight above: X to the right, and Z down the picture.

use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::Ground;

/// Square cells over the whole ground.
#[derive(Clone, Copy, Debug)]
pub struct Overhead {
    /// The X and Z of the first cell's outer corner, from the ground's origin.
    pub corner: DVec2,
    pub cell_m: f64,
    pub size: [usize; 2],
    sky: f32,
    extent: DVec2,
}

impl Overhead {
    pub fn new(ground: &Ground, cell_m: f64) -> Self {
        let [low, high] = ground.bounds;
        let extent = (high - low).xz();
        let size = (extent / cell_m - 1e-4).ceil().to_array().map(|cells| (cells as usize).max(1));
        Self { corner: low.xz(), cell_m, size, sky: high.y as f32 + 1.0, extent }
    }

    /// The highest triangle that `accept` agrees to, at the middle of as much of a cell as is over the ground's box.
    pub fn look(&self, tracer: &Tracer, [x, y]: [usize; 2], accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        let start = DVec2::new(x as f64, y as f64) * self.cell_m;
        let place = (self.corner + start.midpoint((start + self.cell_m).min(self.extent))).as_vec2();
        tracer.nearest_where(&Ray::new(Vec3::new(place.x, self.sky, place.y), Vec3::NEG_Y), accept)
    }

    /// Where a point is, with the cells' middles at whole numbers.
    pub fn place(&self, point: DVec3) -> glam::Vec2 {
        ((point.xz() - self.corner) / self.cell_m - 0.5).as_vec2()
    }
}
