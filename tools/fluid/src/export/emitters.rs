//! The nodes that a game hangs its spray on.

use bakehouse_model::writer::short_numbers;
use glam::Vec3;
use serde_json::json;

use super::Export;
use crate::emitters::KINDS;
use crate::keys::without_flips;

impl Export<'_> {
    /// A node with one for each emitter under it. Strength is scale, which is never quite zero, so that it can be inverted.
    pub(super) fn emitters(&mut self) -> usize {
        let flood = self.flood;
        let times = self.glb.times(&flood.report.frames.iter().map(|frame| frame.seconds as f32).collect::<Vec<_>>());
        let mut children = Vec::new();
        for (number, emitter) in (1..).zip(&flood.emitters) {
            let place = short_numbers(&emitter.positions[0].to_array());
            let (name, extras) = (format!("emitter{number}"), json!({"emitter": KINDS[emitter.kind]}));
            let node = self.glb.push("nodes", json!({"name": name, "translation": place, "extras": extras}));
            let scales: Vec<Vec3> = emitter.strengths.iter().map(|strength| Vec3::splat(strength.max(1e-3))).collect();
            let outputs = [
                ("translation", self.glb.data("emitters", &emitter.positions)),
                ("rotation", self.glb.rotations(&without_flips(emitter.rotations.iter().copied()), 12)),
                ("scale", self.glb.data("scales", &scales)),
            ];
            outputs.into_iter().for_each(|(path, output)| self.animation.track(node, path, times, output));
            children.push(node);
        }
        self.glb.push(
            "nodes",
            json!({"name": "emitters", "translation": short_numbers(&flood.origin.to_array()), "children": children}),
        )
    }
}
