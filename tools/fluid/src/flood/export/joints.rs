//! The joints' nodes and keys.

use std::collections::BTreeMap;

use bakehouse_model::writer::{Keys, Node, NodeId, Times, Transform};

use super::Exporter;
use crate::animate::Clip;

/// The keys that are already in the file, so that none is written twice.
#[derive(Default)]
pub struct StoredKeys<'a> {
    /// Lists of times, by the indices of the clip's keys that they hold.
    times: BTreeMap<&'a [u32], Times>,
    /// Translation and rotation, by joint. Joints on a seam share theirs, so no engine can pull the patches apart.
    tracks: BTreeMap<usize, [(Times, Keys); 2]>,
}

impl<'a> Exporter<'a> {
    /// Adds a node that moves as one of the clip's joints.
    pub(super) fn add_joint(&mut self, clip: &'a Clip, joint: usize, patch_number: usize) -> NodeId {
        let glb = &mut self.glb;
        let transform = Transform::at_f32(clip.bind_pose.positions[joint]);
        let node = glb.node(Node { transform, ..Node::named(format!("p{patch_number}j{joint}")) });

        let tracks = self.keys.tracks.entry(joint).or_insert_with(|| {
            let translation = &clip.joints[joint].translation;
            let rotation = &clip.joints[joint].rotation;
            let translations = glb.quantized_translations(&translation.values, clip.position_exponent);
            let rotations = glb.quantized_rotations(&rotation.values, clip.rotation_bits);
            [(&translation.keys, translations), (&rotation.keys, rotations)].map(|(keys, values)| {
                let store = || glb.times(&keys.iter().map(|&key| clip.times[key as usize]).collect::<Vec<_>>());
                (*self.keys.times.entry(keys).or_insert_with(store), values)
            })
        });
        for &mut (times, values) in tracks {
            self.animation.drive(node, times, values);
        }
        node
    }
}
