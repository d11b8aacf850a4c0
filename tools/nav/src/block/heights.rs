//! The heights that the mesh aims for. A mesh has no upright faces, so it crosses steps by ramps.

use glam::{IVec2, Vec2};

use super::BlockBaker;
use super::floors::{Floors, Node};
use crate::lattice::{UNITS_PER_CELL, opposite};
use crate::surface::Vertex;

/// On smooth ground, the mesh's height may be off by this many pixels,
const TOLERANCE_PIXELS: f32 = 2.0;
/// or by this share of the agent's radius, if that is more.
const TOLERANCE_RADII: f32 = 0.05;
/// Beside a step, it may be off by this share of the step as well, so that a flight of stairs is one ramp.
const STEP_TOLERANCE: f32 = 0.4;

#[derive(Clone, Copy, Default)]
pub struct Target {
    pub height: f32,
    pub gradient: Vec2,
    pub tolerance: f32,
}

impl Target {
    /// A vertex at a point in or beside the node's cell, which is in units.
    pub fn vertex(&self, node: &Node, point: IVec2) -> Vertex {
        let offset = point.as_vec2() / UNITS_PER_CELL as f32 - node.middle();
        Vertex { point, height: self.height + self.gradient.dot(offset), tolerance: self.tolerance }
    }
}

impl BlockBaker<'_> {
    pub(super) fn tolerance_m(&self) -> f32 {
        (TOLERANCE_PIXELS * self.lattice.pixel_m()).max(TOLERANCE_RADII * self.agent.radius_m)
    }
}

/// One for each node. Only those of `members` are filled in.
pub fn smooth_steps(baker: &BlockBaker, floors: &Floors, members: &[u32]) -> Vec<Target> {
    let tolerance = baker.tolerance_m();
    let mut targets = vec![Target::default(); floors.nodes.len()];
    for &index in members {
        let node = &floors.nodes[index as usize];
        let steps = [0, 1, 2, 3].map(|way| floors.neighbour(node, way).map_or(0.0, |other| node.step_to(other)));
        let largest = steps.into_iter().map(f32::abs).fold(0.0, f32::max);
        let mut target = Target { height: node.height, gradient: node.gradient, tolerance };
        if largest > tolerance {
            // A step that runs aslant is seen along both axes, and counts once.
            let [up, down] = [f32::max, f32::min].map(|pick| steps.into_iter().fold(0.0, pick));
            target.height += (up + down) / 4.0;
            target.gradient += Vec2::from([0, 1].map(|axis| (steps[axis] - steps[opposite(axis)]) / 2.0));
            target.tolerance += STEP_TOLERANCE * largest;
        }
        targets[index as usize] = target;
    }
    targets
}
