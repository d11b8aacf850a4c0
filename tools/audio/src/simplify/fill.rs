//! Triangulates the hole that a removed vertex leaves, by a memoised search for any triangulation that keeps within
//! the allowed error.

use glam::DVec3;

use super::Reference;
use super::height_error::{GroundWalker, HeightTriangle, fast_max, segment_error_m};
use super::star::{MAX_RING_POINTS, Sector, Star};
use crate::ground::Ground;
use crate::mesh::area_normal;

/// The cosine of how far a triangle may tilt, from the level or from the ground at one of its corners: about 37
/// degrees. A sliver can stand on edge within the tolerance, and would then be a wall to a physics engine.
const MIN_TILT_COSINE: f64 = 0.8;
/// A triangle is refused as a sliver if its width in plan is under both the tolerance divided by the first of these,
/// and its shortest side divided by the second.
const SLIVER_TOLERANCE_RATIO: f64 = 25.0;
const SLIVER_SIDE_RATIO: f64 = 20.0;

/// A triangle that fills part of a hole.
#[derive(Clone, Copy)]
pub struct FillTriangle {
    /// Indices into the star's ring, in rising order.
    pub corners: [usize; 3],
    pub error_m: f64,
}

/// One thread's state for filling holes. A chord from ring point `first` to `last` cuts off the polygon of the points
/// between them.
pub struct HoleFiller<'a> {
    ground: &'a Ground,
    walker: GroundWalker<'a>,
    tolerance_m: f64,
    /// Bit `last` of entry `first` is set once that chord's polygon has been tried.
    tried: [u32; MAX_RING_POINTS],
    /// By `first` and `last`: the apex and the error of the triangle on that chord, if its polygon could be filled.
    solutions: [[Option<(u8, f64)>; MAX_RING_POINTS]; MAX_RING_POINTS],
}

/// One sector of a star, to be filled.
#[derive(Clone, Copy)]
pub struct Hole<'a> {
    pub star: &'a Star,
    pub sector: &'a Sector,
    /// The position of the vertex that is removed.
    pub centre: DVec3,
    pub max_error_m: f64,
}

impl<'a> HoleFiller<'a> {
    pub fn new(reference: Reference<'a>, tolerance_m: f64) -> Self {
        Self {
            ground: reference.ground,
            walker: GroundWalker::new(reference),
            tolerance_m,
            tried: [0; MAX_RING_POINTS],
            solutions: [[None; MAX_RING_POINTS]; MAX_RING_POINTS],
        }
    }

    /// Returns whether the hole can be filled, and if so appends its triangles, each after those on its first two
    /// sides. All are anticlockwise, so they cover the hole exactly once.
    pub fn fill(&mut self, hole: &Hole, triangles: &mut Vec<FillTriangle>) -> bool {
        self.tried = [0; MAX_RING_POINTS];
        let first = hole.sector.ring.start;
        let last = hole.sector.ring.end - 1;
        let is_filled = self.solve_chord(hole, first, last);
        if is_filled {
            self.collect_triangles(first, last, triangles);
        }
        is_filled
    }

    fn collect_triangles(&self, first: usize, last: usize, triangles: &mut Vec<FillTriangle>) {
        if last > first + 1
            && let Some((apex, error_m)) = self.solutions[first][last]
        {
            let apex = usize::from(apex);
            self.collect_triangles(first, apex, triangles);
            self.collect_triangles(apex, last, triangles);
            triangles.push(FillTriangle { corners: [first, apex, last], error_m });
        }
    }

    /// Whether the polygon that a chord cuts off can be filled.
    fn solve_chord(&mut self, hole: &Hole, first: usize, last: usize) -> bool {
        if last == first + 1 {
            return true;
        }
        if self.tried[first] >> last & 1 == 0 {
            self.tried[first] |= 1 << last;
            self.solutions[first][last] = self.find_apex(hole, first, last);
        }
        self.solutions[first][last].is_some()
    }

