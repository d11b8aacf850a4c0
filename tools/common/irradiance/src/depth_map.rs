//! How far a probe sees, as a small cube map.
//!
//! It holds depths at the corners of its texels, and their reciprocals are interpolated. Those change evenly across a
//! plane, so a wall is exact however it is turned, and the corner of a room comes out a little too near, never too far.

use bakehouse_geometry::cube_of_cells;
use glam::{IVec3, Vec3};

/// Corners along each side of a face. The number is odd, so that a row of them lies on the horizon.
const SIDE: usize = 5;
/// Rays along each side: one at each corner, and one between each two.
const RAYS: i32 = 2 * SIDE as i32 - 1;
const MAX_DEPTH_CELLS: f32 = 2.0;
const CODES_PER_OCTAVE: f32 = 36.0;
/// A probe's weight falls from this share of the depth to [`MIN_SEEN_WEIGHT`] at all of it, so that no seam shows where
/// it goes out of sight.
const FADE_START: f32 = 0.7;
const MIN_SEEN_WEIGHT: f32 = 0.02;
/// Beyond the depth, the weight falls 256-fold within this distance. It never reaches zero, so that a point which no
/// probe sees takes the one that comes nearest.
const HIDING_DISTANCE_M: f32 = 0.05;
const MAX_EXCESS_M: f32 = 1.0;

/// Six faces, padded to whole texels. Offsets and depths are in cells, and depth is along a face's axis.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct DepthMap([[u8; 4]; (6 * SIDE * SIDE).div_ceil(4)]);

impl DepthMap {
    /// `cast(direction, far)` is the distance to what stops the view, if anything does, in multiples of the direction.
    pub fn fit(mut cast: impl FnMut(Vec3, f32) -> Option<f32>) -> Self {
        let slot = |point: IVec3| ((point.z * RAYS + point.y) * RAYS + point.x) as usize;
        let surface = cube_of_cells(RAYS).filter(|point| point.min_element() == 0 || point.max_element() == RAYS - 1);
        let mut nearness = [0.0f32; RAYS.pow(3) as usize];
        for point in surface.clone() {
            let direction = point.as_vec3() / (SIDE - 1) as f32 - 1.0;
            let depth = cast(direction, MAX_DEPTH_CELLS).unwrap_or(MAX_DEPTH_CELLS);
            nearness[slot(point)] = 1.0 / depth.max(decode(0));
        }

        // What sticks out between the corners pulls them in.
        for point in surface {
            let corners = crate::cell_corners().into_iter().filter(|step| step.cmple(point % 2).all());
            let corners = corners.map(|step| slot((point / 2 + step) * 2));
            let mean = corners.clone().map(|corner| nearness[corner]).sum::<f32>() / corners.clone().count() as f32;
            let deficit = (nearness[slot(point)] - mean).max(0.0);
            corners.for_each(|corner| nearness[corner] += deficit);
        }

        let mut map: Self = bytemuck::Zeroable::zeroed();
        for (index, code) in map.0.as_flattened_mut()[..6 * SIDE * SIDE].iter_mut().enumerate() {
            let face = index / (SIDE * SIDE);
            let mut point = IVec3::ZERO;
            point[face / 2] = (face % 2) as i32 * (RAYS - 1);
            point[(face / 2 + 1) % 3] = 2 * (index % SIDE) as i32;
            point[(face / 2 + 2) % 3] = 2 * (index / SIDE % SIDE) as i32;
            *code = (255.0 - CODES_PER_OCTAVE * libm::log2f(nearness[slot(point)] * MAX_DEPTH_CELLS)).round() as u8;
        }
        map
    }

    /// Whether the probe sees a point, give or take the rounding of its depths.
    #[inline]
    pub fn sees(&self, offset: Vec3) -> bool {
        offset.abs().max_element() * self.nearness(offset) <= 1.0
    }

    /// The factor on the probe's weight at a point: about one in plain view, and next to nothing behind a wall.
    #[inline]
    pub fn visibility(&self, offset: Vec3, cell_m: f32) -> f32 {
        let nearness = self.nearness(offset);
        let share = offset.abs().max_element() * nearness;
        let fade = ((1.0 - share) / (1.0 - FADE_START)).clamp(0.0, 1.0);
        let excess = ((share - 1.0) / nearness * cell_m).clamp(0.0, MAX_EXCESS_M) / HIDING_DISTANCE_M;
        let hidden = (0..3).fold(1.0 / (1.0 + excess * excess), |factor, _| factor * factor);
        (MIN_SEEN_WEIGHT + (1.0 - MIN_SEEN_WEIGHT) * fade * fade * (3.0 - 2.0 * fade)) * hidden
    }

    /// The reciprocal of the depth.
    #[inline]
    fn nearness(&self, offset: Vec3) -> f32 {
        static NEARNESS: std::sync::LazyLock<[f32; 256]> =
            std::sync::LazyLock::new(|| std::array::from_fn(|code| 1.0 / decode(code as u8)));
        let axis = offset.abs().max_position();
        let on_face = (offset / offset[axis].abs().max(f32::MIN_POSITIVE) + 1.0) * ((SIDE - 1) as f32 / 2.0);
        let [across, down] = [1, 2].map(|step| on_face[(axis + step) % 3]);
        let [column, row] = [across, down].map(|position| (position as usize).min(SIDE - 2));
        let first = ((2 * axis + usize::from(offset[axis] > 0.0)) * SIDE + row) * SIDE + column;
        let table = &*NEARNESS;
        let [a, b, c, d] = [0, 1, SIDE, SIDE + 1].map(|step| table[usize::from(self.0.as_flattened()[first + step])]);
        let [upper, lower] = [[a, b], [c, d]].map(|[left, right]| left + (right - left) * (across - column as f32));
        upper + (lower - upper) * (down - row as f32)
    }
}

fn decode(code: u8) -> f32 {
    MAX_DEPTH_CELLS * libm::exp2f((f32::from(code) - 255.0) / CODES_PER_OCTAVE)
}

#[cfg(test)]
mod tests {
    use bakehouse_geometry::fibonacci_sphere;

    use super::*;

    #[test]
    fn a_wall_at_any_angle_hides_what_is_behind_it_and_not_what_is_well_before_it() {
        for normal in fibonacci_sphere(40) {
            let map =
                DepthMap::fit(|direction, far| Some(0.4 / direction.dot(normal)).filter(|it| (0.0..far).contains(it)));
            for point in fibonacci_sphere(300) {
                let beyond = point.dot(normal) - 0.4;
                assert!(beyond < 0.1 || map.visibility(point, 2.0) < 1e-9, "{normal} {point}");
                assert!(beyond > -0.15 || map.sees(point), "{normal} {point}");
            }
        }
    }
}
