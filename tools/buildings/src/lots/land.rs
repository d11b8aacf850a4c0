//! The parts of the blocks that may be built on.

use bakehouse_city::plane::{self, BoxIndex, Rect, Ring, Shape, ShapeIndex};
use bakehouse_city::{AreaKind, Effect, Face, Layout};

use super::Lot;
use crate::settings::LotBlocks;
use crate::site::Site;

/// Beside a path, a hole, a bridge or a tunnel.
const MARGIN_M: f64 = 1.0;
/// Narrower land is left open.
const MIN_LAND_WIDTH_M: f64 = 3.4;
/// Likewise among the plan's own footprints, where such land is a verge or a forecourt.
const MIN_INFILL_WIDTH_M: f64 = 8.0;
/// How far a straight wall may stand from a curve. It is never nearer to the street than the curve is.
const CURVE_TOLERANCE_M: f64 = 0.2;
/// A vertex that turns by more, in radians, is a corner and no part of a curve.
const MIN_CORNER_TURN: f64 = 0.5;
/// A block with this share of its edge near the plan's footprints was drawn whole, and its gaps are meant.
const MIN_LINED_SHARE: f64 = 0.3;
const LINED_WITHIN_M: f64 = 8.0;

/// What is never built on.
pub struct Barriers {
    shapes: Vec<Shape>,
    index: BoxIndex,
    footprints: ShapeIndex,
}

fn is_roundabout_island(site: &Site, block: &Face) -> bool {
    let streets = plane::shape_edges(&block.shapes).map(|side| site.street_before(side));
    streets.map(|street| site.layout.road_of(street?)).all(|road| road.is_some_and(|road| road.profile.roundabout))
}

impl Barriers {
    pub fn new(layout: &Layout, drawn: &[Lot]) -> Self {
        let mut shapes: Vec<Shape> = drawn.iter().map(|lot| lot.shape.clone()).collect();
        for area in &layout.areas {
            let is_open = || {
                area.level().is_ok_and(|level| level == 0)
                    && matches!(area.effect(), Ok(Effect::Hole | Effect::Obstacle))
            };
            match area.kind {
                AreaKind::Park | AreaKind::Plaza | AreaKind::Water => shapes.extend(area.shapes.iter().cloned()),
                AreaKind::Modifier if is_open() => shapes.extend(plane::offset(&area.shapes, MARGIN_M)),
                _ => {}
            }
        }
        for path in &layout.paths {
            shapes.extend(plane::stroke(&path.line.places().collect::<Vec<_>>(), path.width_m + MARGIN_M));
        }
        for level in layout.levels().into_iter().filter(|&level| level != 0) {
            shapes.extend(plane::offset(&layout.joined(level, |_| true), MARGIN_M));
        }
        let index = BoxIndex::new(shapes.chunks(1).map(Rect::of_shapes));
        Self { shapes, index, footprints: ShapeIndex::new(drawn.iter().map(Lot::shapes)) }
    }

    fn is_lined(&self, site: &Site, block: &Face) -> bool {
        let [mut lined_m, mut frontage_m] = [0.0; 2];
        for side in plane::shape_edges(&block.shapes).filter(|&side| site.street_before(side).is_some()) {
            let points = plane::points_along(side, LINED_WITHIN_M / 2.0);
            let is_lined = |at: &glam::DVec2| {
                plane::points_along([*at, at - plane::outward(side) * LINED_WITHIN_M], 2.0)
                    .any(|at| self.footprints.contains(at))
            };
            frontage_m += side[0].distance(side[1]);
            lined_m +=
                side[0].distance(side[1]) * points.clone().filter(is_lined).count() as f64 / points.count() as f64;
        }
        lined_m > frontage_m * MIN_LINED_SHARE
    }

    pub fn buildable(&self, site: &Site, block: &Face) -> Vec<Shape> {
        match site.settings.lots {
            LotBlocks::None => return Vec::new(),
            LotBlocks::Auto if self.is_lined(site, block) || is_roundabout_island(site, block) => return Vec::new(),
            _ => {}
        }
        let near = self.index.sorted(Rect::of_shapes(&block.shapes));
        let near: Vec<Shape> = near.into_iter().map(|barrier| self.shapes[barrier].clone()).collect();
        let is_infill =
            site.settings.lots == LotBlocks::Auto && !self.footprints.near(Rect::of_shapes(&block.shapes)).is_empty();
        plane::opened(
            &plane::difference(&block.shapes, &near),
            if is_infill { MIN_INFILL_WIDTH_M } else { MIN_LAND_WIDTH_M },
        )
    }
}

fn straight_ring(ring: &Ring) -> Ring {
    let count = ring.len();
    let at = |index: usize| ring[index % count];
    let turns = plane::turns(ring);
    let mut corners: Vec<usize> = (0..count).filter(|&index| turns[index].abs() > MIN_CORNER_TURN).collect();
    corners.extend(corners.is_empty().then_some(0));
    corners.push(corners[0] + count);

    let mut kept = vec![corners[0]];
    for &[from, to] in corners.array_windows() {
        let error = |first, between, last| {
            plane::distance_to([at(from + first), at(from + last)], at(from + between)) / CURVE_TOLERANCE_M
        };
        kept.extend(plane::essential(to - from + 1, error).into_iter().skip(1).map(|index| from + index));
    }
    if kept.len() < 4 {
        return ring.clone();
    }
    let bulge_m = |side: usize| {
        let chord = [at(kept[side]), at(kept[side + 1])];
        (kept[side] + 1..kept[side + 1])
            .map(|index| (chord[0] - at(index)).dot(plane::outward(chord)))
            .fold(0.0, f64::max)
    };
    plane::shifted(&kept[..kept.len() - 1].iter().map(|&index| at(index)).collect::<Ring>(), bulge_m)
}

/// A shape whose curves are replaced by walls of some length, inside it.
pub fn with_straight_sides(shape: &Shape) -> Vec<Shape> {
    plane::straightened(&plane::union(&[shape.iter().map(straight_ring).collect()]), 2.0 / plane::UNITS_PER_M)
}
