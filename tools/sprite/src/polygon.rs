//! Convex polygons.

use glam::DVec2;

/// Three points that span no more than this doubled area, in cells, are collinear but for rounding. A texel of the
/// largest image has thousands of times more.
const COLLINEAR_EPSILON: f64 = 1e-13;

/// Corners in the order that turns from +x to +y. The hull of no points has none.
#[derive(Clone, Debug, Default)]
pub struct Polygon {
    pub corners: Vec<DVec2>,
}

impl Polygon {
    /// The convex hull, by Andrew's monotone chain.
    pub fn convex_hull(mut points: Vec<DVec2>) -> Self {
        points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        Self { corners: [half_hull(points.iter()), half_hull(points.iter().rev())].concat() }
    }

    /// The convex hull of several polygons.
    pub fn hull_of_all(polygons: &[Self]) -> Self {
        Self::convex_hull(polygons.iter().flat_map(|polygon| polygon.corners.iter().copied()).collect())
    }

    pub fn edges(&self) -> impl Iterator<Item = (DVec2, DVec2)> {
        self.corners.iter().copied().zip(self.corners.iter().copied().cycle().skip(1))
    }

    pub fn area(&self) -> f64 {
        self.edges().fold(0.0, |sum, (from, to)| sum + from.perp_dot(to)) / 2.0
    }

    pub fn contains(&self, point: DVec2) -> bool {
        !self.corners.is_empty() && self.edges().all(|(from, to)| (to - from).perp_dot(point - from) >= 0.0)
    }

    /// The area of its axis-aligned bounding box.
    pub fn bounds_area(&self) -> f64 {
        let extreme = |pick: fn(DVec2, DVec2) -> DVec2| self.corners.iter().copied().reduce(pick).unwrap_or_default();
        (extreme(DVec2::max) - extreme(DVec2::min)).element_product()
    }
}

/// One side of the hull of sorted points, without its last corner.
fn half_hull<'a>(points: impl Iterator<Item = &'a DVec2>) -> Vec<DVec2> {
    let mut kept: Vec<DVec2> = Vec::new();
    for &point in points {
        while matches!(kept[..], [.., before, last] if (last - before).perp_dot(point - last) <= COLLINEAR_EPSILON) {
            kept.pop();
        }
        kept.push(point);
    }
    kept.pop();
    kept
}
