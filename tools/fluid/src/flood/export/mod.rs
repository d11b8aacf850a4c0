//! Writes patches as a GLB: one skin a patch, and one animation.

mod emitters;
mod joints;
mod material;
mod patch;
mod vertex_animation;
mod vertices;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bakehouse_files::numbered;
use bakehouse_model::writer::{Animation, Glb};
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
        let patches = 0..self.mesh.grid.patches.len();
        if self.settings.split_files {
            patches.map(|patch| (numbered(output, patch + 1), patch..patch + 1)).collect()
        } else {
            vec![(output.to_owned(), patches)]
        }
    }

    /// A GLB of some of the patches. The emitters go with the first.
    pub fn encode_glb(&self, patches: Range<usize>) -> Result<Vec<u8>> {
        let grid = &self.mesh.grid;
        let glb = if self.settings.compress { Glb::compressed(GENERATOR) } else { Glb::new(GENERATOR) };
        let mut exporter =
            Exporter { flood: self, glb, animation: Animation::new("flood"), keys: StoredKeys::default() };
        let material = exporter.add_material()?;
        let mut roots = Vec::new();
        if self.settings.vertex_animation {
            roots.push(exporter.add_still_mesh(material));
        } else {
            for index in patches.clone() {
                roots.extend(exporter.add_patch(&grid.patches[index], index + 1, material));
            }
        }
        if patches.start == 0 && !self.emitters.is_empty() {
            roots.push(exporter.add_emitters());
        }

        let Exporter { mut glb, animation, .. } = exporter;
        glb.animation(animation);
        let vertices = grid.patches[patches].iter().flat_map(|patch| patch.vertices(grid));
        glb.finish(roots, self.bounds_extras(vertices))
    }

    /// Extras with the box in world space that these vertices never leave, which an engine needs for culling.
    fn bounds_extras(&self, vertices: impl Iterator<Item = usize>) -> Value {
        json!({"clip_bounds": world_bounds_json(self.mesh.bounds_of(vertices), self.source.origin)})
    }
}
