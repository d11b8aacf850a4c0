//! Triangulates the polygon that a vertex leaves, in any way that keeps within the allowance.

use glam::DVec3;

use super::drape::{Drape, Plane, larger};
use super::star::{MOST_FACES, Side, Star};
use crate::Ground;
use crate::facets::area_normal;

/// The cosine of how far a triangle may lean from both the level and the ground at each of its corners. A sliver can
/// stand on edge within the tolerance, and would then be a wall to a physics engine.
const MOST_LEAN: f64 = 0.8;
const RIM: usize = MOST_FACES + 2;

/// A new triangle.
#[derive(Clone, Copy)]
pub struct Piece {
    /// Places on the star's rim, in rising order.
    pub corners: [usize; 3],
    pub error_m: f64,
}

pub struct Filler<'a> {
    ground: &'a Ground,
    drape: Drape<'a>,
    tolerance_m: f64,
    /// By a chord's two ends, for the polygon that it cuts off: a bit for whether it has been tried, and if that
    /// could be filled, the third corner and the error of the triangle on the chord.
    is_tried: [u32; RIM],
    found: [[Option<(u8, f64)>; RIM]; RIM],
}

#[derive(Clone, Copy)]
struct Task<'a> {
    star: &'a Star,
    side: &'a Side,
    centre: DVec3,
    allowance_m: f64,
}

impl<'a> Filler<'a> {
    pub fn new(ground: &'a Ground, tolerance_m: f64) -> Self {
        Self { ground, drape: Drape::new(ground), tolerance_m, is_tried: [0; RIM], found: [[None; RIM]; RIM] }
    }

    /// Adds the pieces, each after those on its first two sides. If all are anticlockwise, they cover the polygon once.
    pub fn fill(&mut self, star: &Star, side: &Side, centre: DVec3, allowance_m: f64, pieces: &mut Vec<Piece>) -> bool {
        self.is_tried = [0; RIM];
        let (first, last) = (side.rim.start, side.rim.end - 1);
        let is_filled = self.solve(&Task { star, side, centre, allowance_m }, first, last);
        if is_filled {
            self.collect(first, last, pieces);
        }
        is_filled
    }

    fn collect(&self, first: usize, last: usize, pieces: &mut Vec<Piece>) {
        if let (true, Some((apex, error_m))) = (last > first + 1, self.found[first][last]) {
            self.collect(first, apex.into(), pieces);
            self.collect(apex.into(), last, pieces);
            pieces.push(Piece { corners: [first, apex.into(), last], error_m });
        }
    }

    fn solve(&mut self, task: &Task, first: usize, last: usize) -> bool {
        if last == first + 1 {
            return true;
        }
        if self.is_tried[first] >> last & 1 == 0 {
            self.is_tried[first] |= 1 << last;
            self.found[first][last] = self.search(task, first, last);
        }
        self.found[first][last].is_some()
    }

    /// Tries the third corners from the widest angle on, so the first choice is Delaunay's.
    fn search(&mut self, task: &Task, first: usize, last: usize) -> Option<(u8, f64)> {
        let (rim, mut choices, mut count) = (&task.star.rim, [(0.0f32, 0u8); RIM], 0);
        for apex in first + 1..last {
            let to = |end: usize| (rim[end].place - rim[apex].place).truncate();
            let (to_first, to_last) = (to(first), to(last));
            let double_area = to_last.perp_dot(to_first);
            if double_area > 0.0 {
                choices[count] = ((to_first.dot(to_last) / double_area) as f32, apex as u8);
                count += 1;
            }
        }
        choices[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        choices[..count].iter().find_map(|&(_, apex)| {
            let corners = [first, apex.into(), last];
            let plane = self.sound_plane(task, corners)?;
            (self.solve(task, first, apex.into()) && self.solve(task, apex.into(), last)).then_some(())?;
            Some((apex, self.error(task, &plane, first)?))
        })
    }

    /// The triangle's plane, unless it is a sliver, leans too far, or misses the vertex that it replaces.
    fn sound_plane(&self, task: &Task, corners: [usize; 3]) -> Option<Plane> {
        let (rim, facing) = (&task.star.rim, task.side.region.facing);
        let corners = [&rim[corners[0]], &rim[corners[1]], &rim[corners[2]]];
        let places @ [a, b, c] = [corners[0].place, corners[1].place, corners[2].place];
        let (normal, squared) = (area_normal(places), |side: DVec3| side.truncate().length_squared());
        let sides_squared = DVec3::new(squared(b - a), squared(c - b), squared(a - c));
        let least_width_squared =
            (self.tolerance_m * self.tolerance_m / 625.0).min(sides_squared.min_element() / 400.0);
        if normal.z * normal.z <= least_width_squared * sides_squared.max_element() {
            return None;
        }
        let least = MOST_LEAN * normal.length();
        if normal.z < least && corners.iter().all(|it| facing.turn(self.ground.normal(it.home)).dot(normal) < least) {
            return None;
        }
        let plane = Plane::new(places, normal);
        let centre = plane.measure(DVec3::ZERO);
        centre.most_toward(&centre).is_none_or(|miss_m| miss_m <= task.allowance_m).then_some(plane)
    }

    fn error(&mut self, task: &Task, plane: &Plane, corner: usize) -> Option<f64> {
        let (star, facing) = (task.star, task.side.region.facing);
        // The new face differs most from the old ones along their spokes, which often settles it either way.
        let (centre, mut change_m) = (plane.measure(DVec3::ZERO), 0.0);
        for side in star.sides.iter().filter(|side| side.region.facing == facing) {
            for end in &star.rim[side.rim.clone()] {
                change_m = larger(change_m, centre.most_toward(&plane.measure(end.place)).unwrap_or(0.0));
            }
        }
        if (change_m - task.allowance_m).abs() >= star.error_m {
            return (change_m <= task.allowance_m).then_some(change_m + star.error_m);
        }
        self.drape.error(plane, star.rim[corner].home, task.centre, task.allowance_m)
    }
}
