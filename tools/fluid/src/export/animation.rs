//! The one animation that moves the joints and the emitters.

use std::collections::BTreeMap;

use bakehouse_model::writer::Glb;
use serde_json::{Value, json};

use crate::keys::Clip;

#[derive(Default)]
pub struct Animation<'a> {
    /// By the keys that they hold.
    time_accessors: BTreeMap<&'a [u32], usize>,
    /// Joints on a seam share their samplers, so no engine can pull them apart.
    joint_samplers: BTreeMap<usize, [usize; 2]>,
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

impl<'a> Animation<'a> {
    /// Moves a node as one of the clip's joints.
    pub fn joint(&mut self, glb: &mut Glb, node: usize, clip: &'a Clip, joint: usize) {
        if !self.joint_samplers.contains_key(&joint) {
            let (translation, rotation) = (&clip.joints[joint].translation, &clip.joints[joint].rotation);
            let moves = glb.translations(&translation.values, clip.position_exponent);
            let turns = glb.rotations(&rotation.values, clip.rotation_bits);
            let samplers = [(&translation.keys, moves), (&rotation.keys, turns)].map(|(keys, output)| {
                let times = || glb.times(&keys.iter().map(|&key| clip.times[key as usize]).collect::<Vec<_>>());
                let input = *self.time_accessors.entry(keys).or_insert_with(times);
                self.sampler(input, output)
            });
            self.joint_samplers.insert(joint, samplers);
        }
        for (sampler, path) in self.joint_samplers[&joint].into_iter().zip(["translation", "rotation"]) {
            self.channel(node, path, sampler);
        }
    }

    /// Drives one property of a node from accessors of times and of values.
    pub fn track(&mut self, node: usize, path: &str, input: usize, output: usize) {
        let sampler = self.sampler(input, output);
        self.channel(node, path, sampler);
    }

    /// Adds it to the file, unless it moves nothing.
    pub fn finish(self, glb: &mut Glb) {
        if !self.channels.is_empty() {
            let mut animation = json!({"name": "flood"});
            (animation["samplers"], animation["channels"]) = (self.samplers.into(), self.channels.into());
            glb.push("animations", animation);
        }
    }

    fn sampler(&mut self, input: usize, output: usize) -> usize {
        self.samplers.push(json!({"input": input, "output": output}));
        self.samplers.len() - 1
    }

    fn channel(&mut self, node: usize, path: &str, sampler: usize) {
        self.channels.push(json!({"sampler": sampler, "target": {"node": node, "path": path}}));
    }
}
