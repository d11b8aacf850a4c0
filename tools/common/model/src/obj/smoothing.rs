//! Normals for faces that have a smoothing group in their place.

use std::collections::HashMap;

use glam::DVec3;

use super::parser::NO_INDEX;
use super::scene::Scene;

impl Scene<'_> {
    /// The faces of one group share a normal at each position: the mean of their own, weighted by their angles there.
    pub fn add_smooth_normals(&mut self) {
        let mut normal_by_vertex = HashMap::new();
        for (corners, group) in std::mem::take(&mut self.smoothed_faces) {
            let position = |corner: usize| self.positions[self.corner_positions[corner] as usize];
            let next = |corner: usize| if corner + 1 == corners.end { corners.start } else { corner + 1 };
            let from_first = |corner: usize| position(corner) - position(corners.start);
            let area: DVec3 = corners.clone().map(|corner| from_first(corner).cross(from_first(next(corner)))).sum();
            for before in corners.clone() {
                let corner = next(before);
                let [back, forth] = [before, next(corner)].map(|other| position(other) - position(corner));
                let weighted = area.normalize_or_zero() * libm::atan2(back.cross(forth).length(), back.dot(forth));
                let index = *normal_by_vertex.entry((self.corner_positions[corner], group)).or_insert_with(|| {
                    self.normals.push(DVec3::ZERO);
                    self.normals.len() - 1
                });
                if weighted.is_finite() {
                    self.normals[index] += weighted;
                }
                self.corner_attributes[corner].normal = u32::try_from(index).unwrap_or(NO_INDEX);
            }
        }
    }
}
