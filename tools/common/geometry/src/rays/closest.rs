//! The point of a mesh that is closest to another, found in the tree that rays use.

use glam::{Vec3, Vec3A, Vec4};

use super::Tracer;
use super::lanes::{InstructionSet, LaneArray, Lanes, Portable, Vec4Pair, take_lane};
use super::leaves::Leaf;
use super::tree::{Bvh, Child};

/// A point on a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClosestPoint {
    /// In metres from the point that was asked about.
    pub distance: f32,
    /// Its index in the mesh.
    pub triangle: u32,
    /// The weights of the triangle's three corners. They sum to one.
    pub barycentrics: Vec3,
}

/// A search under way. Its distances are squared.
struct Search<'a, Accept> {
    tree: &'a Bvh,
    point: Vec3A,
    accept: Accept,
    limit: f32,
    best: Option<(u32, Vec3)>,
}

impl Tracer {
    /// The closest point within `max_distance`.
    pub fn closest(&self, point: Vec3, max_distance: f32) -> Option<ClosestPoint> {
        self.closest_where(point, max_distance, |_| true)
    }

    /// The closest point within `max_distance` on a triangle for whose index `accept` returns true.
    pub fn closest_where(&self, point: Vec3, max_distance: f32, accept: impl Fn(u32) -> bool) -> Option<ClosestPoint> {
        let mut search =
            Search { tree: &self.tree, point: point.into(), accept, limit: max_distance * max_distance, best: None };
        search.visit(Child::ROOT);
        let (triangle, barycentrics) = search.best?;
        Some(ClosestPoint { distance: search.limit.sqrt(), triangle, barycentrics })
    }
}

impl<Accept: Fn(u32) -> bool> Search<'_, Accept> {
    fn visit(&mut self, child: Child) {
        let tree = self.tree;
        if child.is_leaf() {
            return self.visit_leaf(&tree.leaves[child.index()]);
        }
        let node = &tree.nodes[child.index()];
        let mut distances = self.distances_to_boxes(node.planes.each_ref().map(|planes| planes.each_ref().map(load)));
        while let Some(lane) = self.take_nearest(&mut distances) {
            self.visit(node.children[lane]);
        }
    }

    fn visit_leaf(&mut self, leaf: &Leaf) {
        let extent = |corners: &[LaneArray; 3]| {
            let [a, b, c] = corners.each_ref().map(load);
            [a.min(b).min(c), a.max(b).max(c)]
        };
        let mut distances = self.distances_to_boxes(leaf.corners.each_ref().map(extent));
        for (distance, coordinate) in distances.0.iter_mut().zip(leaf.corners[0][0].0) {
            *distance = if coordinate.is_nan() { f32::INFINITY } else { *distance };
        }
        while let Some(lane) = self.take_nearest(&mut distances) {
            if !(self.accept)(leaf.triangles[lane]) {
                continue;
            }
            let [xs, ys, zs] = &leaf.corners;
            let corner =
                |index: usize| Vec3A::new(xs[index].0[lane], ys[index].0[lane], zs[index].0[lane]) - self.point;
            let [a, b, c] = [corner(0), corner(1), corner(2)];
            let weights = closest_to_origin(a, b, c);
            let distance = (a * weights.x + b * weights.y + c * weights.z).length_squared();
            if distance < self.limit {
                self.limit = distance;
                self.best = Some((leaf.triangles[lane], weights));
            }
        }
    }

    /// The distance to each lane's box, given its lower and upper planes along each axis.
    #[inline(always)]
    fn distances_to_boxes(&self, [x, y, z]: [[Vec4Pair; 2]; 3]) -> LaneArray {
        let squared_gap = |[low, high]: [Vec4Pair; 2], coordinate: f32| {
            let coordinate = Portable.splat(coordinate);
            let gap = (low - coordinate).max(coordinate - high).max(Portable.splat(0.0));
            gap * gap
        };
        (squared_gap(x, self.point.x) + squared_gap(y, self.point.y) + squared_gap(z, self.point.z)).store()
    }

    /// The nearest lane that could hold a closer point, which is then struck from the list.
    #[inline(always)]
    fn take_nearest(&self, distances: &mut LaneArray) -> Option<usize> {
        let [low, high]: [Vec4; 2] = bytemuck::cast(distances.0);
        let nearest = low.min(high).min_element();
        (nearest < self.limit).then(|| {
            let lane = take_lane(&mut load(distances).le_mask(Portable.splat(nearest)));
            distances.0[lane] = f32::INFINITY;
            lane
        })
    }
}

#[inline(always)]
fn load(lanes: &LaneArray) -> Vec4Pair {
    Portable.load(lanes)
}

/// The barycentrics of a triangle's point that is closest to the origin: its foot on the plane, or else on an edge.
#[inline]
pub fn closest_to_origin(a: Vec3A, b: Vec3A, c: Vec3A) -> Vec3 {
    let normal = (b - a).cross(c - a);
    let areas = Vec3::new(b.cross(c - b).dot(normal), c.cross(a - c).dot(normal), a.cross(b - a).dot(normal));
    if areas.min_element() > 0.0 {
        return areas / areas.element_sum();
    }
    let on_edge = |from: Vec3A, to: Vec3A| {
        let edge = to - from;
        let fraction = (-from.dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        ((from + edge * fraction).length_squared(), fraction)
    };
    let (to_ab, along_ab) = on_edge(a, b);
    let (to_bc, along_bc) = on_edge(b, c);
    let (to_ca, along_ca) = on_edge(c, a);
    if to_ab <= to_bc && to_ab <= to_ca {
        Vec3::new(1.0 - along_ab, along_ab, 0.0)
    } else if to_bc <= to_ca {
        Vec3::new(0.0, 1.0 - along_bc, along_bc)
    } else {
        Vec3::new(along_ca, 0.0, 1.0 - along_ca)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mesh;

    #[test]
    fn the_distance_to_the_nearest_of_many_boxes_is_found() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut random_point = || Vec3::from_array([(); 3].map(|()| random.f32() * 20.0));
        let corners: Vec<Vec3> = (0..40).map(|_| random_point()).collect();
        let mut mesh = Mesh::default();
        for &corner in &corners {
            mesh.append(&Mesh::cuboid(corner, corner + 1.0));
        }
        let tracer = Tracer::new(&mesh);
        for point in (0..300).map(|_| random_point()) {
            let distances = corners.iter().map(|&corner| point.distance(point.clamp(corner, corner + 1.0)));
            let expected = distances.fold(f32::MAX, f32::min);
            let found = tracer.closest(point, f32::INFINITY).unwrap();
            let [a, b, c] = mesh.corners(found.triangle as usize);
            let position = glam::Mat3::from_cols(a, b, c) * found.barycentrics;
            assert!((position.distance(point) - found.distance).abs() < 1e-4);
            assert!(expected == 0.0 || (found.distance - expected).abs() < 1e-4, "{found:?} is not {expected}");
        }
    }

    #[test]
    fn triangles_that_are_too_far_or_refused_are_not_found() {
        let tracer = Tracer::new(&Mesh::cuboid(Vec3::ZERO, Vec3::ONE));
        let point = Vec3::new(3.0, 0.5, 0.5);
        assert_eq!(tracer.closest(point, 1.9), None);
        let far_side = tracer.closest_where(point, 9.0, |triangle| (2..4).contains(&triangle));
        assert_eq!(far_side.unwrap().distance, 3.0);
        assert_eq!(Tracer::new(&Mesh::default()).closest(point, f32::INFINITY), None);
    }
}
