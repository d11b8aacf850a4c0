//! Asks the level's own triangles whether an agent's body fits somewhere.

use std::cell::RefCell;

use bakehouse_geometry::clip::{Clipped, keep_between};
use bakehouse_nav_query::plan::{nearest_on_segment, side};
use glam::{DVec2, Vec3, Vec3Swizzles};

use crate::agent::Agent;
use crate::lattice::Lattice;
use crate::level::{Level, Role};

/// An outline may be this many pixels too near a wall, so the body is that much slimmer, and shorter.
const SLACK_PIXELS: f32 = 4.0;
/// Bodies this share of a radius apart leave notches of 3% of it between them.
const STRIDE_RADII: f32 = 0.5;

/// An upright cylinder from an agent's knee, which is as high as it climbs, to its head.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    level: &'a Level,
    radius_m: f32,
    /// Above the feet.
    heights_m: [f32; 2],
}

impl<'a> Body<'a> {
    pub fn new(level: &'a Level, agent: &Agent, lattice: Lattice) -> Self {
        level.tracer();
        let slack_m = (SLACK_PIXELS * lattice.pixel_m()).min((agent.height_m - agent.climb_m) / 4.0);
        Self {
            level,
            radius_m: agent.radius_m - SLACK_PIXELS * lattice.pixel_m(),
            heights_m: [agent.climb_m + slack_m, agent.height_m - slack_m],
        }
    }

    pub fn radius_m(&self) -> f32 {
        self.radius_m
    }

    /// The same, with its knee higher, as on stairs or a slope.
    pub fn with_knee_raised(self, rise_m: f32) -> Self {
        let [knee, head] = self.heights_m;
        Self { heights_m: [knee + rise_m, head], ..self }
    }

    /// Whether nothing solid is in it. The gates that are, are added to a list.
    pub fn fits(&self, feet: Vec3, gates: &mut Vec<u16>) -> bool {
        let [knee, head] = self.heights_m;
        if knee >= head {
            return true;
        }
        let gates = RefCell::new(gates);
        let blocks = |triangle: u32| match self.level.role(triangle) {
            Role::Volume(_) => false,
            _ if !self.touches(self.level.mesh.corners(triangle as usize).map(|corner| corner - feet)) => false,
            Role::Gate(gate) => {
                gates.borrow_mut().push(gate);
                false
            }
            Role::Ground(_) | Role::Obstacle => true,
        };
        let reach_m = glam::vec2(self.radius_m, (head - knee) / 2.0).length();
        self.level.tracer().closest_where(feet + Vec3::Y * knee.midpoint(head), reach_m, blocks).is_none()
    }

    /// The gates that it touches as its feet follow a line through some points. `None` if anything solid is in the way.
    pub fn sweep(&self, points: &[Vec3]) -> Option<Vec<u16>> {
        let mut gates = Vec::new();
        for pair in points.windows(2) {
            let along = pair[1] - pair[0];
            let strides = along.xz().length() / (STRIDE_RADII * self.radius_m);
            let steps = strides.max(2.0 * along.y.abs() / (self.heights_m[1] - self.heights_m[0])).ceil();
            if !(1..=steps as u32).all(|step| self.fits(pair[0] + along * (step as f32 / steps), &mut gates)) {
                return None;
            }
        }
        Some(gates)
    }

    /// The corners are measured from the feet.
    fn touches(&self, corners: [Vec3; 3]) -> bool {
        let mut part = Clipped::from_iter(corners);
        keep_between(&mut part, self.heights_m, |corner| corner.y);
        let edges =
            || part.iter().zip(part.iter().cycle().skip(1)).map(|(from, to)| [from, to].map(|end| end.xz().as_dvec2()));
        let surrounds = |sense: f64| edges().all(|[from, to]| from == to || side(from, to, DVec2::ZERO) * sense > 0.0);
        let has_extent = edges().any(|[from, to]| from != to);
        edges().any(|[from, to]| nearest_on_segment(from, to, DVec2::ZERO).length() < self.radius_m.into())
            || (has_extent && (surrounds(1.0) || surrounds(-1.0)))
    }
}
