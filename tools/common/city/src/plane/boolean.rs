//! Unions, differences and offsets. Inputs may overlap: a point is inside where more rings go round it anticlockwise
//! than clockwise.

use glam::{DVec2, I64Vec2};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::Overlay;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::core::solver::Precision;
use i_overlay::i_float::int::angle::Angle;
use i_overlay::i_float::int::point::IntPoint;
use i_overlay::mesh::int::arc::ArcOptions;
use i_overlay::mesh::int::outline::offset::IntOutlineOffset;
use i_overlay::mesh::int::stroke::offset::IntStrokeOffset;
use i_overlay::mesh::int::style::{IntLineCap, IntLineJoin, IntOutlineStyle, IntStrokeStyle};

use super::{Shape, UNITS_PER_M, from_grid, to_grid};

/// A corner that is sharper than 45 degrees is cut off.
const MIN_MITRE_ANGLE: Angle = Angle::from_bits(1 << 29);
/// Rounded corners turn by 22.5 degrees a step.
const ROUND_STEP: Angle = Angle::from_bits(1 << 28);
/// Half of what the library's 32-bit arithmetic holds, and ten times a city's limit.
const MAX_LOCAL: i64 = 1 << 29;

type IntShapes = Vec<Vec<Vec<IntPoint<i32>>>>;

/// The point of the grid that 32-bit coordinates are measured from.
struct Origin(I64Vec2);

impl Origin {
    fn near(shapes: &[Shape]) -> Self {
        Self(shapes.iter().flatten().flatten().next().map_or(I64Vec2::ZERO, |&point| to_grid(point)))
    }

    fn local(&self, shapes: &[Shape]) -> IntShapes {
        let convert = |&point| {
            let local = (to_grid(point) - self.0).clamp(I64Vec2::splat(-MAX_LOCAL), I64Vec2::splat(MAX_LOCAL));
            IntPoint::new(local.x as i32, local.y as i32)
        };
        shapes.iter().map(|shape| shape.iter().map(|ring| ring.iter().map(convert).collect()).collect()).collect()
    }

    fn restored(&self, shapes: IntShapes) -> Vec<Shape> {
        let convert = |point: &IntPoint<i32>| from_grid(self.0 + I64Vec2::new(point.x.into(), point.y.into()));
        shapes.iter().map(|shape| shape.iter().map(|ring| ring.iter().map(convert).collect()).collect()).collect()
    }
}

fn overlay(subject: &[Shape], clip: &[Shape], rule: OverlayRule) -> Vec<Shape> {
    let origin = Origin::near(subject);
    let mut overlay = Overlay::from_subj_and_clip(&origin.local(subject), &origin.local(clip));
    // Curbs touch their arcs at very small angles, and a tighter snap takes many more passes to settle them.
    overlay.solver.precision = Precision::LOW;
    origin.restored(overlay.overlay(rule, FillRule::Positive))
}

/// All that any of the shapes covers.
pub fn union(shapes: &[Shape]) -> Vec<Shape> {
    overlay(shapes, &[], OverlayRule::Subject)
}

/// What `a` covers and `b` does not.
pub fn difference(a: &[Shape], b: &[Shape]) -> Vec<Shape> {
    overlay(a, b, OverlayRule::Difference)
}

/// What both cover.
pub fn intersection(a: &[Shape], b: &[Shape]) -> Vec<Shape> {
    overlay(a, b, OverlayRule::Intersect)
}

/// Valid shapes grown, or shrunk by a negative distance, with their corners kept sharp.
pub fn offset(shapes: &[Shape], distance_m: f64) -> Vec<Shape> {
    outline(shapes, distance_m, IntLineJoin::Miter(MIN_MITRE_ANGLE))
}

/// The same, with rounded corners.
pub fn offset_rounded(shapes: &[Shape], distance_m: f64) -> Vec<Shape> {
    outline(shapes, distance_m, IntLineJoin::Round(ArcOptions { max_step: ROUND_STEP, ..ArcOptions::default() }))
}

/// The ground within half a width of a line, with round ends.
pub fn stroke(points: &[DVec2], width_m: f64) -> Vec<Shape> {
    let shapes = [vec![points.to_vec()]];
    let origin = Origin::near(&shapes);
    let style =
        IntStrokeStyle::new((width_m * UNITS_PER_M).round() as i32).line_join(IntLineJoin::Miter(MIN_MITRE_ANGLE));
    let style =
        style.start_cap(IntLineCap::Round(ArcOptions::default())).end_cap(IntLineCap::Round(ArcOptions::default()));
    origin
        .restored(origin.local(&shapes).stroke(&style, false).expect("coordinates were clamped to the library's range"))
}

fn outline(shapes: &[Shape], distance_m: f64, join: IntLineJoin) -> Vec<Shape> {
    let origin = Origin::near(shapes);
    let style = IntOutlineStyle::new((distance_m * UNITS_PER_M).round() as i32).line_join(join);
    let grown = origin.local(shapes).outline(&style).expect("coordinates were clamped to the library's range");
    origin.restored(grown)
}
