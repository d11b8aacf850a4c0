//! One patch: its skeleton, skin and mesh.

use bakehouse_model::writer::{MaterialId, Mesh, Node, NodeId, Primitive, Skin, SkinId, Transform};
use glam::{Mat4, Vec3};
use serde_json::json;

use super::Export;
use crate::grid::Patch;

impl Export<'_> {
    /// Returns the patch's two root nodes: the mesh and the skeleton.
    pub(super) fn patch(&mut self, patch: &Patch, number: usize, material: MaterialId) -> [NodeId; 2] {
        let flood = self.flood;
        let name = format!("patch{number}");
        let vertices = patch.vertices(&flood.grid);
        let joints = flood.skin.joints_of(&vertices);
        let (skeleton, skin) = self.skeleton(&name, number, &joints);

        let mut triangles = patch.triangles(&flood.grid);
        // Cells that are always hidden between pieces would show as threads where vertices share joints.
        let is_shown =
            |corners: &[u32; 3]| !flood.hidden.contains(&corners.map(|corner| vertices[corner as usize] as u32));
        if triangles.iter().any(is_shown) {
            triangles.retain(is_shown);
        }
        let skinning = Some(flood.skinning(&vertices, &joints));
        let primitive = Primitive { skinning, ..flood.primitive(&vertices, triangles, material) };
        let mesh = self.glb.mesh(Mesh::new(&name, primitive));
        let extras = json!({"clip_bounds": flood.clip_bounds(vertices.into_iter())});
        [self.glb.node(Node { mesh, skin: Some(skin), extras, ..Node::named(name) }), skeleton]
    }

    /// A root with these of the clip's joints under it, and their skin.
    fn skeleton(&mut self, name: &str, patch_number: usize, joints: &[usize]) -> (NodeId, SkinId) {
        let clip = &self.flood.clip;
        let origin = self.flood.source.origin;
        let children: Vec<NodeId> = joints.iter().map(|&joint| self.joint(joint, patch_number)).collect();
        let root = self.glb.node(Node {
            transform: Transform::at_f32(origin),
            children: children.clone(),
            ..Node::named(format!("{name}_root"))
        });
        if self.flood.skin.is_shared && clip.is_dry.contains(&true) {
            let scales: Vec<Vec3> = clip.is_dry.iter().map(|&is_dry| Vec3::splat(f32::from(!is_dry))).collect();
            self.animation.drive(root, self.glb.times(&clip.times), self.glb.scales(&scales));
        }

        let bind_positions = joints.iter().map(|&joint| clip.bind.positions[joint] + origin);
        let bound = [(root, origin)].into_iter().chain(children.into_iter().zip(bind_positions));
        // Subtracting from zero, unlike negating, leaves no negative zero.
        let joints = bound.map(|(node, position)| (node, Mat4::from_translation(0.0 - position))).collect();
        (root, self.glb.skin(Skin { name: name.to_owned(), skeleton: root, joints }))
    }
}
