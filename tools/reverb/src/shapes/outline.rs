//! Convex outlines, whose corners run from X toward Z.

use glam::DVec2;

/// A side shorter than this, between two that meet at about a right angle, is a corner that the columns missed.
const MAX_CHAMFER_M: f64 = 0.6;
const MIN_CORNER_SINE: f64 = 0.8;

pub fn sides(outline: &[DVec2]) -> impl Iterator<Item = [DVec2; 2]> {
    (0..outline.len()).map(|index| [outline[index], outline[(index + 1) % outline.len()]])
}

/// How far a point is inside the nearest side. It is negative outside.
pub fn depth_inside(outline: &[DVec2], point: DVec2) -> f64 {
    sides(outline).map(|[from, to]| (to - from).normalize_or_zero().perp_dot(point - from)).fold(f64::MAX, f64::min)
}

/// The direction of the side along which the outline's box is smallest.
pub fn main_axis(outline: &[DVec2]) -> DVec2 {
    let extent = |axis: DVec2| {
        let along = outline.iter().map(|corner| corner.dot(axis));
        along.clone().fold(f64::MIN, f64::max) - along.fold(f64::MAX, f64::min)
    };
    let axes = sides(outline).map(|[from, to]| (to - from).normalize_or(DVec2::X));
    axes.map(|axis| (extent(axis) * extent(axis.perp()), axis))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(DVec2::X, |(_, axis)| axis)
}

/// Without the corners that stand out less than the tolerance, and with chamfered corners made whole.
pub fn simplified(mut outline: Vec<DVec2>, tolerance_m: f64) -> Vec<DVec2> {
    let corner = |outline: &[DVec2], index: usize| outline[index % outline.len()];
    while outline.len() > 4 {
        let bulge_m = |index: usize| {
            let [before, own, after] = [0, 1, 2].map(|step| corner(&outline, index + step));
            (own - before).perp_dot((after - before).normalize_or_zero())
        };
        let flattest = (0..outline.len()).map(|index| (bulge_m(index), index)).min_by(|a, b| a.0.total_cmp(&b.0));
        let whole_corner = |index: usize| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|step| corner(&outline, index + step));
            let [incoming, outgoing] = [b - a, d - c].map(DVec2::normalize_or_zero);
            let sine = incoming.perp_dot(outgoing);
            let is_chamfer =
                b.distance(c) < MAX_CHAMFER_M.min(a.distance(b)).min(c.distance(d)) && sine > MIN_CORNER_SINE;
            is_chamfer.then(|| (index, b + incoming * (c - b).perp_dot(outgoing) / sine))
        };
        let count = outline.len();
        if let Some((index, point)) = (0..count).find_map(whole_corner) {
            outline[(index + 2) % count] = point;
            outline.remove((index + 1) % count);
        } else if let Some((_, index)) = flattest.filter(|&(bulge_m, _)| bulge_m < tolerance_m) {
            outline.remove((index + 1) % count);
        } else {
            break;
        }
    }
    outline
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chamfered_and_slightly_bent_box_becomes_the_box() {
        let outline = [[0.3, 0.0], [2.0, -0.01], [4.0, 0.0], [4.0, 3.0], [0.0, 3.0], [0.0, 0.3]].map(DVec2::from);
        let simple = simplified(outline.to_vec(), 0.03);
        assert_eq!(simple.len(), 4);
        assert!(simple.iter().any(|corner| corner.length() < 0.01), "{simple:?}");
        assert!((depth_inside(&simple, DVec2::new(3.0, 1.5)) - 1.0).abs() < 1e-9);
        assert!(depth_inside(&simple, DVec2::new(5.0, 1.5)) < 0.0);
    }
}
