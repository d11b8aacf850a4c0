//! Polygons on the map. Whatever cuts or joins them works on one grid of millimetres, so that results fit exactly.

mod boolean;
mod convex;
mod index;
mod outline;
mod snap;
mod triangulation;

use std::f64::consts::TAU;

pub use bakehouse_geometry::{convex_hull, essential};
use glam::{DVec2, I64Vec2};

pub use bakehouse_geometry::{bezier, steps};

pub use self::boolean::{difference, intersection, offset, offset_rounded, stroke, union};
pub use self::convex::gap;
pub use self::index::{BoxIndex, ShapeIndex};
pub use self::outline::{centroid, opened, reach, shifted, straightened, triangles, turns, velocity};
pub use self::snap::snap_round;
pub use self::triangulation::{Cdt, NO_NEIGHBOUR, Triangulation, constrained, trace_rings};

/// A closed line, whose first point is not repeated.
pub type Ring = Vec<DVec2>;
/// An anticlockwise outline, then clockwise holes.
pub type Shape = Vec<Ring>;

/// Steps of the grid in a metre.
pub const UNITS_PER_M: f64 = 1000.0;
/// How far the chords of an arc may lie from it.
const ARC_TOLERANCE_M: f64 = 0.045;
/// The most that one chord of an arc turns, in radians.
const MAX_ARC_STEP: f64 = TAU / 12.0;

/// The nearest point of the grid.
pub fn to_grid(point: DVec2) -> I64Vec2 {
    (point * UNITS_PER_M).round().as_i64vec2()
}

/// A point of the grid, in metres.
pub fn from_grid(point: I64Vec2) -> DVec2 {
    point.as_dvec2() / UNITS_PER_M
}

/// A rectangle along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    /// The south-west corner.
    pub min: DVec2,
    /// The north-east corner.
    pub max: DVec2,
}

impl Rect {
    /// The smallest that holds the points. With none, it holds nothing.
    pub fn around(points: impl IntoIterator<Item = DVec2>) -> Self {
        let empty = Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY };
        points.into_iter().fold(empty, |rect, point| Self { min: rect.min.min(point), max: rect.max.max(point) })
    }

    /// The smallest that holds the shapes.
    pub fn of_shapes(shapes: &[Shape]) -> Self {
        Self::around(shapes.iter().flatten().flatten().copied())
    }

    /// Larger by so much on each side.
    pub fn grown(self, margin_m: f64) -> Self {
        Self { min: self.min - margin_m, max: self.max + margin_m }
    }

    /// Its width and depth.
    pub fn size(self) -> DVec2 {
        self.max - self.min
    }

    /// Its middle.
    pub fn centre(self) -> DVec2 {
        self.min.midpoint(self.max)
    }

    /// Whether a point is inside or on it.
    pub fn contains(self, point: DVec2) -> bool {
        self.min.cmple(point).all() && point.cmple(self.max).all()
    }

    /// Whether the two have a point in common.
    pub fn touches(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Its corners, anticlockwise.
    pub fn ring(self) -> Ring {
        vec![self.min, DVec2::new(self.max.x, self.min.y), self.max, DVec2::new(self.min.x, self.max.y)]
    }
}

/// Each side of a ring, from its start to its end.
pub fn edges(ring: &[DVec2]) -> impl Iterator<Item = [DVec2; 2]> {
    (0..ring.len()).map(|index| [ring[index], ring[(index + 1) % ring.len()]])
}

/// Each side of each ring.
pub fn shape_edges(shapes: &[Shape]) -> impl Iterator<Item = [DVec2; 2]> {
    shapes.iter().flatten().flat_map(|ring| edges(ring))
}

/// Positive if the ring runs anticlockwise.
pub fn signed_area(ring: &[DVec2]) -> f64 {
    edges(ring).map(|[a, b]| (a - ring[0]).perp_dot(b - ring[0])).sum::<f64>() / 2.0
}

/// The area of shapes that do not overlap.
pub fn area(shapes: &[Shape]) -> f64 {
    shapes.iter().flatten().map(|ring| signed_area(ring)).sum()
}

/// The same ring, running anticlockwise.
pub fn anticlockwise(mut ring: Ring) -> Ring {
    if signed_area(&ring) < 0.0 {
        ring.reverse();
    }
    ring
}

/// Rings that run either way, of which the first is the outline, as valid shapes.
pub fn mended(rings: Vec<Ring>) -> Vec<Shape> {
    let mut rings = rings.into_iter().map(anticlockwise);
    let outline = Vec::from_iter(rings.next());
    difference(&[outline], &[rings.collect()])
}

