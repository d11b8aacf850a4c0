//! The nodes that a game attaches its spray to.

use bakehouse_model::writer::{Node, NodeId, Transform};
use glam::Vec3;
use serde_json::json;

use super::Exporter;
use crate::animate::align_hemispheres;

/// An emitter's strength is its scale, which is never quite zero, so that an engine can invert it.
const MIN_SCALE: f32 = 1e-3;
/// The bits of a rotation's components that a compressed file keeps: enough for a tenth of a degree.
const ROTATION_BITS: u8 = 12;

impl Exporter<'_> {
    /// Adds a node that has a child for each emitter.
    pub(super) fn add_emitters(&mut self) -> NodeId {
        let flood = self.flood;
        let glb = &mut self.glb;
        let times = glb.times(&flood.report.frames.iter().map(|frame| frame.seconds as f32).collect::<Vec<_>>());
        let mut children = Vec::new();
        for (number, emitter) in (1..).zip(&flood.effects.emitters) {
            let node = glb.node(Node {
                transform: Transform::at_f32(emitter.positions[0]),
                extras: json!({"emitter": emitter.kind}),
                ..Node::named(format!("emitter{number}"))
            });
            let rotations = align_hemispheres(emitter.rotations.iter().copied());
            let scales: Vec<Vec3> =
                emitter.strengths.iter().map(|strength| Vec3::splat(strength.max(MIN_SCALE))).collect();
            self.animation.drive(node, times, glb.translations(&emitter.positions));
            self.animation.drive(node, times, glb.quantized_rotations(&rotations, ROTATION_BITS));
            self.animation.drive(node, times, glb.scales(&scales));
            children.push(node);
        }
        glb.node(Node { transform: Transform::at_f32(flood.source.origin), children, ..Node::named("emitters") })
    }
}
