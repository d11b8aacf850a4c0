//! A root or a column of rock, as a line of nodes.

use bakehouse_geometry::{Bounds, smoothstep};
use glam::{FloatExt, Vec3, Vec3Swizzles};

use super::holes::Hole;
use super::smooth_min;

/// A strand is led round a hole if its radius is under the first of these times the hole's, and pierced over the second.
const PIERCED_RADII: [f32; 2] = [1.6, 2.4];
/// A core moves where it is thinner than about these shares of its top. Higher up, it would stick out from under the turf.
const ROUTED_CORE: [f32; 2] = [0.3, 0.7];
/// The share of its radius by which a strand clears a hole. The rest is carved away.
const CLEARANCE: f32 = 0.9;
/// A strand runs a long way beside a shaft, so it keeps beyond its rough wall, or that would cut it through. In its radii.
const SHAFT_CLEARANCE: f32 = 1.5;
/// Over the width of the box: the most of a radius that is kept inside it, and the distance over which a strand turns back.
const MAX_CONFINED_RADIUS: f32 = 0.06;
const CONFINING_BEND: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub position: Vec3,
    pub radius_m: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The solid heart of a spire.
    Core,
    /// Its nodes descend evenly.
    Hanging,
    /// A branch of the skeleton, in any direction.
    Limb,
}

pub struct Strand {
    pub nodes: Vec<Node>,
    pub role: Role,
    /// An index into the blend.
    pub style: usize,
    /// For its facets and its colour.
    pub seed: u64,
}

impl Strand {
    /// Bows it out to one side of a hole, as grain runs round a knot.
    pub fn route_around(&mut self, hole: &Hole) {
        let offsets = self.nodes.iter().map(|node| (hole.offset(node.position), node.radius_m));
        let Some((nearest, radius_m)) = offsets.min_by(|a, b| a.0.length().total_cmp(&b.0.length())) else { return };
        // Moving sideways only keeps the nodes at their heights.
        let across = hole.direction.cross(Vec3::Y);
        let is_shaft = hole.is_shaft();
        let side = if is_shaft { nearest.with_y(0.0) } else { across * across.dot(nearest).signum() };
        let side = side.normalize_or(Vec3::X);
        let strength = smoothstep(PIERCED_RADII[1], PIERCED_RADII[0], radius_m / hole.radius_m);
        let [thin_m, thick_m] = ROUTED_CORE.map(|share| share * self.nodes[0].radius_m);
        for node in &mut self.nodes {
            let strength =
                strength * if self.role == Role::Core { smoothstep(thick_m, thin_m, node.radius_m) } else { 1.0 };
            let offset = hole.offset(node.position);
            let aside_m = offset.dot(side);
            let clear_m = hole.radius_m * if is_shaft { SHAFT_CLEARANCE } else { 1.0 } + node.radius_m * CLEARANCE;
            let behind_m = aside_m.min(0.0);
            let falloff =
                libm::expf(-((offset - side * aside_m).length_squared() + behind_m * behind_m) / (clear_m * clear_m));
            let pushed_m = (aside_m * aside_m + clear_m * clear_m * falloff).sqrt() - aside_m.abs();
            node.position += side * pushed_m * strength * smoothstep(3.0 * clear_m, clear_m, aside_m.abs());
        }
    }

    /// Bends it back where it would leave a box sideways, and be cut off flat there.
    pub fn confine(&mut self, limits: Bounds) {
        let width_m = limits.size().xz().max_element();
        for node in &mut self.nodes {
            let margin_m = node.radius_m.min(width_m * MAX_CONFINED_RADIUS);
            for axis in [0, 2] {
                let below_max = smooth_min(node.position[axis], limits.max[axis] - margin_m, width_m * CONFINING_BEND);
                node.position[axis] = -smooth_min(-below_max, -limits.min[axis] - margin_m, width_m * CONFINING_BEND);
            }
        }
    }

    /// A hanging strand's node at a depth below the top.
    pub fn at_depth(&self, depth_m: f32) -> Node {
        let last = self.nodes.len() - 1;
        let position = (depth_m / self.length_m()).clamp(0.0, 1.0) * last as f32;
        let before = (position as usize).min(last - 1);
        self.nodes[before].lerp(self.nodes[before + 1], position - before as f32)
    }

    pub fn length_m(&self) -> f32 {
        -self.nodes[self.nodes.len() - 1].position.y
    }
}

impl Node {
    pub fn lerp(self, other: Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            radius_m: self.radius_m.lerp(other.radius_m, share),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strand_bows_round_a_hole_and_comes_back_to_its_line() {
        let nodes = (0..=40).map(|depth| Node { position: Vec3::new(0.0, -depth as f32, 0.3), radius_m: 1.0 });
        let mut strand = Strand { nodes: nodes.collect(), role: Role::Hanging, style: 0, seed: 0 };
        let hole = Hole::new(Vec3::new(-9.0, -20.0, 0.0), Vec3::new(9.0, -20.0, 0.0), 3.0).unwrap();
        strand.route_around(&hole);
        assert!(strand.nodes.iter().all(|node| hole.offset(node.position).length() > 3.89 && node.position.z > 0.29));
        assert!(strand.nodes[40].position.abs_diff_eq(Vec3::new(0.0, -40.0, 0.3), 1e-3));
    }
}