/// The angle of a direction from east, anticlockwise, in radians.
pub fn heading(direction: DVec2) -> f64 {
    libm::atan2(direction.y, direction.x)
}

/// The direction at such an angle.
pub fn direction(heading: f64) -> DVec2 {
    let (sine, cosine) = libm::sincos(heading);
    DVec2::new(cosine, sine)
}

/// The turn from one direction to another, from -π to π; positive to the left.
pub fn turn(from: DVec2, to: DVec2) -> f64 {
    libm::atan2(from.perp_dot(to), from.dot(to))
}

/// Points of the arc that starts at `start` and turns by `sweep` radians about `centre`, with both ends.
pub fn arc(centre: DVec2, start: DVec2, sweep: f64) -> impl Iterator<Item = DVec2> {
    let step = (8.0 * ARC_TOLERANCE_M / start.distance(centre)).sqrt().min(MAX_ARC_STEP);
    let count = (sweep.abs() / step).ceil().max(1.0) as usize;
    (0..=count).map(move |index| centre + direction(sweep * index as f64 / count as f64).rotate(start - centre))
}

/// A circle, anticlockwise.
pub fn circle(centre: DVec2, radius_m: f64) -> Ring {
    arc(centre, centre + DVec2::X * radius_m, TAU).skip(1).collect()
}

/// How far along a segment its nearest point to `point` is, from 0 to 1.
pub fn nearest_share([a, b]: [DVec2; 2], point: DVec2) -> f64 {
    let length_squared = a.distance_squared(b);
    if length_squared > 0.0 { ((point - a).dot(b - a) / length_squared).clamp(0.0, 1.0) } else { 0.0 }
}

/// From a point to the nearest point of a segment.
pub fn distance_to(segment: [DVec2; 2], point: DVec2) -> f64 {
    segment[0].lerp(segment[1], nearest_share(segment, point)).distance(point)
}

/// How far along each of two segments they cross, from 0 to 1.
pub fn crossing([a, b]: [DVec2; 2], [c, d]: [DVec2; 2]) -> Option<[f64; 2]> {
    let denominator = (b - a).perp_dot(d - c);
    let shares = [(c - a).perp_dot(d - c) / denominator, (c - a).perp_dot(b - a) / denominator];
    // Lines that cross exactly at a vertex must be found on one side of it at least.
    const SLACK: f64 = 1e-9;
    shares.iter().all(|share| (-SLACK..=1.0 + SLACK).contains(share)).then_some(shares)
}

/// A line with fewer points, within a tolerance.
pub fn simplified(points: &[DVec2], tolerance_m: f64) -> Vec<DVec2> {
    let error = |first, between, last| distance_to([points[first], points[last]], points[between]) / tolerance_m;
    essential(points.len(), error).into_iter().map(|index| points[index]).collect()
}

/// The same for a ring.
pub fn simplified_ring(ring: &[DVec2], tolerance_m: f64) -> Ring {
    let mut points = simplified(&[ring, &ring[..ring.len().min(1)]].concat(), tolerance_m);
    points.pop();
    points
}

/// The part of a convex polygon where `depth`, which must be linear, is not negative.
pub fn clip<Point: Copy>(
    polygon: &[Point],
    depth: impl Fn(Point) -> f64,
    lerp: impl Fn(Point, Point, f64) -> Point,
) -> Vec<Point> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for (index, &from) in polygon.iter().enumerate() {
        let to = polygon[(index + 1) % polygon.len()];
        let [here, there] = [from, to].map(&depth);
        if here >= 0.0 {
            kept.push(from);
        }
        if here * there < 0.0 {
            kept.push(lerp(from, to, here / (here - there)));
        }
    }
    kept
}

/// Points of a segment, with both ends, evenly and no more than `max_step_m` apart.
pub fn points_along([from, to]: [DVec2; 2], max_step_m: f64) -> impl DoubleEndedIterator<Item = DVec2> + Clone {
    steps(0.0, 1.0, max_step_m / from.distance(to)).map(move |share| from.lerp(to, share))
}

/// The direction from a side of a shape away from the shape.
pub fn outward([from, to]: [DVec2; 2]) -> DVec2 {
    (from - to).normalize_or_zero().perp()
}

/// Eases from 0 at 0 to 1 at 1, and stays there.
pub fn smoothstep(share: f64) -> f64 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
