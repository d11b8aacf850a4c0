//! Writes GLB files from typed parts. Only `extras` and the data of other people's extensions are JSON.
//!
//! Each method of [`Glb`] adds one part and returns its id, so a part is added before whatever refers to it.

mod accessor;
mod animation;
mod buffer_view;
mod document;
mod file;
mod import;
mod lights;
mod material;
mod mesh;
mod node;
mod number;
mod prefabs;
#[cfg(test)]
mod tests;

use anyhow::Result;
use serde_json::Value;

pub use self::animation::{Animation, Keys, Times};
use self::buffer_view::BufferView;
use self::document::{Document, Scene};
pub use self::document::{ImageId, MaterialId, MeshId, NodeId, SkinId, TextureId};
pub use self::file::GlbFile;
pub use self::import::{Import, MAX_TRANSFORM_ERROR};
pub use self::lights::LightId;
pub use self::material::{Filter, ImageFormat, Sampler};
pub use self::mesh::{Indices, Mesh, Primitive, Skinning};
pub use self::node::{Node, Skin, Transform};
pub use self::number::{short_numbers, widen};
pub use self::prefabs::{Prefabs, StoredPrefab};

/// A GLB file under construction.
pub struct Glb {
    document: Document,
    views: Vec<BufferView>,
    /// As KHR_lights_punctual lists them.
    lights: Vec<Value>,
    is_compressed: bool,
}

impl Glb {
    /// An empty file, whose `asset.generator` is this name.
    pub fn new(generator: &str) -> Self {
        Self { document: Document::new(generator), views: Vec::new(), lights: Vec::new(), is_compressed: false }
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

    /// As [`Self::finish`], for a city: with a credit in the file's copyright and in the scene's extras, and not yet written.
    pub fn finish_with_credit(mut self, roots: Vec<NodeId>, credit: Option<&str>) -> Result<GlbFile> {
        credit.into_iter().for_each(|notice| self.document.set_copyright(notice));
        self.lay_out(roots, credit.map_or(Value::Null, |credit| serde_json::json!({"credit": credit})))
    }

    /// The whole file, whose one scene has these top-level nodes. Null `extras` are left out. Importers drop a scene's
    /// extras, so each of those nodes repeats the ones that it does not have itself.
    pub fn finish(self, roots: Vec<NodeId>, extras: Value) -> Result<Vec<u8>> {
        self.lay_out(roots, extras)?.to_bytes()
    }

    fn lay_out(mut self, roots: Vec<NodeId>, extras: Value) -> Result<GlbFile> {
        if let Some(shared) = extras.as_object().filter(|shared| !shared.is_empty()) {
            roots.iter().try_for_each(|root| self.document.nodes[root.0].inherit(shared))?;
        }
        self.list_lights();
        self.document.scenes.push(Scene { nodes: roots, extras });
        let binary = buffer_view::lay_out(self.views, self.is_compressed, &mut self.document)?;
        Ok(GlbFile { document: self.document, binary })
    }
}
