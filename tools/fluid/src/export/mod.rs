//! Writes patches as a GLB: one skin a patch, and one animation.

mod animation;
mod attributes;
mod emitters;
mod material;
mod patch;
pub mod vertex_animation;

use std::ops::Range;

use anyhow::Result;
use bakehouse_model::writer::Glb;
use serde_json::json;

use self::animation::Animation;
use crate::Flood;

/// A file in the making.
struct Export<'a> {
    flood: &'a Flood,
    glb: Glb,
    animation: Animation<'a>,
}

impl Flood {
    /// A GLB of some of the patches. With `compress` it needs EXT_meshopt_compression.
    pub fn glb(&self, patches: Range<usize>, compress: bool) -> Result<Vec<u8>> {
        let glb = Glb::new("bake-fluid", compress);
        let mut export = Export { flood: self, glb, animation: Animation::default() };
        let (material, mut roots) = (export.material()?, Vec::new());
        for number in patches.clone() {
            match self.has_vertex_textures {
                true => roots.push(export.still_mesh(material)),
                false => roots.extend(export.patch(&self.grid.patches[number], number + 1, material)),
            }
        }
        roots.extend((patches.start == 0 && !self.emitters.is_empty()).then(|| export.emitters()));
        let Export { mut glb, animation, .. } = export;
        animation.finish(&mut glb);
        let vertices = self.grid.patches[patches].iter().flat_map(|patch| patch.vertices(&self.grid));
        glb.scene(&roots, json!({"clip_bounds": self.clip_bounds(vertices)}));
        glb.finish()
    }
}
