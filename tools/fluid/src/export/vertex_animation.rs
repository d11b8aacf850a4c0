//! The flood as one still mesh, and textures that hold its vertices at every key.

use anyhow::Result;
use bakehouse_model::writer::short_numbers;
use glam::{Vec2, Vec3};
use image::{Rgb, RgbImage};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Export;
use crate::png;

/// A key with more vertices takes several rows.
const WIDEST: usize = 4096;

pub fn rows_a_key(vertices: usize) -> usize {
    vertices.div_ceil(WIDEST)
}

impl Export<'_> {
    /// Positions take two textures of 8 bits, since browsers and many importers cut a PNG of 16 down.
    pub(super) fn vertex_textures(&mut self) -> Result<Value> {
        const NEAREST: u32 = 9728;
        let (flood, count) = (self.flood, self.flood.grid.vertex_count());
        let (width, size) = (count.min(WIDEST), flood.bounds.size().max(Vec3::splat(1e-9)));
        let rows = rows_a_key(count);
        let mut images = [(); 3].map(|()| RgbImage::new(width as u32, (rows * flood.clip.times.len()) as u32));
        for key in 0..flood.clip.times.len() as u32 {
            let turns = flood.clip.rotations_at(key);
            for (vertex, position) in flood.clip.translations_at(key).into_iter().enumerate() {
                let steps = ((position - flood.bounds.min) / size * 65_535.0)
                    .round()
                    .to_array()
                    .map(|it| (it as u16).to_be_bytes());
                let normal = (turns[vertex] * flood.skin.rest.orientations[vertex] * Vec3::Z * 127.5 + 128.0)
                    .to_array()
                    .map(|it| it as u8);
                for (image, texel) in images.iter_mut().zip([steps.map(|it| it[0]), steps.map(|it| it[1]), normal]) {
                    image.put_pixel((vertex % width) as u32, key * rows as u32 + (vertex / width) as u32, Rgb(texel));
                }
            }
        }
        let (low, sampler) = (
            flood.bounds.min + flood.origin,
            self.glb.push("samplers", json!({"magFilter": NEAREST, "minFilter": NEAREST})),
        );
        let mut fields = json!({
            "corner": short_numbers(&low.to_array()),
            "size": short_numbers(&size.to_array()),
            "rows_a_key": rows,
            "key_seconds": short_numbers(&flood.clip.times),
        });
        let files = images.par_iter().map(png::encode).collect::<Result<Vec<_>>>()?;
        for (name, file) in ["high_bytes", "low_bytes", "normals"].into_iter().zip(files) {
            fields[name] = json!(self.texture(name, file, sampler));
        }
        Ok(fields)
    }

    /// The mesh's node. Its second UV set finds each vertex's texel in the first key.
    pub(super) fn still_mesh(&mut self, material: usize) -> usize {
        let (flood, vertices) = (self.flood, Vec::from_iter(0..self.flood.grid.vertex_count()));
        let width = vertices.len().min(WIDEST);
        let size = Vec2::new(width as f32, (rows_a_key(vertices.len()) * flood.clip.times.len()) as f32);
        let texels: Vec<Vec2> =
            vertices.iter().map(|it| (Vec2::new((it % width) as f32, (it / width) as f32) + 0.5) / size).collect();
        let mut attributes = self.attributes(&vertices, None);
        attributes["TEXCOORD_1"] = json!(self.glb.attribute("TEXCOORD_1", &texels));
        let indices = self.glb.indices(&flood.grid.triangles());
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
        let mesh = self.glb.push("meshes", json!({"name": "flood", "primitives": [primitive]}));
        self.glb
            .push("nodes", json!({"name": "flood", "mesh": mesh, "extras": {"clip_bounds": flood.report.clip_bounds}}))
    }
}
