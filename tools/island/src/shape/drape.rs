//! Lays roots over rock, where they would be buried in it.

use bakehouse_geometry::smoothstep;
use glam::{Vec2, Vec3Swizzles};

use super::spires::Spire;
use super::strand::{Node, Strand};

/// A root that lies deeper than this in the rock, over the top's size, is not brought out.
const MAX_DRAPE: f32 = 0.17;
/// A root is draped from this share of the depth on.
const DRAPE_START: f32 = 0.1;
const DRAPE_SMOOTHING_PASSES: usize = 5;
const PUSH_STEPS: usize = 16;

/// Moves nodes out from a spire's axis to the rock's surface, and bridges its steps.
pub fn drape(nodes: &mut [Node], spire: &Spire, rock: &[Strand], size_m: f32, depth_m: f32) {
    let outward = |node: &Node| {
        let from_axis = node.position.xz() - spire.centre(-node.position.y / spire.length_m);
        from_axis.normalize_or(Vec2::X).extend(0.0).xzy()
    };
    let max_push_m = size_m * MAX_DRAPE;
    let buried = |node: &Node| {
        let beside = rock.iter().filter(|strand| strand.length_m() > -node.position.y);
        let discs: Vec<Node> = beside.map(|strand| strand.at_depth(-node.position.y)).collect();
        let is_clear = |push_m: &f32| {
            let point = node.position + outward(node) * *push_m;
            discs.iter().all(|disc| disc.position.distance_squared(point) > disc.radius_m * disc.radius_m)
        };
        (0..=PUSH_STEPS)
            .map(|step| step as f32 / PUSH_STEPS as f32 * max_push_m)
            .find(is_clear)
            .unwrap_or(max_push_m / 2.0)
    };
    let needed: Vec<f32> = nodes.iter().map(buried).collect();
    let mut pushes = needed.clone();
    for pass in 0..DRAPE_SMOOTHING_PASSES * 2 {
        let smoothed = |index: usize| {
            let mean = pushes[index.saturating_sub(1)]
                .midpoint(pushes[(index + 1).min(needed.len() - 1)])
                .midpoint(pushes[index]);
            if pass < DRAPE_SMOOTHING_PASSES { mean.max(needed[index]) } else { mean }
        };
        pushes = (0..needed.len()).map(smoothed).collect();
    }
    for (node, push_m) in nodes.iter_mut().zip(pushes) {
        node.position += outward(node) * push_m * smoothstep(0.0, depth_m * DRAPE_START, -node.position.y);
    }
}
