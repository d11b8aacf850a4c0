//! The point of a mesh that is closest to another, found in the tree that rays use.

use glam::{Vec3, Vec3A};

use super::Tracer;
use super::lanes::WIDTH;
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
    point: Vec3,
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
        let mut search = Search { tree: &self.tree, point, accept, limit: max_distance * max_distance, best: None };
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
        let mut distances = self.distances_to_boxes(|axis, lane| node.planes[axis].map(|plane| plane.0[lane]));
        while let Some(lane) = self.take_nearest(&mut distances) {
            self.visit(node.children[lane]);
        }
    }

    fn visit_leaf(&mut self, leaf: &Leaf) {
        let mut distances = self.distances_to_boxes(|axis, lane| {
            let [a, b, c] = leaf.corners[axis].map(|corner| corner.0[lane]);
            [min(a, min(b, c)), max(a, max(b, c))]
        });
        while let Some(lane) = self.take_nearest(&mut distances) {
            if leaf.corners[0][0].0[lane].is_nan() || !(self.accept)(leaf.triangles[lane]) {
                continue;
            }
            let corner = |corner: usize| Vec3A::from([0, 1, 2].map(|axis| leaf.corners[axis][corner].0[lane]));
            let [a, b, c] = [0, 1, 2].map(|index| corner(index) - Vec3A::from(self.point));
            let weights = closest_to_origin(a, b, c);
            let distance = (a * weights.x + b * weights.y + c * weights.z).length_squared();
            if distance < self.limit {
                self.limit = distance;
                self.best = Some((leaf.triangles[lane], weights));
            }
        }
    }

    /// The distance to each lane's box, whose two ends along an axis `extent` gives.
    #[inline]
    fn distances_to_boxes(&self, extent: impl Fn(usize, usize) -> [f32; 2]) -> [f32; WIDTH] {
        let mut distances = [0.0; WIDTH];
        for axis in 0..3 {
            for (lane, distance) in distances.iter_mut().enumerate() {
                let [low, high] = extent(axis, lane);
                let gap = max(0.0, max(low - self.point[axis], self.point[axis] - high));
                *distance += gap * gap;
            }
        }
        distances
    }

    /// The nearest lane that could hold a closer point, which is then struck from the list.
    #[inline]
    fn take_nearest(&self, distances: &mut [f32; WIDTH]) -> Option<usize> {
        let mut nearest = None;
        let mut limit = self.limit;
        for (lane, &distance) in distances.iter().enumerate() {
            if distance < limit {
                limit = distance;
                nearest = Some(lane);
            }
        }
        distances[nearest?] = f32::INFINITY;
        nearest
    }
}

/// One instruction, where `f32::min` takes several to handle NaN.
#[inline]
fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The barycentrics of a triangle's point that is closest to the origin: its foot on the plane, or else on an edge.
fn closest_to_origin(a: Vec3A, b: Vec3A, c: Vec3A) -> Vec3 {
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
