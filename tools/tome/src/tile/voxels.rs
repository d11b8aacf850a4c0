//! A tile's voxels as bits, and conservative voxelisation of triangles.

use std::ops::Range;

use bakehouse_tome_query::format::TILE_SIDE;
use glam::{DVec3, Vec3};

pub const SIDE: usize = TILE_SIDE as usize;
/// A voxel is solid if a triangle touches the cube of this half side around its centre: the voxel itself, and a little
/// more for rounding.
pub const SOLID_HALF_SIDE: f64 = 0.505;
/// The half side that also takes in the voxels next to those.
pub const NEAR_HALF_SIDE: f64 = SOLID_HALF_SIDE + 1.0;
/// A slab is solved by dividing by one component of its axis, which is kept above this share of the whole axis.
const MIN_RELATIVE_COMPONENT: f64 = 1e-9;
/// It is also kept above this, for the zero axis of a degenerate triangle.
const MIN_COMPONENT: f64 = 1e-200;

/// The voxels along X, one bit each.
pub type Row = u128;

/// The bits from `start` up to `end`.
#[inline]
pub fn run_mask(start: usize, end: usize) -> Row {
    if start < end { Row::MAX >> (SIDE - (end - start)) << start } else { 0 }
}

/// The start and end of each run of bits.
#[inline]
pub fn runs(mut row: Row) -> impl Iterator<Item = (usize, usize)> {
    std::iter::from_fn(move || {
        let start = (row != 0).then(|| row.trailing_zeros())?;
        let end = start + (row >> start).trailing_ones();
        row &= row.wrapping_add(1 << start);
        Some((start as usize, end as usize))
    })
}

/// One bit for each voxel of a tile.
#[derive(Clone)]
pub struct Voxels(Vec<Row>);

impl Default for Voxels {
    fn default() -> Self {
        Self(vec![0; SIDE * SIDE])
    }
}

impl Voxels {
    #[inline]
    pub fn row(&self, y: usize, z: usize) -> Row {
        self.0[y + SIDE * z]
    }

    #[inline]
    pub fn row_mut(&mut self, y: usize, z: usize) -> &mut Row {
        &mut self.0[y + SIDE * z]
    }

    /// Adds the voxels that [`rasterise`] finds, and appends the y and z of each row that was empty before.
    #[inline(always)]
    pub fn add_triangle(&mut self, corners: [Vec3; 3], half_side: f64, new_rows: &mut Vec<(usize, usize)>) {
        rasterise(corners, half_side, |y, z, run| {
            if self.row(y, z) == 0 {
                new_rows.push((y, z));
            }
            *self.row_mut(y, z) |= run;
        });
    }

    /// Whether the triangle's whole bounding box is set already, as it is for most triangles of a fine mesh.
    #[inline]
    pub fn covers(&self, corners: [Vec3; 3], half_side: f64) -> bool {
        let (min, max) = candidate_bounds(centre_coordinates(corners), half_side);
        let xs = integers_within((min.x, max.x));
        let ys = integers_within((min.y, max.y));
        let mut zs = integers_within((min.z, max.z));
        let run = run_mask(xs.start, xs.end);
        zs.all(|z| ys.clone().all(|y| self.row(y, z) & run == run))
    }

    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.copy_from_slice(&other.0);
    }
}

/// The smallest and the greatest value of one coordinate.
type Interval = (f64, f64);

/// The voxels between two parallel planes, as the interval of one coordinate for given others.
#[derive(Clone, Copy)]
struct Slab {
    min: f64,
    max: f64,
    /// How the interval moves with each coordinate.
    slope: DVec3,
}

impl Slab {
    /// Where along `solved_axis` a cube's centre may lie for `axis` not to separate it from the triangle.
    #[inline]
    fn new(axis: DVec3, solved_axis: usize, corners: &[DVec3; 3], half_side: f64) -> Self {
        let projected = DVec3::new(axis.dot(corners[0]), axis.dot(corners[1]), axis.dot(corners[2]));
        // A slab that is parallel to the solved axis is tilted a little, and widened by as much.
        let min_component = axis.abs().element_sum() * MIN_RELATIVE_COMPONENT + MIN_COMPONENT;
        let radius = axis.abs().element_sum() * half_side + min_component * SIDE as f64;
        let inverse = 1.0 / if axis[solved_axis].abs() < min_component { min_component } else { axis[solved_axis] };

        let first = (projected.min_element() - radius) * inverse;
        let second = (projected.max_element() + radius) * inverse;
        Self { min: first.min(second), max: first.max(second), slope: axis * -inverse }
    }

    /// The part of an interval that is inside the slab, once that has moved by `shift`.
    #[inline]
    fn clip(&self, (min, max): Interval, shift: f64) -> Interval {
        let own_min = self.min + shift;
        let own_max = self.max + shift;
        (if own_min > min { own_min } else { min }, if own_max < max { own_max } else { max })
    }
}

/// The whole numbers within an interval that is already inside the tile.
#[inline]
fn integers_within((min, max): Interval) -> Range<usize> {
    if min > max {
        return 0..0;
    }
    let floor = min as u32;
    let ceiling = floor + u32::from(f64::from(floor) < min);
    ceiling as usize..max as u32 as usize + 1
}

