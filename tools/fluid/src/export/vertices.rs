//! The vertices of a mesh, in the bind pose.

use std::collections::BTreeMap;

use bakehouse_model::writer::{Indices, MaterialId, Primitive, Skinning};
use glam::{Vec2, Vec3};

use crate::Flood;

impl Flood<'_> {
    /// Some of the grid's vertices, and triangles that count among those.
    pub(super) fn primitive(&self, vertices: &[usize], triangles: Vec<[u32; 3]>, material: MaterialId) -> Primitive {
        let Self { grid, skin, .. } = self;
        let turned =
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
            normals: turned(Vec3::Z).collect(),
            tangents: turned(Vec3::X).map(|tangent| tangent.extend(1.0)).collect(),
            uv_sets,
            indices: Indices::Triangles(triangles),
            material: Some(material),
            ..Primitive::default()
        }
    }

    /// Those vertices' weights, for a skin that has these joints after its root.
    pub(super) fn skinning(&self, vertices: &[usize], joints: &[usize]) -> Skinning {
        let in_skin: BTreeMap<usize, u16> = joints.iter().copied().zip(1..=u16::MAX).collect();
        let blends = || vertices.iter().map(|&vertex| self.skin.blends[vertex]);
        let joints = blends().map(|blend| {
            [0, 1, 2, 3].map(|slot| if blend.weights[slot] > 0.0 { in_skin[&(blend.joints[slot] as usize)] } else { 0 })
        });
        Skinning { joints: joints.collect(), weights: blends().map(|blend| blend.bytes()).collect() }
    }
}
