//! Where a node draws its mesh: once, at each GPU instance, or where its skin puts it.

use anyhow::{Context, Result, bail};
use glam::{DMat4, DVec3, Mat4, Vec3, Vec4};

use super::Reader;
use super::document::{self, Attributes, lookup};
use super::meshes::RestPose;
use crate::{Instance, Model, Node, keyframes};

impl Reader<'_> {
    pub fn add_instances(&self, node: usize, mut mesh: usize, model: &mut Model) -> Result<()> {
        let stored_node = &self.document.nodes[node];
        let stored_mesh = lookup(&self.document.meshes, mesh, "mesh")?;
        let mut pose = RestPose::of_mesh(stored_mesh);
        pose.weights = stored_node.weights.as_deref().unwrap_or(pose.weights);
        let played_weights = self.playback.weights(node);
        pose.weights = played_weights.as_deref().unwrap_or(pose.weights);
        let mut world = model.nodes[node].world;
        if let Some(skin) = self.find_skin(stored_node, stored_mesh)? {
            // A skinned mesh ignores its node. Measuring from a joint keeps its precision far out in the world.
            let origin = skin.joints.first().map_or(DVec3::ZERO, |&joint| model.nodes[joint].world.w_axis.truncate());
            pose.joints = self.joint_transforms(skin, &model.nodes, origin).context("its skin")?;
            world = DMat4::from_translation(origin);
        }
        if !pose.joints.is_empty() || pose.weights != stored_mesh.weights {
            model.meshes.push(self.read_mesh(stored_mesh, &pose).with_context(|| format!("mesh {mesh}"))?);
            mesh = model.meshes.len() - 1;
        }
        let copies = self.read_gpu_instances(&stored_node.extensions.instancing.attributes).context("its instances")?;
        let instance = |(number, copy)| Instance { node, number, mesh, transform: world * copy };
        model.instances.extend(copies.into_iter().enumerate().map(instance));
        Ok(())
    }

    /// A skin counts only for a mesh that has joints.
    pub fn find_skin(&self, node: &document::Node, mesh: &document::Mesh) -> Result<Option<&document::Skin>> {
        let has_joints = mesh.primitives.iter().any(|primitive| primitive.attributes.contains_key("JOINTS_0"));
        node.skin.filter(|_| has_joints).map(|skin| lookup(&self.document.skins, skin, "skin")).transpose()
    }

    fn joint_transforms(&self, skin: &document::Skin, nodes: &[Node], origin: DVec3) -> Result<Vec<DMat4>> {
        let transform = |(bind, &joint): (DMat4, &usize)| DMat4::from_translation(-origin) * nodes[joint].world * bind;
        Ok(self.read_inverse_binds(skin)?.into_iter().zip(&skin.joints).map(transform).collect())
    }

    /// For each joint, the transform from the mesh's space into its own.
    pub fn read_inverse_binds(&self, skin: &document::Skin) -> Result<Vec<DMat4>> {
        let binds = skin.inverse_bind_matrices.map(|accessor| self.read_accessor(accessor, &[16])).transpose()?;
        if binds.as_ref().is_some_and(|binds| binds.count < skin.joints.len()) {
            bail!("it has fewer inverse bind matrices than joints; export the file again");
        }
        self.budget.reserve(skin.joints.len(), size_of::<DMat4>())?;
        let bind = |index| binds.as_ref().map_or(Mat4::IDENTITY, |binds| Mat4::from_cols_array(&binds.get(index)));
        Ok((0..skin.joints.len()).map(|index| bind(index).as_dmat4()).collect())
    }

    pub fn read_gpu_instances(&self, attributes: &Attributes) -> Result<Vec<DMat4>> {
        let part = |name: &str, width| {
            attributes.get(name).map(|&accessor| self.read_accessor(accessor, &[width])).transpose()
        };
        let parts = [part("TRANSLATION", 3)?, part("ROTATION", 4)?, part("SCALE", 3)?];
        let count = parts.iter().flatten().next().map_or(1, |part| part.count);
        if parts.iter().flatten().any(|part| part.count != count) {
            bail!("their translations, rotations and scales differ in number; export the file again");
        }
        self.budget.reserve(count, size_of::<DMat4>() + size_of::<Instance>())?;
        let [translations, rotations, scales] = &parts;
        let transform = |index| {
            let translation = translations.as_ref().map_or(Vec3::ZERO, |data| data.get::<3>(index).into());
            let rotation = rotations.as_ref().map_or(Vec4::W, |data| data.get::<4>(index).into());
            let scale = scales.as_ref().map_or(Vec3::ONE, |data| data.get::<3>(index).into());
            DMat4::from_scale_rotation_translation(
                scale.into(),
                keyframes::unit_quaternion(rotation.into()),
                translation.into(),
            )
        };
        Ok((0..count).map(transform).collect())
    }
}
