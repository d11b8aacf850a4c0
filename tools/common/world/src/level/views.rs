//! Where previews look at a level from.

use bakehouse_geometry::rays::{Hit, Ray};
use bakehouse_geometry::{Bounds, View};
use glam::{Vec2, Vec3};

use super::Level;

/// Toward the level, from the south-east and above.
const OBLIQUE: Vec3 = Vec3::new(-0.42, -0.68, -0.6);
/// The most triangles that are looked at to find what is built.
const FOCUS_SAMPLES: usize = 20_000;
/// This share of the steep ones may lie outside the picture on each side.
const FOCUS_OUTLIERS: f32 = 0.005;
const MAX_WALL_NORMAL_Y: f32 = 0.7;
const MARGIN_SHARE: f32 = 0.12;
/// A plan shows the lowest floor that has this much air over it.
const MIN_HEADROOM_M: f32 = 1.5;

impl Level {
    /// The box around what is built, which may stand on far wider ground.
    pub fn focus(&self) -> Bounds {
        let mesh = &self.scene.mesh;
        let triangles = (0..mesh.triangles.len()).step_by(mesh.triangles.len().div_ceil(FOCUS_SAMPLES));
        let steep = triangles.filter(|&triangle| self.scene.normal(triangle as u32).y.abs() < MAX_WALL_NORMAL_Y);
        let mut corners: Vec<Vec3> = steep.flat_map(|triangle| mesh.corners(triangle)).collect();
        let mut focus = self.bounds;
        for axis in [0, 2] {
            corners.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
            let outliers = (corners.len() as f32 * FOCUS_OUTLIERS) as usize;
            if let [first, .., last] = corners[outliers..corners.len() - outliers] {
                let margin_m = MARGIN_SHARE * (last[axis] - first[axis]) + 1.0;
                focus.min[axis] = first[axis] - margin_m;
                focus.max[axis] = last[axis] + margin_m;
            }
        }
        focus.intersection(self.bounds).grown(0.5)
    }

    /// A parallel view of a box from above and aside, in about so many pixels.
    pub fn oblique_view(&self, focus: Bounds, pixels: usize) -> View {
        let forward = OBLIQUE.normalize();
        self.view_of(focus, forward, Vec3::Y.reject_from_normalized(forward).normalize(), pixels)
    }

    /// The same from straight above, with north at the top.
    pub fn plan_view(&self, focus: Bounds, pixels: usize) -> View {
        self.view_of(focus, Vec3::NEG_Y, Vec3::NEG_Z, pixels)
    }

    fn view_of(&self, focus: Bounds, forward: Vec3, up: Vec3, pixels: usize) -> View {
        let half = |axis: Vec3| focus.size().dot(axis.abs()) / 2.0;
        let origin = focus.centre() - forward * self.bounds.size().length().max(focus.size().length());
        View::orthographic(origin, forward, up, Vec2::new(half(forward.cross(up)), half(up)), pixels)
    }

    /// The lowest floor with air over it, along a ray that points down.
    pub fn lowest_floor(&self, ray: &Ray) -> Option<Hit> {
        let hits = self.all_hits(ray);
        let has_room = |index: usize| index == 0 || hits[index].distance - hits[index - 1].distance >= MIN_HEADROOM_M;
        let is_floor = |&index: &usize| {
            !self.is_inner_side(&hits[index])
                && has_room(index)
                && (index == 0 || !self.is_inside_solid(ray.at(hits[index].distance - MIN_HEADROOM_M / 2.0)))
        };
        (0..hits.len()).rev().find(is_floor).map(|index| hits[index])
    }
}