/// Corners in coordinates that put the voxels' centres at whole numbers.
#[inline]
fn centre_coordinates([a, b, c]: [Vec3; 3]) -> [DVec3; 3] {
    [a.as_dvec3() - 0.5, b.as_dvec3() - 0.5, c.as_dvec3() - 0.5]
}

/// The box around the centres of the tile's voxels that a triangle may touch.
#[inline]
fn candidate_bounds([a, b, c]: [DVec3; 3], half_side: f64) -> (DVec3, DVec3) {
    let last = DVec3::splat(SIDE as f64 - 1.0);
    ((a.min(b).min(c) - half_side).max(DVec3::ZERO), (a.max(b).max(c) + half_side).min(last))
}

/// Visits each row with the voxels whose cube, of this half side, the triangle touches.
///
/// The separating axes are those of Akenine-Möller, "Fast 3D Triangle-Box Overlap Testing" (2001). Each test is linear
/// in x, so it is solved for an interval, and a row costs the same however long its run is.
#[inline(always)]
pub fn rasterise(corners: [Vec3; 3], half_side: f64, mut visit: impl FnMut(usize, usize, Row)) {
    let corners = centre_coordinates(corners);
    let (min, max) = candidate_bounds(corners, half_side);
    if min.cmpgt(max).any() {
        return;
    }

    let [a, b, c] = corners;
    let edges = [b - a, c - b, a - c];
    let edge_slabs = |axis: DVec3, solved_axis: usize| {
        [0, 1, 2].map(|edge| Slab::new(edges[edge].cross(axis), solved_axis, &corners, half_side))
    };
    let y_by_z = edge_slabs(DVec3::X, 1);
    let x_by_z = edge_slabs(DVec3::Y, 0);
    let x_by_y = edge_slabs(DVec3::Z, 0);
    let plane = Slab::new(edges[0].cross(edges[1]), 0, &corners, half_side);

    for z in integers_within((min.z, max.z)) {
        let z_centre = f64::from(z as u32);
        let clip_at_z = |interval, slab: &Slab| slab.clip(interval, slab.slope.z * z_centre);
        let xs = x_by_z.iter().fold((min.x, max.x), clip_at_z);
        for y in integers_within(y_by_z.iter().fold((min.y, max.y), clip_at_z)) {
            let y_centre = f64::from(y as u32);
            let xs = x_by_y.iter().fold(xs, |interval, slab| slab.clip(interval, slab.slope.y * y_centre));
            let run = integers_within(plane.clip(xs, plane.slope.y * y_centre + plane.slope.z * z_centre));
            if !run.is_empty() {
                visit(y, z, run_mask(run.start, run.end));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn voxelise(corners: [Vec3; 3]) -> Voxels {
        let mut voxels = Voxels::default();
        rasterise(corners, SOLID_HALF_SIDE, |y, z, run| *voxels.row_mut(y, z) |= run);
        voxels
    }

    #[test]
    fn runs_reach_both_ends_of_a_row() {
        assert_eq!(
            runs(run_mask(0, 3) | run_mask(5, 6) | run_mask(100, 128)).collect::<Vec<_>>(),
            [(0, 3), (5, 6), (100, 128)]
        );
        assert_eq!(runs(Row::MAX).collect::<Vec<_>>(), [(0, 128)]);
    }

    #[test]
    fn a_triangle_that_is_covered_would_add_no_voxel() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut voxels = Voxels::default();
        let mut covered = 0;
        let mut point = |size: f32| Vec3::from_array([(); 3].map(|()| random.f32() * size));
        for _ in 0..2000 {
            let start = point(8.0) - 3.0;
            let corners = [start, start + point(0.5), start + point(0.5)];
            let is_covered = voxels.covers(corners, NEAR_HALF_SIDE);
            rasterise(corners, NEAR_HALF_SIDE, |y, z, run| {
                assert!(!is_covered || voxels.row(y, z) & run == run, "{corners:?}");
                *voxels.row_mut(y, z) |= run;
            });
            covered += usize::from(is_covered);
        }
        assert!((1000..2000).contains(&covered), "{covered}");
    }

    #[test]
    fn a_triangle_makes_solid_the_voxels_that_it_touches_and_no_others() {
        let mut random = fastrand::Rng::with_seed(6);
        for case in 0..60 {
            let mut corners = [(); 3].map(|()| Vec3::from_array([(); 3].map(|()| random.f32() * 9.0 - 1.0)));
            match case % 6 {
                flat_axis @ 0..3 => {
                    for corner in &mut corners {
                        corner[flat_axis] = 3.3;
                    }
                }
                3 => corners[2] = corners[0].midpoint(corners[1]),
                _ => {}
            }
            let share = |step: usize| step as f32 / 100.0;
            let points: Vec<Vec3> = (0..101 * 101)
                .map(|index| corners[0].lerp(corners[1].lerp(corners[2], share(index % 101)), share(index / 101)))
                .collect();
            let voxels = voxelise(corners);
            for (x, y, z) in (0..512).map(|index| (index % 8, index / 8 % 8, index / 64)) {
                let centre = Vec3::new(x as f32, y as f32, z as f32) + 0.5;
                let distance = points.iter().map(|point| (*point - centre).abs().max_element()).fold(9.0, f32::min);
                assert!(
                    if voxels.row(y, z) >> x & 1 == 1 { distance < 0.6 } else { distance > 0.5 },
                    "case {case}: {distance}"
                );
            }
        }
    }
}