    /// Tries the apexes from the widest angle to the narrowest, so that the first choice is the Delaunay triangle.
    fn find_apex(&mut self, hole: &Hole, first: usize, last: usize) -> Option<(u8, f64)> {
        let ring = &hole.star.ring;
        let mut candidates = [(0.0f32, 0u8); MAX_RING_POINTS];
        let mut count = 0;
        for apex in first + 1..last {
            let to_first = (ring[first].position - ring[apex].position).truncate();
            let to_last = (ring[last].position - ring[apex].position).truncate();
            let double_area = to_last.perp_dot(to_first);
            if double_area > 0.0 {
                let cotangent = to_first.dot(to_last) / double_area;
                candidates[count] = (cotangent as f32, apex as u8);
                count += 1;
            }
        }
        candidates[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

        for &(_, apex) in &candidates[..count] {
            if let Some(triangle) = self.check_triangle(hole, [first, apex.into(), last])
                && self.solve_chord(hole, first, apex.into())
                && self.solve_chord(hole, apex.into(), last)
                && let Some(error_m) = self.bound_error(hole, &triangle, first)
            {
                return Some((apex, error_m));
            }
        }
        None
    }

    /// The triangle, unless it is a sliver, tilts too far, or passes too far from the vertex that it replaces.
    fn check_triangle(&self, hole: &Hole, [first, apex, last]: [usize; 3]) -> Option<HeightTriangle> {
        let ring = &hole.star.ring;
        let corners = [&ring[first], &ring[apex], &ring[last]];
        let positions = [corners[0].position, corners[1].position, corners[2].position];
        let normal = area_normal(positions);
        if self.is_sliver(positions, normal) {
            return None;
        }

        let facing = hole.sector.tag.facing;
        let min_dot = MIN_TILT_COSINE * normal.length();
        let tilts_from = |ground_triangle| facing.to_local(self.ground.normal(ground_triangle)).dot(normal) < min_dot;
        if normal.z < min_dot && corners.iter().all(|corner| tilts_from(corner.ground_triangle)) {
            return None;
        }

        let triangle = HeightTriangle::new(positions, normal);
        let centre_error_m = triangle.locate(DVec3::ZERO).error_m();
        centre_error_m.is_none_or(|error_m| error_m <= hole.max_error_m).then_some(triangle)
    }

    #[inline]
    fn is_sliver(&self, [a, b, c]: [DVec3; 3], normal: DVec3) -> bool {
        let plan_squared = |side: DVec3| side.truncate().length_squared();
        let sides_squared = DVec3::new(plan_squared(b - a), plan_squared(c - b), plan_squared(a - c));
        let by_tolerance = self.tolerance_m * self.tolerance_m / (SLIVER_TOLERANCE_RATIO * SLIVER_TOLERANCE_RATIO);
        let by_side = sides_squared.min_element() / (SLIVER_SIDE_RATIO * SLIVER_SIDE_RATIO);
        // The width is the doubled area over the longest side.
        normal.z * normal.z <= by_tolerance.min(by_side) * sides_squared.max_element()
    }

    /// An upper bound on the triangle's error in metres, unless its error is too large. `corner` is one of its corners.
    fn bound_error(&mut self, hole: &Hole, triangle: &HeightTriangle, corner: usize) -> Option<f64> {
        let star = hole.star;
        let facing = hole.sector.tag.facing;

        // The new triangle differs most from the old faces along their spokes.
        let centre = triangle.locate(DVec3::ZERO);
        let mut change_m = 0.0;
        for sector in star.sectors.iter().filter(|sector| sector.tag.facing == facing) {
            for end in star.sector_ring(sector) {
                change_m = fast_max(change_m, segment_error_m(&centre, &triangle.locate(end.position)).unwrap_or(0.0));
            }
        }

        // Its error is that change, give or take the old faces' error. The ground is walked only if that leaves the
        // outcome open.
        if (change_m - hole.max_error_m).abs() >= star.error_m {
            return (change_m <= hole.max_error_m).then_some(change_m + star.error_m);
        }
        self.walker.measure_error(triangle, star.ring[corner].ground_triangle, hole.centre, hole.max_error_m)
    }
}
