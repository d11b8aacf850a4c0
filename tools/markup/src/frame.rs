//! Measures the level from an edge or a wall. Clearance is found by cutting triangles to boxes, so nothing is too thin to
//! be in the way.

use std::ops::ControlFlow;

use bakehouse_geometry::Bounds;
use bakehouse_geometry::clip::{Clipped, keep_between};
use bakehouse_geometry::rays::{Hit, Ray, Tracer};
use glam::{Mat3, Vec3};

/// A box is looked up in pieces of this length, since the tree's boxes run along the world's axes.
pub const PIECE_M: f32 = 2.0;
/// What is in the way blocks this much more on each side.
const BLOCKED_MARGIN_M: f32 = 0.035;

/// Local X runs along, Y up, and Z out, which is to the right of X as seen from above. The axes may be sheared, to follow
/// a slope, but a metre along X or Z is a metre on the map.
#[derive(Clone, Copy)]
pub struct Frame {
    origin: Vec3,
    axes: Mat3,
    inverse: Mat3,
}

/// A box of a frame, from its ranges along each axis.
pub fn zone(along: [f32; 2], up: [f32; 2], out: [f32; 2]) -> Bounds {
    Bounds { min: Vec3::new(along[0], up[0], out[0]), max: Vec3::new(along[1], up[1], out[1]) }
}

impl Frame {
    fn new(origin: Vec3, axes: Mat3) -> Self {
        Self { origin, axes, inverse: axes.inverse() }
    }

    /// Along an edge, with its length on the map.
    pub fn along([from, to]: [Vec3; 2]) -> (Self, f32) {
        let (level, length_m) = (to - from).with_y(0.0).normalize_and_length();
        (Self::new(from, Mat3::from_cols((to - from) / length_m, Vec3::Y, level.cross(Vec3::Y))), length_m)
    }

    /// On a wall with this normal, which may lean.
    pub fn on_wall(origin: Vec3, normal: Vec3) -> Self {
        let (out, level_part) = normal.with_y(0.0).normalize_and_length();
        Self::new(origin, Mat3::from_cols(Vec3::Y.cross(out), Vec3::Y - out * normal.y / level_part, out))
    }

    /// With Z in the plane of a top that has this normal.
    pub fn on_top(self, normal: Vec3) -> Self {
        let out = self.axes.z_axis;
        Self::new(self.origin, Mat3 { z_axis: out - Vec3::Y * normal.dot(out) / normal.y, ..self.axes })
    }

    /// With Y straight up.
    pub fn upright(self) -> Self {
        Self::new(self.origin, Mat3 { y_axis: Vec3::Y, ..self.axes })
    }

    pub fn out(&self) -> Vec3 {
        self.axes.z_axis
    }

    #[inline]
    pub fn point(&self, along: f32, up: f32, out: f32) -> Vec3 {
        self.to_scene(Vec3::new(along, up, out))
    }

    #[inline]
    pub fn to_scene(self, local: Vec3) -> Vec3 {
        self.origin + self.axes * local
    }

    #[inline]
    pub fn to_local(self, point: Vec3) -> Vec3 {
        self.inverse * (point - self.origin)
    }

    /// The first hit from a local point along a local axis.
    #[inline]
    pub fn cast(&self, tracer: &Tracer, from: Vec3, direction: Vec3, far: f32) -> Option<Hit> {
        tracer.nearest(&Ray::new(self.to_scene(from), self.axes * direction).within(far))
    }

    /// Visits each triangle that has a part in a box, with the local bounds of that part, until `visit` breaks. A long
    /// triangle is visited in pieces.
    pub fn for_each_part(&self, tracer: &Tracer, zone: Bounds, mut visit: impl FnMut(u32, Bounds) -> ControlFlow<()>) {
        let count = (zone.size().x / PIECE_M).ceil().max(1.0);
        let _ = (0..count as u32).try_for_each(|piece| {
            let [start, end] = [piece, piece + 1].map(|at| zone.min.x + zone.size().x * at as f32 / count);
            let piece = Bounds { min: zone.min.with_x(start), max: zone.max.with_x(end) };
            tracer.try_overlapping(
                Bounds::around(piece.corners().map(|corner| self.to_scene(corner))),
                |triangle, corners| {
                    let corners = corners.map(|corner| self.to_local(corner));
                    if !Bounds::around(corners).overlaps(piece) {
                        return ControlFlow::Continue(());
                    }
                    let mut part = Clipped::from_iter(corners);
                    (0..3).for_each(|axis| {
                        keep_between(&mut part, [piece.min[axis], piece.max[axis]], |corner| corner[axis])
                    });
                    if part.is_empty() { ControlFlow::Continue(()) } else { visit(triangle, Bounds::around(part)) }
                },
            )
        });
    }

    pub fn is_clear(&self, tracer: &Tracer, zone: Bounds) -> bool {
        let mut is_clear = true;
        self.for_each_part(tracer, zone, |_, _| {
            is_clear = false;
            ControlFlow::Break(())
        });
        is_clear
    }

    /// Takes from some stretches those where anything is in a cross-section.
    pub fn keep_clear(&self, tracer: &Tracer, stretches: &mut Stretches, up: [f32; 2], out: [f32; 2]) {
        let Some(along) = stretches.extent() else { return };
        self.for_each_part(tracer, zone(along, up, out), |_, part| {
            stretches.remove([part.min.x - BLOCKED_MARGIN_M, part.max.x + BLOCKED_MARGIN_M]);
            if stretches.0.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
}

/// Ranges along a line, in order, that do not overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretches(pub Vec<[f32; 2]>);

impl Stretches {
    pub fn extent(&self) -> Option<[f32; 2]> {
        Some([self.0.first()?[0], self.0.last()?[1]])
    }

    pub fn remove(&mut self, [from, to]: [f32; 2]) {
        let first = self.0.partition_point(|stretch| stretch[1] <= from);
        let end = self.0.partition_point(|stretch| stretch[0] < to);
        if first < end {
            let kept = [[self.0[first][0], from], [to, self.0[end - 1][1]]];
            self.0.splice(first..end, kept.into_iter().filter(|[start, end]| start < end));
        }
    }
}

#[cfg(test)]
mod tests {
    use bakehouse_geometry::Mesh;

    use super::*;

    #[test]
    fn a_wire_beside_a_sloping_edge_blocks_only_where_it_is() {
        let tracer = Tracer::new(&Mesh::cuboid(Vec3::new(3.0, 1.0, 0.2), Vec3::new(3.001, 1.001, 0.3)));
        let (frame, length_m) = Frame::along([Vec3::ZERO, Vec3::new(6.0, 2.0, 0.0)]);
        let clear = |out: [f32; 2]| {
            let mut stretches = Stretches(vec![[0.0, length_m]]);
            frame.keep_clear(&tracer, &mut stretches, [-0.1, 0.1], out);
            stretches.0.as_flattened().iter().map(|along| (along * 100.0).round()).collect::<Vec<_>>()
        };
        assert_eq!(clear([0.1, 0.5]), [0.0, 297.0, 304.0, 600.0]);
        assert_eq!(clear([-0.5, 0.1]), [0.0, 600.0]);
    }
}
