//! How far a probe sees. Two shapes each hold only what it sees, and a point counts if it is in either.
//!
//! One is a small cube map, which sees through doors. It has depths at the corners of its texels, and their reciprocals
//! are interpolated, since those change evenly across a plane. It rounds off the corners of a room, so the other is the
//! space within the planes of the nearest walls, which is exact there.

use std::sync::LazyLock;

use bakehouse_geometry::{cube_of_cells, neighbourhood};
use glam::{IVec3, Vec3};

use crate::records::{Texel, pack_signed, unpack_signed};

/// Corners along each side of a face. The number is odd, so that a row of them lies on the horizon.
const SIDE: usize = 5;
/// Rays along each side: one at each corner, and one between each two.
const RAYS: i32 = 2 * SIDE as i32 - 1;
const CUBE_TEXELS: usize = (6 * SIDE * SIDE).div_ceil(4);
const MAX_PLANES: usize = 6;
/// A hit needs no plane of its own if it is at least this share of the way to another.
const MIN_COVERED_SHARE: f32 = 0.98;
const MAX_DEPTH_CELLS: f32 = 2.0;
/// A surface that is seen edge on comes at most this much nearer from one ray to the next.
const MAX_NEARNESS_GROWTH: f32 = 1.5;
const CODES_PER_OCTAVE: f32 = 36.0;
/// A probe's weight falls from this share of the depth to [`MIN_SEEN_WEIGHT`] at all of it, so that no seam shows where
/// it goes out of sight.
const FADE_START: f32 = 0.7;
const MIN_SEEN_WEIGHT: f32 = 0.02;
/// Beyond the depth, the weight falls 256-fold within this distance. It never reaches zero, so that a point which no
/// probe sees takes the one that comes nearest.
const HIDING_DISTANCE_M: f32 = 0.05;
const MAX_EXCESS_M: f32 = 1.0;

/// The reciprocal of the depth that each byte stands for.
static NEARNESS: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|code| 1.0 / decode(code as u8)));

/// A ray through a point of a lattice on the cube.
struct FitRay {
    slot: usize,
    direction: Vec3,
    /// The slots and directions of itself and the rays beside it.
    neighbours: Vec<(usize, Vec3)>,
    /// The slots of the corners that it lies between.
    corners: Vec<usize>,
}

static FIT_RAYS: LazyLock<Vec<FitRay>> = LazyLock::new(|| {
    let direction = |point: IVec3| point.as_vec3() / (SIDE - 1) as f32 - 1.0;
    let is_on_cube = |point: &IVec3| (2 * point - (RAYS - 1)).abs().max_element() == RAYS - 1;
    let ray = |point: IVec3| FitRay {
        slot: slot(point),
        direction: direction(point),
        neighbours: neighbourhood(point).filter(is_on_cube).map(|other| (slot(other), direction(other))).collect(),
        corners: cube_of_cells(2)
            .filter(|step| step.cmple(point % 2).all())
            .map(|step| slot((point / 2 + step) * 2))
            .collect(),
    };
    cube_of_cells(RAYS).filter(is_on_cube).map(ray).collect()
});

fn slot(point: IVec3) -> usize {
    ((point.z * RAYS + point.y) * RAYS + point.x) as usize
}

/// Offsets and depths are in cells.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct DepthMap {
    /// Six faces of depths along their axes, padded to whole texels.
    cube: [Texel; CUBE_TEXELS],
    /// A normal and a depth for each. Spare ones have no normal. If more were needed, all have a depth of zero.
    planes: [Texel; MAX_PLANES],
}

impl DepthMap {
    /// `cast(direction, far)` gives the plane of what stops the view, if anything does within `far` times the direction. A
    /// plane is the vector whose dot product with each of its points is one.
    pub fn fit(mut cast: impl FnMut(Vec3, f32) -> Option<Vec3>) -> Self {
        let mut nearness = [1.0 / MAX_DEPTH_CELLS; RAYS.pow(3) as usize];
        let mut hits = Vec::new();
        for (ray, plane) in FIT_RAYS.iter().filter_map(|ray| Some((ray, cast(ray.direction, MAX_DEPTH_CELLS)?))) {
            hits.push((ray.direction / plane.dot(ray.direction), plane));
            // A surface may end anywhere before the next ray, so it is taken to reach that.
            let most = (MAX_NEARNESS_GROWTH * plane.dot(ray.direction)).min(NEARNESS[0]);
            ray.neighbours
                .iter()
                .for_each(|&(slot, direction)| nearness[slot] = nearness[slot].max(plane.dot(direction).min(most)));
        }

        // What sticks out between the corners pulls them in.
        for FitRay { slot, corners, .. } in FIT_RAYS.iter() {
            let mean = corners.iter().map(|&corner| nearness[corner]).sum::<f32>() / corners.len() as f32;
            let deficit = (nearness[*slot] - mean).max(0.0);
            corners.iter().for_each(|&corner| nearness[corner] += deficit);
        }

        let planes = fit_planes(hits);
        let mut map = Self { cube: [Texel::default(); CUBE_TEXELS], planes };
        for (index, code) in map.cube.as_flattened_mut()[..6 * SIDE * SIDE].iter_mut().enumerate() {
            let face = index / (SIDE * SIDE);
            let mut point = IVec3::ZERO;
            point[face / 2] = (face % 2) as i32 * (RAYS - 1);
            point[(face / 2 + 1) % 3] = 2 * (index % SIDE) as i32;
            point[(face / 2 + 2) % 3] = 2 * (index / SIDE % SIDE) as i32;
            *code = encode(nearness[slot(point)]);
        }
        map
    }

