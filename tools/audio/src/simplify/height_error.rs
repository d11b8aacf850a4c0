//! The exact largest difference in height between a triangle and the ground under it.

use glam::{DVec2, DVec3};

use super::Reference;
use crate::adjacency::NONE;

/// A triangle is widened by about this much, so that ground which only touches it counts, and the walk over the ground
/// can get round a corner.
const MARGIN_M: f64 = 1e-7;

/// A triangle in a facing's local space, as its three edge functions and the plane of its heights.
pub struct HeightTriangle {
    /// The edge functions are `x * edge_x + y * edge_y + edge_offset`, and are positive inside.
    edge_x: DVec3,
    edge_y: DVec3,
    edge_offset: DVec3,
    gradient: DVec2,
    height_at_origin: f64,
}

impl HeightTriangle {
    #[inline]
    pub fn new([a, b, c]: [DVec3; 3], normal: DVec3) -> Self {
        let x = DVec3::new(a.x, b.x, c.x);
        let y = DVec3::new(a.y, b.y, c.y);
        let edge_x = y - DVec3::new(b.y, c.y, a.y);
        let edge_y = DVec3::new(b.x, c.x, a.x) - x;
        let edge_offset = (edge_x.abs() + edge_y.abs()) * MARGIN_M - x * edge_x - y * edge_y;
        let gradient = normal.truncate() / -normal.z;
        Self { edge_x, edge_y, edge_offset, gradient, height_at_origin: a.z - gradient.dot(a.truncate()) }
    }

    #[inline(always)]
    pub fn locate(&self, point: DVec3) -> LocatedPoint {
        let edge_values = self.edge_x * point.x + self.edge_y * point.y + self.edge_offset;
        let height_m = point.z - self.height_at_origin - self.gradient.dot(point.truncate());
        LocatedPoint { edge_values, outcode: edge_values.is_negative_bitmask(), height_m }
    }
}

/// A point, relative to a [`HeightTriangle`].
pub struct LocatedPoint {
    /// The value of each edge function.
    edge_values: DVec3,
    /// A bit for each edge that the point is outside of.
    outcode: u32,
    /// Above the triangle's plane.
    height_m: f64,
}

impl LocatedPoint {
    /// The point's vertical distance from the triangle, if it is over or under it.
    #[inline(always)]
    pub fn error_m(&self) -> Option<f64> {
        (self.outcode == 0).then(|| self.height_m.abs())
    }
}

/// Clips a segment to the triangle in plan, and gives the largest vertical distance of what is left, if anything is.
#[inline(always)]
pub fn segment_error_m(from: &LocatedPoint, to: &LocatedPoint) -> Option<f64> {
    if from.outcode & to.outcode != 0 {
        return None;
    }
    if from.outcode | to.outcode == 0 {
        return Some(fast_max(from.height_m.abs(), to.height_m.abs()));
    }

    let crossings = (from.edge_values / (from.edge_values - to.edge_values)).to_array();
    let mut enter = 0.0;
    let mut leave = 1.0;
    for (edge, crossing) in crossings.into_iter().enumerate() {
        enter = if from.outcode >> edge & 1 == 1 { fast_max(enter, crossing) } else { enter };
        leave = if to.outcode >> edge & 1 == 1 && crossing < leave { crossing } else { leave };
    }
    let error_at = |fraction: f64| (from.height_m + (to.height_m - from.height_m) * fraction).abs();
    (enter <= leave).then(|| fast_max(error_at(enter), error_at(leave)))
}

/// One instruction, where `f64::max` takes several to handle NaN.
#[inline(always)]
pub fn fast_max(one: f64, other: f64) -> f64 {
    if other > one { other } else { one }
}

/// The bound that a face keeps of its error. Over weighted ground there is none, so every change there is measured.
pub fn error_bound_m(error_m: f64, max_weight: u8) -> f64 {
    if max_weight > 1 { f64::INFINITY } else { error_m }
}

/// One thread's state for flood fills over the ground's triangles.
pub struct GroundWalker<'a> {
    reference: Reference<'a>,
    /// For each of the ground's triangles: `generation` once it is on the stack, and one more once it has been visited.
    stamps: Vec<u32>,
    /// Rises by two for each walk, so that the stamps need no clearing.
    generation: u32,
    stack: Vec<u32>,
}

impl<'a> GroundWalker<'a> {
    pub fn new(reference: Reference<'a>) -> Self {
        Self { reference, stamps: vec![0; reference.ground.triangles.len()], generation: 0, stack: Vec::new() }
    }

    /// The bound of the triangle's error, unless its weighted error is over `max_error_m`. The triangle is relative to `centre`, and
    /// `start` is the ground's triangle under one of its corners.
    ///
    /// Both surfaces are flat between their edges, so the extremes are at the ends of the ground's edges, once those
    /// are clipped to the triangle. Walking from edge to edge keeps to one layer where the ground has several.
    pub fn measure_error(
        &mut self,
        triangle: &HeightTriangle,
        start: u32,
        centre: DVec3,
        max_error_m: f64,
    ) -> Option<f64> {
        let Reference { ground, weights } = self.reference;
        let facing = ground.triangles[start as usize].facing;
        let locate = |corner: u32| triangle.locate(facing.to_local(ground.points[corner as usize] - centre));
        self.generation += 2;
        self.stack.clear();
        self.stack.push(start);

        let mut error_m = 0.0;
        let mut max_weight = 1;
        while let Some(current) = self.stack.pop() {
            self.stamps[current as usize] = self.generation + 1;
            let [a, b, c] = ground.triangles[current as usize].corners;
            let corners = [locate(a), locate(b), locate(c)];
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                let twin = ground.twins[current as usize * 3 + from];
                let neighbour = (twin != NONE).then_some(twin as usize / 3);
                // A neighbour that has been visited has measured this edge already.
                if neighbour.is_some_and(|neighbour| self.stamps[neighbour] > self.generation) {
                    continue;
                }
                let Some(edge_error_m) = segment_error_m(&corners[from], &corners[to]) else { continue };
                let weight = weights.of(current as usize).max(neighbour.map_or(1, |neighbour| weights.of(neighbour)));
                error_m = fast_max(error_m, edge_error_m * f64::from(weight));
                max_weight = max_weight.max(weight);

                if let Some(neighbour) = neighbour
                    && self.stamps[neighbour] < self.generation
                    && ground.triangles[neighbour].facing == facing
                {
                    self.stamps[neighbour] = self.generation;
                    self.stack.push(neighbour as u32);
                }
            }
            if error_m > max_error_m {
                return None;
            }
        }
        Some(error_bound_m(error_m, max_weight))
    }
}
