//! The vertices of the sheet's meshes, in the bind pose.

use std::collections::BTreeMap;

use bakehouse_model::writer::{Indices, MaterialId, Primitive, Skinning};
use glam::{Vec2, Vec3};

use crate::flood::Flood;
use crate::playback::BakedSheet;
use crate::projection::Patch;

impl Flood<'_> {
    pub(super) fn build_primitive(&self, sheet: &BakedSheet, patch: &Patch, material: MaterialId) -> Primitive {
        let BakedSheet { grid, skin, .. } = sheet;
        let vertices = patch.vertices(grid);
        let mut triangles = patch.triangles(grid);
        let is_shown = |corners: &[u32; 3]| {
            !sheet.hidden_triangles.contains(&corners.map(|corner| vertices[corner as usize] as u32))
        };
        triangles.retain(is_shown);
        // A glTF mesh cannot be empty, so a patch that is never on the water keeps a triangle without area.
        if triangles.is_empty() {
            triangles.push([0; 3]);
        }

        let rotate_axis =
            |axis: Vec3| vertices.iter().map(move |&vertex| (skin.rest.orientations[vertex] * axis).normalize());
        let uvs = vertices.iter().map(|&vertex| sheet.uvs.uvs[vertex]).collect();
        Primitive {
            positions: vertices.iter().map(|&vertex| skin.rest.positions[vertex] + self.source.origin).collect(),
            normals: rotate_axis(Vec3::Z).collect(),
            tangents: rotate_axis(Vec3::X).map(|tangent| tangent.extend(1.0)).collect(),
            uv_sets: [uvs].into_iter().chain(self.foam_uvs(vertices.iter().copied())).collect(),
            indices: Indices::Triangles(triangles),
            material: Some(material),
            ..Primitive::default()
        }
    }

    /// The column of the foam texture for each of some vertices of the grid, if there is such a texture.
    pub(super) fn foam_uvs(&self, vertices: impl Iterator<Item = usize>) -> Option<Vec<Vec2>> {
        let sheet = self.water.sheet.as_ref().filter(|_| self.effects.foam.is_some())?;
        Some(vertices.map(|vertex| Vec2::new((vertex as f32 + 0.5) / sheet.grid.vertex_count() as f32, 0.0)).collect())
    }
}

/// The joints and weights of some vertices, for a skin that has these joints after its root.
pub(super) fn build_skinning(sheet: &BakedSheet, vertices: &[usize], joints: &[usize]) -> Skinning {
    let index_in_skin: BTreeMap<usize, u16> = joints.iter().copied().zip(1..=u16::MAX).collect();
    let mut skinning = Skinning { joints: Vec::new(), weights: Vec::new() };
    for &vertex in vertices {
        let weights = &sheet.skin.weights[vertex];
        let slot_joint =
            |slot: usize| if weights.weights[slot] > 0.0 { index_in_skin[&(weights.joints[slot] as usize)] } else { 0 };
        skinning.joints.push(std::array::from_fn(slot_joint));
        skinning.weights.push(weights.weight_bytes());
    }
    skinning
}
