//! One patch: its skeleton, skin and mesh.

use bakehouse_model::writer::{MaterialId, Mesh, Node, NodeId, Primitive, Skin, SkinId, Transform};
use glam::{Mat4, Vec3};

use super::Exporter;
use crate::projection::Patch;

impl Exporter<'_> {
    /// Adds a patch, and returns its two root nodes: the mesh and the skeleton.
    pub(super) fn add_patch(&mut self, patch: &Patch, number: usize, material: MaterialId) -> [NodeId; 2] {
        let flood = self.flood;
        let name = format!("patch{number}");
        let vertices = patch.vertices(&flood.mesh.grid);
        let joints = flood.mesh.skin.used_joints(&vertices);
        let (skeleton, skin) = self.add_skeleton(&name, number, &joints);

        let mut triangles = patch.triangles(&flood.mesh.grid);
        // Cells that are always hidden between pieces would show as slivers where vertices share joints.
        // A patch that has no others keeps them, since a glTF mesh cannot be empty.
        let is_shown = |corners: &[u32; 3]| {
            !flood.mesh.hidden_triangles.contains(&corners.map(|corner| vertices[corner as usize] as u32))
        };
        if triangles.iter().any(is_shown) {
            triangles.retain(is_shown);
        }
        let skinning = Some(flood.build_skinning(&vertices, &joints));
        let primitive = Primitive { skinning, ..flood.build_primitive(&vertices, triangles, material) };
        let mesh = self.glb.mesh(Mesh::new(&name, primitive));
        let extras = flood.bounds_extras(vertices.into_iter());
        [self.glb.node(Node { mesh, skin: Some(skin), extras, ..Node::named(name) }), skeleton]
    }

    /// Adds a root with these of the clip's joints under it, and their skin.
    fn add_skeleton(&mut self, name: &str, patch_number: usize, joints: &[usize]) -> (NodeId, SkinId) {
        let clip = &self.flood.mesh.clip;
        let origin = self.flood.source.origin;
        let children: Vec<NodeId> = joints.iter().map(|&joint| self.add_joint(joint, patch_number)).collect();
        let root = self.glb.node(Node {
            transform: Transform::at_f32(origin),
            children: children.clone(),
            ..Node::named(format!("{name}_root"))
        });

        // Shared joints cannot collapse the mesh, so the root hides it in frames without water.
        if self.flood.mesh.skin.shares_joints && clip.is_dry.contains(&true) {
            let scales: Vec<Vec3> = clip.is_dry.iter().map(|&is_dry| Vec3::splat(f32::from(!is_dry))).collect();
            self.animation.drive(root, self.glb.times(&clip.times), self.glb.scales(&scales));
        }

        let bind_positions = joints.iter().map(|&joint| clip.bind_pose.positions[joint] + origin);
        let bound_nodes = [(root, origin)].into_iter().chain(children.into_iter().zip(bind_positions));
        // Subtracting from zero, unlike negating, leaves no negative zero.
        let joints = bound_nodes.map(|(node, position)| (node, Mat4::from_translation(0.0 - position))).collect();
        (root, self.glb.skin(Skin { name: name.to_owned(), skeleton: root, joints }))
    }
}
