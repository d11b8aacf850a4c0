//! The flood as one still mesh, and textures that hold its vertices at every key.

use anyhow::Result;
use bakehouse_model::writer::{Filter, MaterialId, Mesh, Node, NodeId, short_numbers};
use bakehouse_texture::{Png, PngChannels};
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Export;
use crate::Flood;

/// A key with more vertices takes several rows.
const MAX_WIDTH: usize = 4096;
/// Keeps the division by a flat flood's size finite.
const MIN_SIZE_M: f32 = 1e-9;

pub fn rows_a_key(vertices: usize) -> usize {
    vertices.div_ceil(MAX_WIDTH)
}

fn texture_size(flood: &Flood) -> [usize; 2] {
    let vertices = flood.grid.vertex_count();
    [vertices.min(MAX_WIDTH), rows_a_key(vertices) * flood.clip.times.len()]
}

impl Export<'_> {
    /// Positions take two textures of 8 bits, since browsers and many importers cut a PNG of 16 down.
    pub(super) fn vertex_textures(&mut self) -> Result<Value> {
        let flood = self.flood;
        let [width, height] = texture_size(flood);
        let rows = rows_a_key(flood.grid.vertex_count());
        let size = flood.bounds.size().max(Vec3::splat(MIN_SIZE_M));
        let mut images = [(); 3].map(|()| vec![[0u8; 3]; width * height]);
        for key in 0..flood.clip.times.len() {
            let rotations = flood.clip.rotations_at(key as u32);
            for (vertex, position) in flood.clip.translations_at(key as u32).into_iter().enumerate() {
                let steps = ((position - flood.bounds.min) / size * f32::from(u16::MAX)).round();
                let steps = steps.to_array().map(|step| (step as u16).to_be_bytes());
                let normal = rotations[vertex] * flood.skin.rest.orientations[vertex] * Vec3::Z;
                let normal = (normal * 127.5 + 128.0).to_array().map(|channel| channel as u8);
                let texels = [steps.map(|[high, _]| high), steps.map(|[_, low]| low), normal];
                images.iter_mut().zip(texels).for_each(|(image, texel)| image[key * rows * width + vertex] = texel);
            }
        }

        let mut fields = json!({
            "corner": short_numbers(&(flood.bounds.min + flood.source.origin).to_array()),
            "size": short_numbers(&size.to_array()),
            "rows_a_key": rows,
            "key_seconds": short_numbers(&flood.clip.times),
        });
        let encode = |image: &Vec<[u8; 3]>| Png::new(width, height, PngChannels::Rgb).encode_u8(image.as_flattened());
        let files = images.par_iter().map(encode).collect::<Result<Vec<_>>>()?;
        for (name, file) in ["high_bytes", "low_bytes", "normals"].into_iter().zip(files) {
            fields[name] = json!(self.texture(name, file, Filter::Nearest));
        }
        Ok(fields)
    }

    /// The mesh's node. Its second UV set finds each vertex's texel in the first key.
    pub(super) fn still_mesh(&mut self, material: MaterialId) -> NodeId {
        let flood = self.flood;
        let vertices = Vec::from_iter(0..flood.grid.vertex_count());
        let [width, height] = texture_size(flood);
        let texel = |vertex: &usize| {
            (Vec2::new((vertex % width) as f32, (vertex / width) as f32) + 0.5) / Vec2::new(width as f32, height as f32)
        };
        let mut primitive = flood.primitive(&vertices, flood.grid.triangles(), material);
        primitive.uv_sets.push(vertices.iter().map(texel).collect());
        let mesh = self.glb.mesh(Mesh::new("flood", primitive));
        self.glb.node(Node { mesh, extras: json!({"clip_bounds": flood.report.clip_bounds}), ..Node::named("flood") })
    }
}
