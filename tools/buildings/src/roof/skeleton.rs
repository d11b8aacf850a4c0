//! The straight skeleton (Aichholzer et al. 1995), found by moving an outline's sides inward from event to event. A side
//! that stands still is a gable.

use bakehouse_city::plane::{self, Ring};
use glam::{DVec2, DVec3};

/// Nearer things touch.
const TOUCH_M: f64 = 1e-6;
/// Sides that turn by less are parallel.
const MIN_SINE: f64 = 1e-7;
/// Each step tries every corner against every side.
const MAX_CORNERS: usize = 400;
/// The faces must cover the outline to within this share.
const AREA_TOLERANCE: f64 = 1e-3;

/// Points are east, north and the distance that the sides had moved.
pub struct Skeleton {
    /// The number of a side, counted through the rings, and a convex piece of its face.
    pub faces: Vec<(usize, [DVec3; 4])>,
    /// What was left when the sides stopped.
    pub top: Vec<Ring>,
}

/// A corner of the moving outline, and the side that starts there.
#[derive(Clone, Copy)]
struct Corner {
    at: DVec2,
    side: usize,
    previous: usize,
    next: usize,
    /// Where the side's two ends were when its face was last emitted.
    foot: [DVec3; 2],
    is_alive: bool,
}

struct Wavefront {
    corners: Vec<Corner>,
    /// Of each side: inward, and its speed.
    sides: Vec<(DVec2, f64)>,
    time: f64,
    faces: Vec<(usize, [DVec3; 4])>,
}

impl Wavefront {
    fn alive(&self) -> Vec<usize> {
        (0..self.corners.len()).filter(|&corner| self.corners[corner].is_alive).collect()
    }

    fn ends(&self, corner: usize) -> [DVec2; 2] {
        [self.corners[corner].at, self.corners[self.corners[corner].next].at]
    }

    fn normals(&self, corner: usize) -> [DVec2; 2] {
        [self.corners[corner].previous, corner].map(|corner| self.sides[self.corners[corner].side].0)
    }

    fn velocity(&self, corner: usize) -> DVec2 {
        let normals = self.normals(corner);
        let speeds = [self.corners[corner].previous, corner].map(|corner| self.sides[self.corners[corner].side].1);
        plane::velocity(normals, speeds, MIN_SINE).unwrap_or(normals[1] * speeds[0].max(speeds[1]))
    }

    /// Only an inner corner, or one of a side that is straight there, can run into another side.
    fn is_reflex(&self, corner: usize) -> bool {
        let [before, after] = self.normals(corner);
        before.perp_dot(after) < MIN_SINE
    }

    /// Emits what a side has swept, before one of its ends changes course.
    fn emit(&mut self, corner: usize) {
        let [start, end] = self.ends(corner).map(|at| at.extend(self.time));
        let Corner { side, foot, .. } = self.corners[corner];
        if self.time > foot[0].z {
            self.faces.push((side, [foot[0], foot[1], end, start]));
        }
        self.corners[corner].foot = [start, end];
    }

    fn emit_round(&mut self, corner: usize) {
        let Corner { previous, next, .. } = self.corners[corner];
        [self.corners[previous].previous, previous, corner, next].into_iter().for_each(|corner| self.emit(corner));
    }

    fn link(&mut self, from: usize, to: usize) {
        self.corners[from].next = to;
        self.corners[to].previous = from;
        self.corners[from].foot = self.ends(from).map(|at| at.extend(self.time));
    }

    /// Removes a side without length, or a corner whose two sides lie on each other.
    fn collapse(&mut self, corner: usize) -> bool {
        let Corner { previous, next, at, .. } = self.corners[corner];
        let [before, after] = self.normals(corner);
        let [back_m, on_m] = [previous, next].map(|other| self.corners[other].at.distance(at));
        let is_spike = before.perp_dot(after).abs() <= MIN_SINE && before.dot(after) < 0.0;
        if !self.corners[corner].is_alive || previous != next && on_m > TOUCH_M && !is_spike {
            return false;
        }
        self.emit_round(corner);
        self.corners[corner].is_alive = false;
        if previous == next {
            self.corners[next].is_alive = false;
        } else {
            if is_spike && on_m > back_m {
                self.corners[previous].side = self.corners[corner].side;
            }
            self.link(previous, next);
        }
        true
    }

    /// When a corner meets a side, if nothing happens before.
    fn impact(&self, corner: usize, side: usize, velocities: &[DVec2]) -> Option<f64> {
        let Corner { next, at: start, .. } = self.corners[side];
        let (normal, speed) = self.sides[self.corners[side].side];
        let ahead_m = (self.corners[corner].at - start).dot(normal);
        let closing = speed - velocities[corner].dot(normal);
        if corner == side || corner == next || ahead_m < -TOUCH_M || closing < MIN_SINE {
            return None;
        }
        let wait = ahead_m.max(0.0) / closing;
        let along = |corner: usize| normal.perp_dot(self.corners[corner].at + velocities[corner] * wait - start);
        let is_within = along(next) - TOUCH_M <= along(corner) && along(corner) <= along(side) + TOUCH_M;
        is_within.then_some(if ahead_m <= TOUCH_M { 0.0 } else { wait })
    }

    /// Cuts the outline in two where a corner has met a side, or joins a hole to it.
    fn split(&mut self, corner: usize, side: usize) {
        self.emit_round(corner);
        self.emit(side);
        let twin = self.corners.len();
        let Corner { at, previous, .. } = self.corners[corner];
        let beyond = self.corners[side].next;
        self.corners.push(Corner { at, ..self.corners[side] });
        self.link(previous, twin);
        self.link(twin, beyond);
        self.link(side, corner);
    }

