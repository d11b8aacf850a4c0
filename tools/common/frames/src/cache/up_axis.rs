//! Detects that frames which state no axes were exported with +Z up.

use std::path::Path;

use bakehouse_geometry::{Mesh, Placement};
use glam::DVec3;

use super::Cache;
use crate::CacheOptions;

/// How many times more area must face along Z than along either other axis. Lower would refuse more upright water.
const MIN_AREA_RATIO: f64 = 1.3;

impl Cache {
    /// Whether the water plainly has +Z up, and the cache at `frames` leaves its axes to the options. Water spreads
    /// out, so by the last wet frame most of its surface faces up or down.
    pub fn seems_z_up(&self, frames: &Path) -> bool {
        // A frame that cannot be read is reported later, when it is baked.
        let read = |index: usize| Some((index, self.read(index).ok()?));
        let mut last_frames = (0..self.frames.len()).rev().map_while(read);
        let Some((index, water)) = last_frames.find(|(_, water)| !water.triangles.is_empty()) else { return false };
        let facing = projected_areas(&water);
        if facing.z <= MIN_AREA_RATIO * facing.y.max(facing.x) {
            return false;
        }
        let placement = Placement { z_up: true, ..self.options.placement };
        let turned = Self::open(frames, &CacheOptions { placement, ..self.options.clone() }, &self.inputs);
        turned.and_then(|cache| cache.read(index)).is_ok_and(|turned| turned.positions != water.positions)
    }
}

/// The area seen along each axis, with every layer counted.
fn projected_areas(water: &Mesh) -> DVec3 {
    let corners =
        water.triangles.iter().map(|triangle| triangle.map(|index| water.positions[index as usize].as_dvec3()));
    corners.map(|[a, b, c]| (b - a).cross(c - a).abs() / 2.0).sum()
}
