//! One patch: its skeleton, skin and mesh.

use bakehouse_model::writer::short_numbers;
use glam::{Mat4, Vec3};
use serde_json::json;

use super::Export;
use crate::grid::Patch;

impl Export<'_> {
    /// Returns the patch's two root nodes: the mesh and the skeleton.
    pub(super) fn patch(&mut self, patch: &Patch, number: usize, material: usize) -> [usize; 2] {
        let (flood, name) = (self.flood, format!("patch{number}"));
        let vertices = patch.vertices(&flood.grid);
        let used = flood.skin.joints_of(&vertices);
        let bound: Vec<Vec3> = used.iter().map(|&joint| flood.clip.bind.positions[joint] + flood.origin).collect();

        let mut joints: Vec<usize> = used.iter().map(|&joint| self.joint(joint, number)).collect();
        let place = short_numbers(&flood.origin.to_array());
        let root =
            self.glb.push("nodes", json!({"name": format!("{name}_root"), "translation": place, "children": joints}));
        joints.insert(0, root);
        if flood.skin.is_shared && flood.clip.is_dry.contains(&true) {
            let scales: Vec<Vec3> = flood.clip.is_dry.iter().map(|&is_dry| Vec3::splat(f32::from(!is_dry))).collect();
            let (times, scales) = (self.glb.times(&flood.clip.times), self.glb.data("scales", &scales));
            self.animation.track(root, "scale", times, scales);
        }
        let unbind: Vec<Mat4> =
            [&flood.origin].into_iter().chain(&bound).map(|&at| Mat4::from_translation(0.0 - at)).collect();
        let unbind = self.glb.data("inverse bind matrices", &unbind);
        let skin = self
            .glb
            .push("skins", json!({"name": name, "skeleton": root, "joints": joints, "inverseBindMatrices": unbind}));

        let mut triangles = patch.triangles(&flood.grid);
        // Cells that are always hidden between pieces would show as threads where vertices share joints.
        let is_shown = |corners: &[u32; 3]| !flood.hidden.contains(&corners.map(|it| vertices[it as usize] as u32));
        if triangles.iter().any(is_shown) {
            triangles.retain(is_shown);
        }
        let (attributes, indices) = (self.attributes(&vertices, Some(&used)), self.glb.indices(&triangles));
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
        let mesh = self.glb.push("meshes", json!({"name": name, "primitives": [primitive]}));
        let extras = json!({"clip_bounds": flood.clip_bounds(vertices.into_iter())});
        [self.glb.push("nodes", json!({"name": name, "mesh": mesh, "skin": skin, "extras": extras})), root]
    }

    /// A node for a joint, with its channels.
    fn joint(&mut self, joint: usize, patch_number: usize) -> usize {
        let clip = &self.flood.clip;
        let place = short_numbers(&clip.bind.positions[joint].to_array());
        let node = self.glb.push("nodes", json!({"name": format!("p{patch_number}j{joint}"), "translation": place}));
        self.animation.joint(&mut self.glb, node, clip, joint);
        node
    }
}
