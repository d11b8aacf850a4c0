//! A convex hull of few corners.
//!
//! Rapier's own can come out with overlapping faces where many points share a plane, as they do on a crate. This one
//! decides on whole numbers, which are exact.

use bakehouse_geometry::Mesh;
use glam::{DVec3, Vec3};

/// Points are rounded to this many steps each side of the origin, so that a triple product fits an `f64`.
const STEPS: f64 = 32768.0;
/// A point that is fewer steps than this outside the hull is left outside.
const TOLERANCE: f64 = 12.0;
const MOST_CORNERS: usize = 256;

struct Face {
    corners: [usize; 3],
    normal: DVec3,
    /// The point farthest in front of it, and how many steps that is.
    farthest: (usize, f64),
}

/// The hull of points that lie about the origin, or `None` if they are flat.
pub fn wrap(points: &[Vec3]) -> Option<Mesh> {
    let reach = points.iter().map(|point| point.abs().max_element()).fold(f32::MIN_POSITIVE, f32::max);
    let scaled: Vec<DVec3> = points.iter().map(|point| point.as_dvec3() * (STEPS / f64::from(reach))).collect();
    let whole: Vec<DVec3> = scaled.iter().map(|point| point.round()).collect();
    // Of points that tie, the outermost is a true corner; one on an edge would leave slivers.
    let best = |score: &dyn Fn(DVec3) -> f64| {
        let scores =
            scaled.iter().map(|&point| score(point) + point.length_squared() * (TOLERANCE / 2.0 / STEPS / STEPS));
        scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
    };
    let face = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(|corner| whole[corner]);
        let normal = (b - a).cross(c - a);
        let unit = normal.normalize_or_zero();
        let point = best(&|point| unit.dot(point));
        Face { corners, normal, farthest: (point, unit.dot(whole[point] - a)) }
    };

    let a = best(&|_| 0.0);
    let b = best(&|point| point.distance(whole[a]));
    let along = (whole[b] - whole[a]).normalize_or_zero();
    let c = best(&|point| (point - whole[a]).cross(along).length());
    let (mut faces, mut corners) = (vec![face([a, b, c]), face([a, c, b])], vec![a, b, c]);
    while corners.len() < MOST_CORNERS {
        let (point, distance) = faces.iter().map(|face| face.farthest).max_by(|a, b| a.1.total_cmp(&b.1))?;
        if distance < TOLERANCE {
            break;
        }
        let sees = |face: &mut Face| face.normal.dot(whole[point] - whole[face.corners[0]]) > 0.0;
        let edges: Vec<_> =
            faces.extract_if(.., sees).flat_map(|Face { corners: [a, b, c], .. }| [(a, b), (b, c), (c, a)]).collect();
        faces.extend(
            edges.iter().filter(|&&(from, to)| !edges.contains(&(to, from))).map(|&(from, to)| face([from, to, point])),
        );
        corners.push(point);
    }
    corners.retain(|corner| faces.iter().any(|face| face.corners.contains(corner)));
    corners.sort();
    let number = |corner: usize| corners.partition_point(|&other| other < corner) as u32;
    (corners.len() > 3).then(|| Mesh {
        positions: corners.iter().map(|&corner| points[corner]).collect(),
        triangles: faces.iter().map(|face| face.corners.map(number)).collect(),
    })
}
