//! Measures and reshapes outlines.

use glam::DVec2;

use super::{Ring, Shape, ShapeIndex, Triangulation};

/// The point at which a ring's area balances.
pub fn centroid(ring: &[DVec2]) -> DVec2 {
    let triangles = super::edges(ring).map(|ends| ends.map(|end| end - ring[0]));
    let moment: DVec2 = triangles.map(|[a, b]| (a + b) * a.perp_dot(b)).sum();
    let offset = moment / (6.0 * super::signed_area(ring));
    if offset.is_finite() { ring[0] + offset } else { ring[0] }
}

/// The turn at each vertex, in radians. It is positive at a shape's outer corners.
pub fn turns(ring: &[DVec2]) -> Vec<f64> {
    let count = ring.len();
    let at = |index: usize| {
        super::turn(ring[index] - ring[(index + count - 1) % count], ring[(index + 1) % count] - ring[index])
    };
    (0..count).map(at).collect()
}

/// How the corner of two lines moves when each moves so far along its normal; `None` if they are parallel.
pub fn velocity(normals: [DVec2; 2], speeds: [f64; 2], min_sine: f64) -> Option<DVec2> {
    let sine = normals[0].perp_dot(normals[1]);
    (sine.abs() > min_sine).then(|| (normals[0].perp() * speeds[1] - normals[1].perp() * speeds[0]) / sine)
}

/// A ring each of whose sides has moved into the shape by its own distance. It keeps its vertices, so it may cross
/// itself where a side is shorter than the distances.
pub fn shifted(ring: &[DVec2], inward_m: impl Fn(usize) -> f64) -> Ring {
    /// Sides that turn by less would slide their corner far along.
    const MIN_SINE: f64 = 0.35;
    let count = ring.len();
    let at = |index: usize| {
        let sides = [(index + count - 1) % count, index];
        let normals = sides.map(|side| -super::outward([ring[side], ring[(side + 1) % count]]));
        let distances_m = sides.map(&inward_m);
        let straight_on = (normals[0] + normals[1]).normalize_or_zero() * distances_m[0].max(distances_m[1]);
        ring[index] + velocity(normals, distances_m, MIN_SINE).unwrap_or(straight_on)
    };
    (0..count).map(at).collect()
}

/// Shapes with fewer vertices, within a tolerance. Each ring starts at a true corner, and one that collapses is left out.
pub fn straightened(shapes: &[Shape], tolerance_m: f64) -> Vec<Shape> {
    let straighten = |ring: &Ring| {
        let middle = centroid(ring);
        let distance = |index: &usize| ring[*index].distance_squared(middle);
        let furthest = (0..ring.len()).max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let mut simple = super::simplified_ring(&[&ring[furthest..], &ring[..furthest]].concat(), tolerance_m);
        // A corner that rounding has doubled would count as a side, with two corners of any angle.
        let is_doubled = |a: DVec2, b: DVec2| a.distance(b) < 2.0 * tolerance_m;
        simple.dedup_by(|a, b| is_doubled(*a, *b));
        let first = *simple.first()?;
        simple.pop_if(|last| is_doubled(*last, first));
        (simple.len() > 2).then_some(simple)
    };
    let straighten_shape = |shape: &Shape| {
        Some([straighten(shape.first()?)?].into_iter().chain(shape[1..].iter().filter_map(straighten)).collect())
    };
    shapes.iter().filter_map(straighten_shape).collect()
}

/// Shapes without their parts that are narrower than a width, and with very sharp corners cut off.
pub fn opened(shapes: &[Shape], width_m: f64) -> Vec<Shape> {
    /// Offsets are rounded to the grid, and would otherwise nick each side.
    const SLACK_M: f64 = 0.004;
    let regrown = super::offset(&super::offset(shapes, -width_m / 2.0), width_m / 2.0 + SLACK_M);
    straightened(&super::intersection(shapes, &regrown), SLACK_M)
}

/// The distance along a ray to the first of some segments, and that segment's number.
pub fn reach(segments: impl Iterator<Item = [DVec2; 2]>, from: DVec2, direction: DVec2) -> Option<(f64, usize)> {
    let hit = |(number, [a, b]): (usize, [DVec2; 2])| {
        let denominator = direction.perp_dot(b - a);
        let distance_m = (a - from).perp_dot(b - a) / denominator;
        let share = (a - from).perp_dot(direction) / denominator;
        (distance_m > 0.0 && (0.0..=1.0).contains(&share)).then_some((distance_m, number))
    };
    segments.enumerate().filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0))
}

/// Anticlockwise triangles that cover shapes whose sides do not cross.
pub fn triangles(shapes: &[Shape]) -> Vec<[DVec2; 3]> {
    let mesh = Triangulation::new(&super::constrained(&super::shape_edges(shapes).collect::<Vec<_>>()));
    let index = ShapeIndex::new([shapes]);
    let is_inside: Vec<bool> = mesh.insides.iter().map(|&inside| index.contains(inside)).collect();
    let inside = (0..mesh.triangles.len()).filter(|&triangle| is_inside[mesh.cells[triangle] as usize]);
    inside.map(|triangle| mesh.corners(triangle)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plane::{Rect, area};

    #[test]
    fn each_side_moves_by_its_own_distance() {
        let square = Rect { min: DVec2::ZERO, max: DVec2::splat(10.0) }.ring();
        let moved = shifted(&square, |side| [1.0, 0.0, -2.0, 3.0][side]);
        assert_eq!(moved, Rect { min: DVec2::new(3.0, 1.0), max: DVec2::new(10.0, 12.0) }.ring());
    }

    #[test]
    fn opening_takes_a_spike_and_leaves_the_rest() {
        let spiked = [[0.0, 0.0], [9.0, 0.0], [9.0, 0.2], [4.0, 0.2], [4.0, 4.0], [0.0, 4.0]].map(DVec2::from);
        let opened = opened(&[vec![spiked.to_vec()]], 1.0);
        assert!(opened[0][0].len() == 4 && (area(&opened) - 16.0).abs() < 0.02, "{opened:?}");
    }
}
