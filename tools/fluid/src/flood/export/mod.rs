//! Writes a flood as a GLB: one skin a patch, a node for each frame's mesh, and one animation.

mod emitters;
mod frame_meshes;
mod joints;
mod material;
mod patch;
mod remesh_textures;
mod vertex_animation;
mod vertices;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bakehouse_files::numbered;
use bakehouse_geometry::Bounds;
use bakehouse_model::writer::{Animation, Glb, NodeId};
use serde_json::{Value, json};

use self::joints::StoredKeys;
use super::{Flood, world_bounds_json};

const GENERATOR: &str = "bake-fluid";

/// A file that is being written.
struct Exporter<'a> {
    flood: &'a Flood<'a>,
    glb: Glb,
    animation: Animation,
    keys: StoredKeys<'a>,
}

impl Flood<'_> {
    /// The files to write for `-o output`, each with the patches that it holds.
    pub fn list_files(&self, output: &Path) -> Vec<(PathBuf, Range<usize>)> {
        let patches = 0..self.water.sheet.as_ref().map_or(0, |sheet| sheet.grid.patches.len());
        if self.settings.split_files {
            patches.map(|patch| (numbered(output, patch + 1), patch..patch + 1)).collect()
        } else {
            vec![(output.to_owned(), patches)]
        }
    }

    /// A GLB of some of the patches. The splash layer and the emitters go with the first.
    pub fn encode_glb(&self, patches: Range<usize>) -> Result<Vec<u8>> {
        let glb = if self.settings.compress { Glb::compressed(GENERATOR) } else { Glb::new(GENERATOR) };
        let mut exporter =
            Exporter { flood: self, glb, animation: Animation::new("flood"), keys: StoredKeys::default() };
        let roots = exporter.add_nodes(patches.clone())?;
        let Exporter { mut glb, animation, .. } = exporter;
        glb.animation(animation);

        let mut bounds = if patches.start == 0 { self.water.meshes.bounds() } else { Bounds::EMPTY };
        if let Some(sheet) = &self.water.sheet {
            let vertices = sheet.grid.patches[patches].iter().flat_map(|patch| patch.vertices(&sheet.grid));
            bounds = bounds.union(sheet.bounds_of(vertices));
        }
        glb.finish(roots, self.bounds_extras(bounds))
    }

    /// Extras with a box in world space that something never leaves, which an engine needs for culling.
    fn bounds_extras(&self, bounds: Bounds) -> Value {
        json!({"clip_bounds": world_bounds_json(bounds, self.source.origin)})
    }
}

impl Exporter<'_> {
    /// Returns the scene's top-level nodes.
    fn add_nodes(&mut self, patches: Range<usize>) -> Result<Vec<NodeId>> {
        let flood = self.flood;
        let mut material = self.build_material();
        let mut roots = Vec::new();
        let mut skins_material = None;
        match (&flood.water.sheet, flood.settings.vertex_animation) {
            (None, true) => return Ok(vec![self.add_remesh_textures(material)?]),
            (None, false) => {}
            (Some(sheet), true) => roots.push(self.add_vertex_animation(sheet, material.clone())?),
            (Some(sheet), false) => {
                let material = *skins_material.insert(self.glb.material(&material));
                roots.extend(patches.clone().flat_map(|index| self.add_patch(sheet, index, material)));
            }
        }
        if patches.start == 0 && flood.water.meshes.max_triangles() > 0 {
            if flood.water.sheet.is_some() {
                material.name = "splash".to_owned();
            }
            let material = skins_material.unwrap_or_else(|| self.glb.material(&material));
            roots.push(self.add_frame_meshes(material));
        }
        if patches.start == 0 && !flood.effects.emitters.is_empty() {
            roots.push(self.add_emitters());
        }
        Ok(roots)
    }
}