    /// Goes on to the next event. It is false once nothing is left, or time is up.
    fn step(&mut self, max_time: f64) -> bool {
        while self.alive().into_iter().filter(|&corner| self.collapse(corner)).count() > 0 {}
        let alive = self.alive();
        let mut velocities = vec![DVec2::ZERO; self.corners.len()];
        alive.iter().for_each(|&corner| velocities[corner] = self.velocity(corner));

        let mut wait = max_time - self.time;
        for &corner in &alive {
            let [start, end] = self.ends(corner);
            let along = -self.sides[self.corners[corner].side].0.perp();
            let shrinking = (velocities[corner] - velocities[self.corners[corner].next]).dot(along);
            if shrinking > MIN_SINE {
                wait = wait.min((end - start).dot(along).max(0.0) / shrinking);
            }
        }
        for &corner in alive.iter().filter(|&&corner| self.is_reflex(corner)).collect::<Vec<_>>() {
            for &side in &alive {
                match self.impact(corner, side, &velocities) {
                    Some(0.0) => {
                        self.split(corner, side);
                        return true;
                    }
                    Some(later) => wait = wait.min(later),
                    None => {}
                }
            }
        }
        let is_going_on = !alive.is_empty() && self.time < max_time;
        self.time = if wait < max_time - self.time { self.time + wait } else { max_time };
        alive.iter().for_each(|&corner| self.corners[corner].at += velocities[corner] * wait);
        is_going_on
    }

    fn rings(&self) -> Vec<Ring> {
        let mut is_seen = vec![false; self.corners.len()];
        let mut trace = |mut corner: usize| {
            let mut ring = Ring::new();
            while !std::mem::replace(&mut is_seen[corner], true) {
                ring.push(self.corners[corner].at);
                corner = self.corners[corner].next;
            }
            ring
        };
        self.alive().into_iter().map(&mut trace).filter(|ring| ring.len() > 2).collect()
    }
}

/// Moves a shape's sides in by up to a distance. `None` if it is too intricate, or its gables leave no roof that covers it.
pub fn skeleton(shape: &[Ring], is_gable: &[bool], max_distance_m: f64) -> Option<Skeleton> {
    let mut front = Wavefront { corners: Vec::new(), sides: Vec::new(), time: 0.0, faces: Vec::new() };
    for ring in shape {
        let first = front.corners.len();
        for (index, ends) in plane::edges(ring).enumerate() {
            let [previous, next] = [ring.len() - 1, 1].map(|step| first + (index + step) % ring.len());
            let foot = ends.map(|at| at.extend(0.0));
            front.corners.push(Corner { at: ends[0], side: first + index, previous, next, foot, is_alive: true });
            front.sides.push((-plane::outward(ends), if is_gable[first + index] { 0.0 } else { 1.0 }));
        }
    }
    let count = front.corners.len();
    if count > MAX_CORNERS {
        return None;
    }
    (0..12 * count).find(|_| !front.step(max_distance_m))?;
    front.alive().into_iter().for_each(|corner| front.emit(corner));

    let top = front.rings();
    let flat = |(_, corners): &(usize, [DVec3; 4])| plane::signed_area(&corners.map(DVec3::truncate)).abs();
    let covered_m2 = front.faces.iter().map(flat).sum::<f64>() + plane::area(std::slice::from_ref(&top)).abs();
    let area_m2 = plane::area(&[shape.to_vec()]);
    ((covered_m2 - area_m2).abs() <= area_m2 * AREA_TOLERANCE).then_some(Skeleton { faces: front.faces, top })
}

#[cfg(test)]
mod tests {
    use bakehouse_city::Random;
    use bakehouse_city::plane::Rect;

    use super::*;

    fn peak(skeleton: &Skeleton) -> f64 {
        skeleton.faces.iter().map(|(_, corners)| corners[2].z).fold(0.0, f64::max)
    }

    #[test]
    fn gables_turn_a_ridge() {
        let house = [Rect { min: DVec2::ZERO, max: DVec2::new(6.0, 10.0) }.ring()];
        assert_eq!(peak(&skeleton(&house, &[false; 4], 99.0).unwrap()), 3.0);
        assert_eq!(peak(&skeleton(&house, &[false, true, false, true], 99.0).unwrap()), 5.0);
        assert_eq!(plane::area(&[skeleton(&house, &[false; 4], 1.0).unwrap().top]), 32.0);
    }

    /// Boxes on a grid meet in many places at once, which is the hardest case. Some are turned, and so only nearly do.
    #[test]
    fn faces_cover_any_union_of_boxes() {
        for seed in 0..600 {
            let mut random = Random::new(seed, "", "");
            let mut point = || DVec2::new(random.index(7) as f64, random.index(7) as f64) * 3.0;
            let turn = plane::direction((seed % 2 * seed) as f64);
            let mut turned_box = || {
                let ring = Rect::around([point(), point()]).grown(1.0).ring();
                vec![ring.into_iter().map(|corner| turn.rotate(corner)).collect()]
            };
            let boxes: Vec<_> = (0..4).map(|_| turned_box()).collect();
            for shape in plane::straightened(&plane::union(&boxes), 0.01) {
                let roof = skeleton(&shape, &[false; MAX_CORNERS], 99.0);
                assert!(roof.is_some_and(|roof| roof.top.is_empty()), "seed {seed}: {shape:?}");
            }
        }
    }
}