    /// Whether the probe sees a point, give or take the rounding of its depths.
    #[inline]
    pub fn sees(&self, offset: Vec3) -> bool {
        self.share(offset) <= 1.0
    }

    /// The factor on the probe's weight at a point: about one in plain view, and next to nothing behind a wall.
    #[inline]
    pub fn visibility(&self, offset: Vec3, cell_m: f32) -> f32 {
        let share = self.share(offset);
        let fade = ((1.0 - share) / (1.0 - FADE_START)).clamp(0.0, 1.0);
        let excess = ((1.0 - 1.0 / share.max(1.0)) * offset.length() * cell_m).min(MAX_EXCESS_M) / HIDING_DISTANCE_M;
        let hidden = (0..3).fold(1.0 / (1.0 + excess * excess), |factor, _| factor * factor);
        (MIN_SEEN_WEIGHT + (1.0 - MIN_SEEN_WEIGHT) * fade * fade * (3.0 - 2.0 * fade)) * hidden
    }

    /// How far a point is on its way from the probe to the end of its view.
    #[inline]
    fn share(&self, offset: Vec3) -> f32 {
        let by_cube = offset.abs().max_element() * self.nearness(offset);
        let toward = |&[x, y, z, code]: &Texel| {
            Vec3::from([x, y, z].map(unpack_signed)).dot(offset) / 127.0 * NEARNESS[usize::from(code)]
        };
        if self.planes[0][3] == 0 { by_cube } else { by_cube.min(self.planes.iter().map(toward).fold(0.0, f32::max)) }
    }

    /// The reciprocal of the cube map's depth.
    #[inline]
    fn nearness(&self, offset: Vec3) -> f32 {
        let axis = offset.abs().max_position();
        let on_face = (offset / offset[axis].abs().max(f32::MIN_POSITIVE) + 1.0) * ((SIDE - 1) as f32 / 2.0);
        let [across, down] = [1, 2].map(|step| on_face[(axis + step) % 3]);
        let [column, row] = [across, down].map(|position| (position as usize).min(SIDE - 2));
        let first = ((2 * axis + usize::from(offset[axis] > 0.0)) * SIDE + row) * SIDE + column;
        let table = &*NEARNESS;
        let [a, b, c, d] =
            [0, 1, SIDE, SIDE + 1].map(|step| table[usize::from(self.cube.as_flattened()[first + step])]);
        let [upper, lower] = [[a, b], [c, d]].map(|[left, right]| left + (right - left) * (across - column as f32));
        upper + (lower - upper) * (down - row as f32)
    }
}

/// From the nearest hit on, each that is not yet behind a plane gives its own.
fn fit_planes(mut hits: Vec<(Vec3, Vec3)>) -> [Texel; MAX_PLANES] {
    let pack = |plane: Vec3| {
        let [x, y, z] = (plane.normalize_or_zero() * 127.0).to_array().map(pack_signed);
        [x, y, z, encode(plane.length()).max(1)]
    };
    let mut planes = [pack(Vec3::ZERO); MAX_PLANES];
    for slot in &mut planes {
        let Some(&(_, plane)) = hits.iter().min_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared())) else {
            break;
        };
        hits.retain(|(point, _)| plane.dot(*point) < MIN_COVERED_SHARE);
        *slot = pack(plane);
    }
    if hits.is_empty() { planes } else { Default::default() }
}

fn encode(nearness: f32) -> u8 {
    (255.0 - CODES_PER_OCTAVE * libm::log2f(nearness * MAX_DEPTH_CELLS)).round() as u8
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
            let map = DepthMap::fit(|direction, far| (direction.dot(normal) * far > 0.4).then_some(normal / 0.4));
            for point in fibonacci_sphere(300) {
                let beyond = point.dot(normal) - 0.4;
                assert!(beyond < 0.1 || map.visibility(point, 2.0) < 1e-9, "{normal} {point}");
                assert!(beyond > -0.02 || map.sees(point), "{normal} {point}");
            }
        }
    }
}
