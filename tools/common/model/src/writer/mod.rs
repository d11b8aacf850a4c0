//! Writes GLB files from typed parts. Only `extras` and the data of other people's extensions are JSON.
//!
//! Each method of [`Glb`] adds one part and returns its id, so a part is added before whatever refers to it.

mod accessor;
mod animation;
mod buffer_view;
mod document;
mod import;
mod material;
mod mesh;
mod node;
mod number;
mod prefabs;
#[cfg(test)]
mod tests;

use anyhow::{Result, bail};
use serde_json::Value;

pub use self::animation::{Animation, Keys, Times};
use self::buffer_view::BufferView;
use self::document::{Document, Scene};
pub use self::document::{ImageId, MaterialId, MeshId, NodeId, SkinId, TextureId};
pub use self::import::Import;
pub use self::material::{Filter, ImageFormat, Sampler};
pub use self::mesh::{Indices, Mesh, Primitive, Skinning};
pub use self::node::{Node, Skin, Transform};
pub use self::number::{short_numbers, widen};
pub use self::prefabs::{Prefabs, StoredPrefab};

const GLB_VERSION: u32 = 2;
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// A GLB file under construction.
pub struct Glb {
    document: Document,
    views: Vec<BufferView>,
    is_compressed: bool,
}

impl Glb {
    /// An empty file, whose `asset.generator` is this name.
    pub fn new(generator: &str) -> Self {
        Self { document: Document::new(generator), views: Vec::new(), is_compressed: false }
    }

    /// An empty file whose buffers will be compressed with EXT_meshopt_compression.
    pub fn compressed(generator: &str) -> Self {
        Self { is_compressed: true, ..Self::new(generator) }
    }

    /// Gives the file itself the data of an extension that a reader may ignore.
    pub fn extension(&mut self, name: &'static str, data: Value) {
        self.document.declare(name);
        self.document.extensions.insert(name, data);
    }

    /// As [`Self::finish`], with a credit in the file's copyright and in the scene's extras.
    pub fn finish_with_credit(mut self, roots: Vec<NodeId>, credit: Option<&str>) -> Result<Vec<u8>> {
        credit.into_iter().for_each(|notice| self.document.set_copyright(notice));
        self.finish(roots, credit.map_or(Value::Null, |credit| serde_json::json!({"credit": credit})))
    }

    /// The whole file, whose one scene has these top-level nodes. Null `extras` are left out. Importers drop a scene's
    /// extras, so each of those nodes repeats the ones that it does not have itself.
    pub fn finish(mut self, roots: Vec<NodeId>, extras: Value) -> Result<Vec<u8>> {
        for (key, value) in extras.as_object().into_iter().flatten() {
            for root in &roots {
                let own = &mut self.document.nodes[root.0].extras[key];
                if own.is_null() {
                    *own = value.clone();
                }
            }
        }
        self.document.scenes.push(Scene { nodes: roots, extras });
        let binary = buffer_view::lay_out(self.views, self.is_compressed, &mut self.document)?;
        let mut json = serde_json::to_vec(&self.document)?;
        json.resize(json.len().next_multiple_of(4), b' ');

        let chunks = [(b"JSON", json), (b"BIN\0", binary)];
        let chunks = || chunks.iter().filter(|(_, chunk)| !chunk.is_empty());
        let length = HEADER_BYTES + chunks().map(|(_, chunk)| CHUNK_HEADER_BYTES + chunk.len()).sum::<usize>();
        let Ok(length) = u32::try_from(length) else { bail!("the output would pass the 4 GiB that a GLB can hold") };
        let mut file = [*b"glTF", GLB_VERSION.to_le_bytes(), length.to_le_bytes()].concat();
        for (kind, chunk) in chunks() {
            file.extend((chunk.len() as u32).to_le_bytes());
            file.extend(*kind);
            file.extend(chunk);
        }
        Ok(file)
    }
}
