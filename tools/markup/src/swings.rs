//! Swing volumes: boxes of free air over a street, between two high walls that a line can hang from.

use std::ops::ControlFlow;

use bakehouse_geometry::Bounds;
use glam::Vec3;

use crate::finder::Finder;
use crate::frame::{Frame, zone};
use crate::index::uncovered;
use crate::walls::Facade;
use crate::wishes::{Kind, Wish};

const LENGTHS_M: [f32; 2] = [3.0, 16.0];
const STREET_WIDTHS_M: [f32; 2] = [5.0, 45.0];
/// A forced volume with no wall across from it reaches this far out, and may hang from this low.
const FORCED_WIDTH_M: f32 = 12.0;
const MIN_FORCED_ANCHOR_M: f32 = 4.0;
/// A volume keeps this far from the walls, which clears eaves and signs, and this far over the street and what stands on it.
const WALL_GAP_M: f32 = 1.2;
const STREET_GAP_M: f32 = 2.5;
const OBSTACLE_GAP_M: f32 = 0.3;
const MIN_HEIGHT_M: f32 = 1.0;
/// Anchors are looked for from just under the top down, in steps.
const TOP_GAP_M: f32 = 0.3;
const ANCHOR_STEP_M: f32 = 1.0;
const MAX_RELIEF_M: f32 = 0.5;

#[derive(Clone, Copy)]
pub struct Swing {
    pub frame: Frame,
    /// In the frame.
    pub extent: Bounds,
    pub anchors: [Option<Vec3>; 2],
    pub drawn: usize,
    pub is_forced: bool,
}

impl Finder<'_> {
    pub fn find_swings(&self, facade: &Facade) -> Vec<Swing> {
        let wish = self.wishes.of(facade.drawn, Kind::Swing);
        let size_m = facade.extent.size();
        if wish == Wish::Forbidden || (wish == Wish::Found && size_m.x < LENGTHS_M[0]) {
            return Vec::new();
        }
        let count = (size_m.x / LENGTHS_M[1]).ceil();
        let stretch = |index: u32| [index, index + 1].map(|at| facade.extent.min.x + size_m.x * at as f32 / count);
        let highest = |along: [f32; 2]| {
            let heights = (0..(size_m.y / ANCHOR_STEP_M).ceil() as u32)
                .map(|step| facade.extent.max.y - TOP_GAP_M - step as f32 * ANCHOR_STEP_M);
            heights.into_iter().find_map(|up| self.swing_from(facade, along, up, wish == Wish::Forced))
        };
        (0..count as u32).map(stretch).filter_map(highest).collect()
    }

    fn swing_from(&self, facade: &Facade, along: [f32; 2], up: f32, is_forced: bool) -> Option<Swing> {
        let tracer = self.tracer();
        let middle = along[0].midpoint(along[1]);
        let frame = Frame::on_wall(facade.frame.point(middle, up, 0.0), facade.frame.out());
        let is_allowed =
            |triangle: u32| self.wishes.of(self.level.scene.drawn_index(triangle), Kind::Swing) != Wish::Forbidden;
        let own = frame
            .cast(tracer, Vec3::Z * MAX_RELIEF_M, Vec3::NEG_Z, 2.0 * MAX_RELIEF_M)
            .filter(|hit| is_allowed(hit.triangle))?;

        let half_m = (along[1] - along[0]) / 2.0;
        let across = |along: f32| {
            frame.cast(tracer, Vec3::new(along, 0.0, MAX_RELIEF_M), Vec3::Z, STREET_WIDTHS_M[1] - MAX_RELIEF_M)
        };
        let opposite = across(0.0).filter(|hit| is_allowed(hit.triangle) && !self.level.is_inner_side(hit));
        let far_m = opposite.map(|hit| hit.distance + MAX_RELIEF_M);
        let ends_m = [-half_m, half_m].into_iter().filter_map(across).map(|hit| hit.distance + MAX_RELIEF_M);
        let width_m = ends_m
            .filter(|&width_m| width_m >= STREET_WIDTHS_M[0])
            .fold(far_m.or(is_forced.then_some(FORCED_WIDTH_M))?, f32::min);
        if width_m < STREET_WIDTHS_M[0] {
            return None;
        }

        let over_street = Vec3::Z * width_m / 2.0;
        let height_m = frame.cast(tracer, over_street, Vec3::NEG_Y, f32::INFINITY)?.distance;
        let is_under_sky = || frame.cast(tracer, over_street, Vec3::Y, f32::INFINITY).is_none();
        if if is_forced {
            height_m < MIN_FORCED_ANCHOR_M
        } else {
            height_m < self.settings.min_swing || !is_under_sky()
        } {
            return None;
        }
        let inset_m = (half_m - WALL_GAP_M / 2.0).max(self.settings.radius);
        let mut extent = zone([-inset_m, inset_m], [STREET_GAP_M - height_m, 0.0], [WALL_GAP_M, width_m - WALL_GAP_M]);
        let min_height_m = if is_forced { MIN_HEIGHT_M } else { 2.0 * self.settings.height };
        frame.for_each_part(tracer, extent, |_, part| {
            extent.min.y = extent.min.y.max(part.max.y + OBSTACLE_GAP_M);
            if extent.size().y < min_height_m { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let anchors = [Some(MAX_RELIEF_M - own.distance), far_m].map(|out| Some(frame.point(0.0, 0.0, out?)));
        (extent.size().y >= min_height_m && !self.level.is_inside_solid(frame.to_scene(extent.centre())))
            .then_some(Swing { frame, extent, anchors, drawn: facade.drawn, is_forced })
    }
}

impl Swing {
    /// As [`Bounds::corners`] orders them.
    pub fn corners(&self) -> [Vec3; 8] {
        self.extent.corners().map(|corner| self.frame.to_scene(corner))
    }
}

/// Both sides of a street find the air between them.
pub fn without_twins(swings: Vec<Swing>) -> Vec<Swing> {
    let covers = |larger: &Swing, smaller: &Swing| {
        larger.extent.grown(WALL_GAP_M).contains(larger.frame.to_local(smaller.frame.to_scene(smaller.extent.centre())))
    };
    let rank = |swing: &Swing| if swing.is_forced { f32::MAX } else { swing.extent.size().element_product() };
    uncovered(swings, rank, |swing| Bounds::around(swing.corners()), covers)
}
