//! Writes patches as a GLB: one skin a patch, and one animation.

mod emitters;
mod joints;
mod material;
mod patch;
pub mod vertex_animation;
mod vertices;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bakehouse_files::numbered;
use bakehouse_model::writer::{Animation, Glb};
use serde_json::json;

use self::joints::StoredKeys;
use crate::Flood;

const GENERATOR: &str = "bake-fluid";

/// A file that is being written.
struct Export<'a> {
    flood: &'a Flood<'a>,
    glb: Glb,
    animation: Animation,
    keys: StoredKeys<'a>,
}

impl Flood<'_> {
    /// The files that stand for `output`, each with the patches that it holds.
    pub fn files(&self, output: &Path) -> Vec<(PathBuf, Range<usize>)> {
        let patches = 0..self.grid.patches.len();
        if self.settings.split_files {
            patches.map(|patch| (numbered(output, patch + 1), patch..patch + 1)).collect()
        } else {
            vec![(output.to_owned(), patches)]
        }
    }

    /// A GLB of some of the patches. The emitters go with the first.
    pub fn glb(&self, patches: Range<usize>) -> Result<Vec<u8>> {
        let glb = if self.settings.compress { Glb::compressed(GENERATOR) } else { Glb::new(GENERATOR) };
        let mut export = Export { flood: self, glb, animation: Animation::new("flood"), keys: StoredKeys::default() };
        let material = export.material()?;
        let mut roots = Vec::new();
        if self.settings.vertex_animation {
            roots.push(export.still_mesh(material));
        } else {
            roots
                .extend(patches.clone().flat_map(|index| export.patch(&self.grid.patches[index], index + 1, material)));
        }
        if patches.start == 0 && !self.emitters.is_empty() {
            roots.push(export.emitters());
        }

        let Export { mut glb, animation, .. } = export;
        glb.animation(animation);
        let vertices = self.grid.patches[patches].iter().flat_map(|patch| patch.vertices(&self.grid));
        glb.finish(roots, json!({"clip_bounds": self.clip_bounds(vertices)}))
    }
}
