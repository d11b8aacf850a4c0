//! The sheet as one still mesh, and textures that hold its vertices at every key.

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_model::Material;
use bakehouse_model::writer::{Filter, Mesh, Node, NodeId, short_numbers};
use bakehouse_texture::{Png, PngChannels};
use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use super::Exporter;
use crate::limits::{MAX_VERTEX_TEXTURE_WIDTH, texture_rows_per_key};
use crate::playback::BakedSheet;

/// Keeps the division by a flat flood's size finite.
const MIN_SIZE_M: f32 = 1e-9;

/// Textures with a texel for each of some vertices. Positions take two of 8 bits, since browsers and many importers
/// cut a PNG of 16 down.
pub(super) struct VertexTextures {
    corner: Vec3,
    size: Vec3,
    high_bytes: Vec<[u8; 3]>,
    low_bytes: Vec<[u8; 3]>,
    normals: Vec<[u8; 3]>,
}

impl VertexTextures {
    /// For positions within these bounds.
    pub fn new(bounds: Bounds) -> Self {
        let size = bounds.size().max(Vec3::splat(MIN_SIZE_M));
        Self { corner: bounds.min, size, high_bytes: Vec::new(), low_bytes: Vec::new(), normals: Vec::new() }
    }

    pub fn push(&mut self, position: Vec3, normal: Vec3) {
        let quantized = ((position - self.corner) / self.size * f32::from(u16::MAX)).round();
        let bytes = quantized.to_array().map(|coordinate| (coordinate as u16).to_be_bytes());
        self.high_bytes.push(bytes.map(|[high, _]| high));
        self.low_bytes.push(bytes.map(|[_, low]| low));
        self.normals.push((normal * 127.5 + 128.0).to_array().map(|channel| channel as u8));
    }
}

/// For each of `count` texels from the first, its centre in a texture that has this many keys of them.
pub(super) fn texel_uvs(count: usize, keys: usize) -> Vec<Vec2> {
    let width = count.min(MAX_VERTEX_TEXTURE_WIDTH);
    let size = Vec2::new(width as f32, (texture_rows_per_key(count) * keys) as f32);
    (0..count).map(|texel| (Vec2::new((texel % width) as f32, (texel / width) as f32) + 0.5) / size).collect()
}

impl Exporter<'_> {
    /// Adds the mesh, its material and its node. The second UV set has each vertex's texel in the first key.
    pub(super) fn add_vertex_animation(&mut self, sheet: &BakedSheet, mut material: Material) -> Result<NodeId> {
        let BakedSheet { grid, skin, clip, .. } = sheet;
        let count = grid.vertex_count();
        let width = count.min(MAX_VERTEX_TEXTURE_WIDTH);
        let mut textures = VertexTextures::new(sheet.bounds);
        for key in 0..clip.times.len() as u32 {
            let vertices = skin.positions_at(clip, key).into_iter().zip(skin.normals_at(clip, key));
            let padded =
                vertices.chain(std::iter::repeat((sheet.bounds.min, Vec3::Y))).take(count.next_multiple_of(width));
            padded.for_each(|(position, normal)| textures.push(position, normal));
        }
        let mut extras = self.add_vertex_textures(textures, width)?;
        extras["rows_a_key"] = json!(texture_rows_per_key(count));
        extras["key_seconds"] = json!(short_numbers(&clip.times));
        material.extras["vertex_animation"] = extras;

        let material = self.glb.material(&material);
        let mut primitive = self.flood.build_primitive(sheet, &grid.patches[0], material);
        primitive.uv_sets.push(texel_uvs(count, clip.times.len()));
        let mesh = self.glb.mesh(Mesh::new("flood", primitive));
        Ok(self.glb.node(Node { mesh, extras: self.flood.bounds_extras(sheet.bounds), ..Node::named("flood") }))
    }

    /// Adds the textures, and returns the extras that tell a shader how to read them.
    pub(super) fn add_vertex_textures(&mut self, textures: VertexTextures, width: usize) -> Result<Value> {
        let VertexTextures { corner, size, high_bytes, low_bytes, normals } = textures;
        let mut extras = json!({
            "corner": short_numbers(&(corner + self.flood.source.origin).to_array()),
            "size": short_numbers(&size.to_array()),
        });
        for (name, texels) in [("high_bytes", high_bytes), ("low_bytes", low_bytes), ("normals", normals)] {
            extras[name] = self.add_data_texture(name, texels, width)?;
        }
        Ok(extras)
    }

    /// Adds a texture that is read texel by texel, and returns its index. Its last row is padded.
    pub(super) fn add_data_texture(&mut self, name: &str, mut texels: Vec<[u8; 3]>, width: usize) -> Result<Value> {
        texels.resize(texels.len().next_multiple_of(width), [0; 3]);
        let png = Png::new(width, texels.len() / width, PngChannels::Rgb).encode_u8(texels.as_flattened())?;
        Ok(json!(self.add_texture(name, png, Filter::Nearest)))
    }
}
