//! The flood as one still mesh, and textures that hold its vertices at every key.

use anyhow::Result;
use bakehouse_model::writer::{Filter, MaterialId, Mesh, Node, NodeId, short_numbers};
use bakehouse_texture::{Png, PngChannels};
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Exporter;
use crate::limits::{MAX_VERTEX_TEXTURE_WIDTH, texture_rows_per_key};
use crate::playback::BakedMesh;

/// Keeps the division by a flat flood's size finite.
const MIN_SIZE_M: f32 = 1e-9;
/// Positions take two textures of 8 bits, since browsers and many importers cut a PNG of 16 down.
const TEXTURE_NAMES: [&str; 3] = ["high_bytes", "low_bytes", "normals"];

impl Exporter<'_> {
    /// Adds the textures, and returns the extras that tell a shader how to read them.
    pub(super) fn add_vertex_textures(&mut self) -> Result<Value> {
        let mesh = &self.flood.mesh;
        let size = mesh.bounds.size().max(Vec3::splat(MIN_SIZE_M));
        let mut extras = json!({
            "corner": short_numbers(&(mesh.bounds.min + self.flood.source.origin).to_array()),
            "size": short_numbers(&size.to_array()),
            "rows_a_key": texture_rows_per_key(mesh.grid.vertex_count()),
            "key_seconds": short_numbers(&mesh.clip.times),
        });

        let [width, height] = texture_size(mesh);
        let encode = |image: &Vec<[u8; 3]>| Png::new(width, height, PngChannels::Rgb).encode_u8(image.as_flattened());
        let files = fill_textures(mesh, size).par_iter().map(encode).collect::<Result<Vec<_>>>()?;
        for (name, file) in TEXTURE_NAMES.into_iter().zip(files) {
            extras[name] = json!(self.add_texture(name, file, Filter::Nearest));
        }
        Ok(extras)
    }

    /// Adds the mesh and its node. The second UV set has each vertex's texel in the first key.
    pub(super) fn add_still_mesh(&mut self, material: MaterialId) -> NodeId {
        let flood = self.flood;
        let vertices = Vec::from_iter(0..flood.mesh.grid.vertex_count());
        let [width, height] = texture_size(&flood.mesh);
        let texel_uv = |vertex: &usize| {
            (Vec2::new((vertex % width) as f32, (vertex / width) as f32) + 0.5) / Vec2::new(width as f32, height as f32)
        };
        let mut primitive = flood.build_primitive(&vertices, flood.mesh.grid.triangles(), material);
        primitive.uv_sets.push(vertices.iter().map(texel_uv).collect());

        let mesh = self.glb.mesh(Mesh::new("flood", primitive));
        self.glb.node(Node { mesh, extras: flood.bounds_extras(vertices.into_iter()), ..Node::named("flood") })
    }
}

/// The width and height of each texture.
fn texture_size(mesh: &BakedMesh) -> [usize; 2] {
    let vertices = mesh.grid.vertex_count();
    [vertices.min(MAX_VERTEX_TEXTURE_WIDTH), texture_rows_per_key(vertices) * mesh.clip.times.len()]
}

/// The texels of each of [`TEXTURE_NAMES`]. Positions are 16-bit fractions of `size`, from the bounds' lowest corner.
fn fill_textures(mesh: &BakedMesh, size: Vec3) -> [Vec<[u8; 3]>; 3] {
    let [width, height] = texture_size(mesh);
    let texels_per_key = texture_rows_per_key(mesh.grid.vertex_count()) * width;
    let mut images = TEXTURE_NAMES.map(|_| vec![[0u8; 3]; width * height]);
    let [high_bytes, low_bytes, normals] = &mut images;
    for key in 0..mesh.clip.times.len() {
        let rotations = mesh.clip.rotations_at(key as u32);
        for (vertex, position) in mesh.clip.translations_at(key as u32).into_iter().enumerate() {
            let texel = key * texels_per_key + vertex;
            let quantized = ((position - mesh.bounds.min) / size * f32::from(u16::MAX)).round();
            let bytes = quantized.to_array().map(|coordinate| (coordinate as u16).to_be_bytes());
            high_bytes[texel] = bytes.map(|[high, _]| high);
            low_bytes[texel] = bytes.map(|[_, low]| low);

            let normal = rotations[vertex] * mesh.skin.rest.orientations[vertex] * Vec3::Z;
            normals[texel] = (normal * 127.5 + 128.0).to_array().map(|channel| channel as u8);
        }
    }
    images
}
