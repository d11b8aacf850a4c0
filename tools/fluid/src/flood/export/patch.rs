//! One patch: its skeleton, skin and mesh.

use bakehouse_model::writer::{MaterialId, Mesh, Node, NodeId, Primitive, Skin, SkinId, Transform};
use glam::{Mat4, Vec3};

use super::Exporter;
use super::vertices::build_skinning;
use crate::playback::BakedSheet;

impl<'a> Exporter<'a> {
    /// Adds a patch, and returns its two root nodes: the mesh and the skeleton.
    pub(super) fn add_patch(&mut self, sheet: &'a BakedSheet, index: usize, material: MaterialId) -> [NodeId; 2] {
        let patch = &sheet.grid.patches[index];
        let number = index + 1;
        let flood = self.flood;
        let name = format!("patch{number}");
        let vertices = patch.vertices(&sheet.grid);
        let joints = sheet.skin.used_joints(&vertices);
        let (skeleton, skin) = self.add_skeleton(sheet, &name, number, &joints);

        let skinning = Some(build_skinning(sheet, &vertices, &joints));
        let primitive = Primitive { skinning, ..flood.build_primitive(sheet, patch, material) };
        let mesh = self.glb.mesh(Mesh::new(&name, primitive));
        let extras = flood.bounds_extras(sheet.bounds_of(vertices.into_iter()));
        [self.glb.node(Node { mesh, skin: Some(skin), extras, ..Node::named(name) }), skeleton]
    }

    /// Adds a root with these of the clip's joints under it, and their skin.
    fn add_skeleton(
        &mut self,
        sheet: &'a BakedSheet,
        name: &str,
        patch_number: usize,
        joints: &[usize],
    ) -> (NodeId, SkinId) {
        let clip = &sheet.clip;
        let origin = self.flood.source.origin;
        let children: Vec<NodeId> = joints.iter().map(|&joint| self.add_joint(clip, joint, patch_number)).collect();
        let root = self.glb.node(Node {
            transform: Transform::at_f32(origin),
            children: children.clone(),
            ..Node::named(format!("{name}_root"))
        });

        // Shared joints cannot collapse the mesh, so the root hides it in frames without water.
        if sheet.skin.shares_joints && clip.is_dry.contains(&true) {
            let scales: Vec<Vec3> = clip.is_dry.iter().map(|&is_dry| Vec3::splat(f32::from(!is_dry))).collect();
            self.animation.drive(root, self.glb.times(&clip.times), self.glb.scales(&scales));
        }

        let bind_positions = joints.iter().map(|&joint| clip.bind_pose.positions[joint] + origin);
        let bound_nodes = [(root, origin)].into_iter().chain(children.into_iter().zip(bind_positions));
        // Subtracting from zero, unlike negating, leaves no negative zero.
        let joints = bound_nodes.map(|(node, position)| (node, Mat4::from_translation(0.0 - position))).collect();
        // Blender names an armature after its skin, and would rename a mesh node of the same name.
        (root, self.glb.skin(Skin { name: format!("{name}_skin"), skeleton: root, joints }))
    }
}
