//! Tells the air from the inside of things, in levels whose meshes overlap and are often not closed.

use bakehouse_geometry::rays::{Hit, Ray};
use glam::Vec3;

use super::Level;

/// Along the axes and toward a cube's corners, tilted so that none runs in the plane of a wall or a floor.
const DIRECTIONS: [Vec3; 14] = [
    Vec3::new(0.031, 0.999, 0.017),
    Vec3::new(-0.023, -0.999, 0.029),
    Vec3::new(0.999, 0.007, 0.043),
    Vec3::new(-0.999, 0.011, -0.037),
    Vec3::new(-0.041, 0.009, 0.999),
    Vec3::new(0.047, 0.005, -0.999),
    Vec3::new(0.56, 0.58, 0.59),
    Vec3::new(-0.59, 0.58, 0.56),
    Vec3::new(0.59, 0.58, -0.56),
    Vec3::new(-0.56, 0.58, -0.59),
    Vec3::new(0.56, -0.58, 0.59),
    Vec3::new(-0.59, -0.58, 0.56),
    Vec3::new(0.59, -0.58, -0.56),
    Vec3::new(-0.56, -0.58, -0.59),
];
const AXES: usize = 6;
/// A point is inside if this share of what it sees is backs. Under a single-sided awning, the floor keeps it lower.
const MIN_BACK_SHARE: f32 = 0.7;
const MIN_BACKS: usize = 3;
/// Or if it sees any back, and this many rays along the axes leave a solid that they did not enter.
const MIN_LEAVING_RAYS: usize = 4;
const MAX_SOLID_SIZE_M: f32 = 150.0;

impl Level {
    /// Whether a point is inside a wall, a closed building or the ground. Double-sided and see-through triangles
    /// enclose nothing, since a room is often modelled so.
    pub fn is_inside_solid(&self, point: Vec3) -> bool {
        let mut hits = 0;
        let mut backs = 0;
        for hit in DIRECTIONS.iter().filter_map(|&direction| self.nearest_opaque(&Ray::new(point, direction))) {
            hits += 1;
            backs += usize::from(self.is_inner_side(&hit));
        }
        if backs == 0 {
            return false;
        }
        // Under the ground, the fronts of footings may fill much of the view.
        let is_under_ground = || backs > 1 && self.nearest_opaque(&Ray::new(point, Vec3::NEG_Y)).is_none();
        if (backs >= MIN_BACKS && backs as f32 >= MIN_BACK_SHARE * hits as f32) || is_under_ground() {
            return true;
        }
        let rays = DIRECTIONS[..AXES].iter().map(|&direction| Ray::new(point, direction).within(MAX_SOLID_SIZE_M));
        rays.filter(|ray| self.leaves_solid(ray)).nth(MIN_LEAVING_RAYS - 1).is_some()
    }

    /// The first hit that is neither glass nor a cut-out.
    #[inline]
    pub fn nearest_opaque(&self, ray: &Ray) -> Option<Hit> {
        self.scene.tracer.nearest_where(ray, |hit| self.scene.is_opaque(hit.triangle))
    }

    /// Whether a hit is on a side that should never be seen.
    #[inline]
    pub fn is_inner_side(&self, hit: &Hit) -> bool {
        !hit.front && !self.scene.is_sheet(hit.triangle)
    }

    /// Every hit along a ray, the nearest first. At one distance, fronts come before backs.
    pub fn all_hits(&self, ray: &Ray) -> Vec<Hit> {
        let mut hits = Vec::new();
        // Rejecting every hit makes the tracer visit them all.
        self.scene.tracer.nearest_where(ray, |hit| {
            hits.push(*hit);
            false
        });
        hits.sort_unstable_by(|a, b| {
            a.distance.total_cmp(&b.distance).then((b.front, a.triangle).cmp(&(a.front, b.triangle)))
        });
        hits
    }

    /// Whether a ray has at some point passed more backs than fronts.
    fn leaves_solid(&self, ray: &Ray) -> bool {
        let mut winding_number = 0;
        self.all_hits(ray).into_iter().filter(|hit| !self.scene.is_sheet(hit.triangle)).any(|hit| {
            winding_number += if hit.front { -1 } else { 1 };
            winding_number > 0
        })
    }
}
