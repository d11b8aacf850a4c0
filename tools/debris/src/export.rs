//! The props' nodes and meshes, and their animation, as a GLB.

use std::borrow::Cow;

use anyhow::Result;
use bakehouse_model::writer::{Animation, Glb, Import, Transform};
use glam::{Quat, Vec3};
use serde_json::Value;

use crate::Debris;

impl<'a> Debris<'a> {
    /// The whole file. `read_image` gives the file of one of the props' images.
    pub fn encode_glb(&self, read_image: impl Fn(usize) -> Result<Cow<'a, [u8]>> + 'a) -> Result<Vec<u8>> {
        let mut glb = Glb::new("bake-debris");
        let mut import = Import::new(self.model, read_image);
        let mut animation = Animation::new("debris");
        let times = glb.times(&self.water.frames().iter().map(|frame| frame.seconds as f32).collect::<Vec<_>>());
        let mut roots = Vec::new();
        for (prop, track) in self.props.iter().zip(&self.tracks) {
            let mut rest = Transform::nearest_to(self.model.nodes[prop.node].world);
            let centre = prop.hull.centre;
            // Between keys a node rotates about its origin, so a distant origin would take the prop off its path.
            if rest.translation.as_vec3().distance(centre) > prop.hull.radius {
                rest.translation = Transform::at_f32(centre).translation;
            }
            let node = import.subtree(&mut glb, prop.node, rest)?;

            let poses = || track.poses.iter();
            let translations: Vec<Vec3> =
                poses().map(|pose| pose.transform_point(rest.translation.as_vec3(), centre)).collect();
            let rotations: Vec<Quat> =
                poses().map(|pose| (pose.rotation * rest.rotation.as_quat()).normalize()).collect();
            animation.drive(node, times, glb.translations(&translations));
            animation.drive(node, times, glb.rotations(&rotations));
            roots.push(node);
        }
        glb.animation(animation);
        glb.finish(roots, Value::Null)
    }
}
