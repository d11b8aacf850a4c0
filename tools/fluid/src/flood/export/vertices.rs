//! The vertices of a mesh, in the bind pose.

use std::collections::BTreeMap;

use bakehouse_model::writer::{Indices, MaterialId, Primitive, Skinning};
use glam::{Vec2, Vec3};

use crate::flood::Flood;
use crate::playback::BakedMesh;

impl Flood<'_> {
    /// A primitive with some of the grid's vertices. The triangles index into `vertices`.
    pub(super) fn build_primitive(
        &self,
        vertices: &[usize],
        triangles: Vec<[u32; 3]>,
        material: MaterialId,
    ) -> Primitive {
        let BakedMesh { grid, skin, .. } = &self.mesh;
        let rotate_axis =
            |axis: Vec3| vertices.iter().map(move |&vertex| (skin.rest.orientations[vertex] * axis).normalize());
        let uv = |&vertex: &usize| {
            let column = (vertex / grid.rows) as f32;
            let row = (vertex % grid.rows) as f32;
            Vec2::new(column / (grid.columns - 1) as f32, 1.0 - row / (grid.rows - 1) as f32)
        };
        let mut uv_sets = vec![vertices.iter().map(uv).collect()];
        if self.foam.is_some() {
            let foam_texel = |&vertex: &usize| Vec2::new((vertex as f32 + 0.5) / grid.vertex_count() as f32, 0.0);
            uv_sets.push(vertices.iter().map(foam_texel).collect());
        }
        Primitive {
            positions: vertices.iter().map(|&vertex| skin.rest.positions[vertex] + self.source.origin).collect(),
            normals: rotate_axis(Vec3::Z).collect(),
            tangents: rotate_axis(Vec3::X).map(|tangent| tangent.extend(1.0)).collect(),
            uv_sets,
            indices: Indices::Triangles(triangles),
            material: Some(material),
            ..Primitive::default()
        }
    }

    /// The joints and weights of some vertices, for a skin that has these joints after its root.
    pub(super) fn build_skinning(&self, vertices: &[usize], joints: &[usize]) -> Skinning {
        let index_in_skin: BTreeMap<usize, u16> = joints.iter().copied().zip(1..=u16::MAX).collect();
        let mut skinning = Skinning { joints: Vec::new(), weights: Vec::new() };
        for &vertex in vertices {
            let weights = &self.mesh.skin.weights[vertex];
            let slot_joint = |slot: usize| {
                if weights.weights[slot] > 0.0 { index_in_skin[&(weights.joints[slot] as usize)] } else { 0 }
            };
            skinning.joints.push(std::array::from_fn(slot_joint));
            skinning.weights.push(weights.weight_bytes());
        }
        skinning
    }
}
