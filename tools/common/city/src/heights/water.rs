//! The land without streets: its heights, with lakes and rivers sunk into it.

use glam::DVec2;

use super::bank_rise_m;
use crate::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use crate::{AreaKind, DEFAULT_CURB_M, Layout};

/// Water lies so far below the lowest point of its shore.
const WATER_DEPTH_M: f64 = 0.9;
/// Its shore rises at this slope, or more steeply where the land is too high to be met within the next distance.
const SHORE_SLOPE: f64 = 0.4;
const MAX_SHORE_WIDTH_M: f64 = 60.0;

/// A lake or a river, which is level.
pub struct Water {
    level_m: f64,
    /// How far it lies below the highest point of its shore, and where that is.
    pub deepest: (f64, DVec2),
    shore_width_m: f64,
}

impl Water {
    /// From the land along its outline.
    pub fn new(shapes: &[Shape], layout: &Layout) -> Self {
        let step_m = layout.land.as_ref().map_or(f64::INFINITY, |land| land.spacing_m.max(1.0));
        let outline = plane::shape_edges(shapes).flat_map(|edge| plane::points_along(edge, step_m));
        let mut heights: Vec<(f64, DVec2)> = outline.map(|place| (dry_land(layout, place), place)).collect();
        heights.sort_by(|a, b| a.0.total_cmp(&b.0));
        let level_m = heights.first().map_or(0.0, |lowest| lowest.0) - WATER_DEPTH_M;
        let deepest = heights.last().map_or((0.0, DVec2::ZERO), |&(highest_m, place)| (highest_m - level_m, place));
        Self { level_m, deepest, shore_width_m: (2.0 * deepest.0 / SHORE_SLOPE).min(MAX_SHORE_WIDTH_M) }
    }
}

/// One side of a lake or a river.
struct Shore {
    edge: [DVec2; 2],
    /// Index of its water.
    water: usize,
}

pub struct Land<'a> {
    layout: &'a Layout,
    waters: ShapeIndex,
    bodies: Vec<Water>,
    shores: Vec<Shore>,
    near_shores: BoxIndex,
}

impl<'a> Land<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let waters = layout.areas.iter().filter(|area| area.kind == AreaKind::Water);
        let waters: Vec<&[Shape]> = waters.flat_map(|area| area.shapes.chunks(1)).collect();
        let bodies: Vec<Water> = waters.iter().map(|shapes| Water::new(shapes, layout)).collect();
        let shores_of = |(water, shapes)| plane::shape_edges(shapes).map(move |edge| Shore { edge, water });
        let shores: Vec<Shore> = waters.iter().copied().enumerate().flat_map(shores_of).collect();
        let near_shores =
            BoxIndex::new(shores.iter().map(|shore| Rect::around(shore.edge).grown(bodies[shore.water].shore_width_m)));
        Self { layout, waters: ShapeIndex::new(waters), bodies, shores, near_shores }
    }

    pub fn is_flat(&self, rect: Rect) -> bool {
        self.layout.land.is_none()
            && self.near_shores.touching(rect).next().is_none()
            && !self.waters.contains(rect.centre())
    }

    pub fn at(&self, place: DVec2) -> f64 {
        let shores = self.near_shores.at(place).map(|shore| &self.shores[shore]).map(|Shore { edge, water }| {
            let Water { level_m, shore_width_m, .. } = self.bodies[*water];
            level_m + bank_rise_m(plane::distance_to(*edge, place), SHORE_SLOPE, shore_width_m)
        });
        let water_m = self.waters.at(place).map(|water| self.bodies[water].level_m).reduce(f64::min);
        water_m.unwrap_or_else(|| shores.fold(dry_land(self.layout, place), f64::min))
    }
}

fn dry_land(layout: &Layout, place: DVec2) -> f64 {
    layout.land.as_ref().map_or(DEFAULT_CURB_M, |land| land.at(place))
}
