//! A convex hull with a limited number of vertices, built farthest point first as in Quickhull (Barber, Dobkin and
//! Huhdanpaa, 1996).
//!
//! Rapier's own can come out with overlapping faces where many points share a plane, as they do on a crate. This one
//! tests visibility on points that are rounded to integers, which is exact.

use bakehouse_geometry::Mesh;
use glam::{DVec3, Vec3};

/// Points are rounded to this many steps each side of the origin, so that a triple product fits an `f64`.
const STEPS: f64 = 32768.0;
/// A point that is fewer steps than this outside the hull is left outside, so that rounding makes no slivers.
const TOLERANCE_STEPS: f64 = 12.0;
/// A score's bonus for each squared step from the origin. It is of the order of the tolerance for the outermost points,
/// so that of points that tie a true corner wins; one on an edge would leave slivers.
const OUTWARD_BIAS: f64 = TOLERANCE_STEPS / 2.0 / STEPS / STEPS;
/// More would slow collisions. A ball with this many keeps over 96% of its volume.
const MAX_VERTICES: usize = 256;

/// The input, measured in steps.
struct QuantizedPoints {
    unrounded: Vec<DVec3>,
    rounded: Vec<DVec3>,
}

struct Face {
    /// Indices of points, anticlockwise seen from outside.
    corners: [usize; 3],
    /// Exact, and so not of unit length.
    normal: DVec3,
    /// The point that is farthest in front of it.
    farthest_point: usize,
    /// How far that is, in steps.
    farthest_distance: f64,
}

/// The hull of points that lie about the origin, or `None` if they are flat.
pub fn build_convex_hull(points: &[Vec3]) -> Option<Mesh> {
    let quantized = QuantizedPoints::new(points);
    let [a, b, c] = quantized.find_initial_triangle();
    let mut faces = vec![quantized.make_face([a, b, c]), quantized.make_face([a, c, b])];
    let mut vertices = vec![a, b, c];
    while vertices.len() < MAX_VERTICES {
        let face = faces.iter().max_by(|a, b| a.farthest_distance.total_cmp(&b.farthest_distance))?;
        if face.farthest_distance < TOLERANCE_STEPS {
            break;
        }
        let point = face.farthest_point;
        quantized.add_vertex(&mut faces, point);
        vertices.push(point);
    }

    // A later vertex may have enclosed an earlier one.
    vertices.retain(|vertex| faces.iter().any(|face| face.corners.contains(vertex)));
    vertices.sort();
    let remap = |point: usize| vertices.partition_point(|&vertex| vertex < point) as u32;
    (vertices.len() > 3).then(|| Mesh {
        positions: vertices.iter().map(|&vertex| points[vertex]).collect(),
        triangles: faces.iter().map(|face| face.corners.map(remap)).collect(),
    })
}

impl QuantizedPoints {
    fn new(points: &[Vec3]) -> Self {
        let extent = points.iter().map(|point| point.abs().max_element()).fold(f32::MIN_POSITIVE, f32::max);
        let unrounded: Vec<DVec3> = points.iter().map(|point| point.as_dvec3() * (STEPS / f64::from(extent))).collect();
        Self { rounded: unrounded.iter().map(|point| point.round()).collect(), unrounded }
    }

    /// The point with the highest score.
    fn find_extreme(&self, score: impl Fn(DVec3) -> f64) -> usize {
        let scores = self.unrounded.iter().map(|&point| score(point) + point.length_squared() * OUTWARD_BIAS);
        scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
    }

    /// The outermost point, the one farthest from it, and the one farthest from the line through those two.
    fn find_initial_triangle(&self) -> [usize; 3] {
        let a = self.find_extreme(|_| 0.0);
        let start = self.rounded[a];
        let b = self.find_extreme(|point| point.distance(start));
        let direction = (self.rounded[b] - start).normalize_or_zero();
        let c = self.find_extreme(|point| (point - start).cross(direction).length());
        [a, b, c]
    }

    fn make_face(&self, corners: [usize; 3]) -> Face {
        let [a, b, c] = corners.map(|corner| self.rounded[corner]);
        let normal = (b - a).cross(c - a);
        let unit_normal = normal.normalize_or_zero();
        let farthest_point = self.find_extreme(|point| unit_normal.dot(point));
        Face { corners, normal, farthest_point, farthest_distance: unit_normal.dot(self.rounded[farthest_point] - a) }
    }

    /// Replaces the faces that are visible from a point with a fan from their horizon to it.
    fn add_vertex(&self, faces: &mut Vec<Face>, point: usize) {
        let is_visible = |face: &mut Face| face.normal.dot(self.rounded[point] - self.rounded[face.corners[0]]) > 0.0;
        let visible_faces = faces.extract_if(.., is_visible);
        let edges: Vec<_> =
            visible_faces.flat_map(|Face { corners: [a, b, c], .. }| [(a, b), (b, c), (c, a)]).collect();
        let horizon = edges.iter().filter(|&&(from, to)| !edges.contains(&(to, from)));
        faces.extend(horizon.map(|&(from, to)| self.make_face([from, to, point])));
    }
}
