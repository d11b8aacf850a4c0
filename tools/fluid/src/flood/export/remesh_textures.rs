//! The frames' meshes as one still mesh of separate triangles, and textures that say where their corners go.
//!
//! A lookup texture gives each corner a vertex in each frame, so that a vertex is stored once for all its triangles.

use anyhow::Result;
use bakehouse_model::Material;
use bakehouse_model::writer::{Indices, Mesh, Node, NodeId, Primitive, short_numbers, widen};
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde_json::json;

use super::Exporter;
use super::vertex_animation::{VertexTextures, texel_uvs};
use crate::limits::{MAX_VERTEX_TEXTURE_WIDTH, texture_rows_per_key};
use crate::meshes::FrameMesh;

/// Keeps the division by the offsets' range finite on still water.
const MIN_OFFSET_RANGE_M: f32 = 1e-9;

impl Exporter<'_> {
    /// Adds the mesh, its material and its node. The second UV set has each corner's texel in the first key.
    pub(super) fn add_remesh_textures(&mut self, mut material: Material) -> Result<NodeId> {
        let flood = self.flood;
        let meshes = &flood.water.meshes;
        let corner_count = 3 * meshes.max_triangles();
        let width = corner_count.min(MAX_VERTEX_TEXTURE_WIDTH);
        let all_offsets = || meshes.frames.iter().flat_map(|mesh| &mesh.offsets);
        let offset_range = all_offsets().map(|offset| offset.abs().max_element()).fold(MIN_OFFSET_RANGE_M, f32::max);

        let mut textures = VertexTextures::new(flood.water.bounds);
        let mut lookup = Vec::new();
        let mut first_vertices = vec![0];
        for FrameMesh { surface, .. } in &meshes.frames {
            surface
                .mesh
                .positions
                .iter()
                .zip(&surface.normals)
                .for_each(|(&position, &normal)| textures.push(position, normal));
            // Spare corners all take the frame's first vertex, so their triangles have no area.
            let corners = surface.mesh.triangles.as_flattened().iter().copied().chain(std::iter::repeat(0));
            let encode = |vertex: u32| [vertex >> 16, vertex >> 8, vertex].map(|byte| byte as u8);
            lookup.extend(corners.take(corner_count.next_multiple_of(width)).map(encode));
            first_vertices.push(first_vertices[first_vertices.len() - 1] + surface.normals.len());
        }
        let encode_offset =
            |offset: &Vec3| (offset / offset_range * 127.0 + 128.0).round().to_array().map(|byte| byte as u8);

        let mut extras = self.add_vertex_textures(textures, width)?;
        extras["offsets"] = self.add_data_texture("offsets", all_offsets().map(encode_offset).collect(), width)?;
        extras["offset_range"] = json!(widen(offset_range));
        let encode_turn = |turn: &Vec3| (turn * 63.5 + 128.0).round().to_array().map(|byte| byte as u8);
        let turns = meshes.frames.iter().flat_map(|mesh| &mesh.turns).map(encode_turn).collect();
        extras["turns"] = self.add_data_texture("turns", turns, width)?;
        extras["uv_corner"] = json!(short_numbers(&(meshes.uv_rectangle().0 + flood.source.origin.xz()).to_array()));
        extras["lookup"] = self.add_data_texture("lookup", lookup, width)?;
        extras["rows_a_key"] = json!(texture_rows_per_key(corner_count));
        extras["first_vertices"] = json!(first_vertices[..meshes.frames.len()]);
        extras["key_seconds"] =
            json!(short_numbers(&flood.source.frames().iter().map(|frame| frame.seconds as f32).collect::<Vec<_>>()));
        material.extras["remesh_animation"] = extras;

        let material = Some(self.glb.material(&material));
        let mut primitive = Primitive { material, ..self.build_separate_triangles() };
        primitive.uv_sets.push(texel_uvs(corner_count, meshes.frames.len()));
        let mesh = self.glb.mesh(Mesh::new("flood", primitive));
        Ok(self.glb.node(Node { mesh, extras: flood.bounds_extras(flood.water.bounds), ..Node::named("flood") }))
    }

    /// The heaviest frame's triangles, each with its own corners. They show where no shader plays the textures.
    fn build_separate_triangles(&self) -> Primitive {
        let frames = self.flood.water.meshes.frames.iter();
        let Some(FrameMesh { surface, uvs, .. }) = frames.max_by_key(|mesh| mesh.surface.mesh.triangles.len()) else {
            return Primitive::default();
        };
        let corners = || surface.mesh.triangles.as_flattened().iter().map(|&corner| corner as usize);
        let uvs: Vec<Vec2> = corners().map(|corner| uvs[corner]).collect();
        Primitive {
            positions: corners().map(|corner| surface.mesh.positions[corner] + self.flood.source.origin).collect(),
            normals: corners().map(|corner| surface.normals[corner]).collect(),
            indices: Indices::Triangles(
                (0..uvs.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect(),
            ),
            uv_sets: vec![uvs],
            ..Primitive::default()
        }
    }
}
