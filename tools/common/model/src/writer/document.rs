//! The top level of the JSON chunk, and the ids that point into its lists.

use std::collections::{BTreeMap, BTreeSet};

use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::{accessor, animation, buffer_view, material, mesh, node};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
        pub struct $name(pub(super) usize);
    )*};
}

ids! {
    /// An accessor of the file.
    AccessorId,
    /// An image of the file.
    ImageId,
    /// A material of the file.
    MaterialId,
    /// A mesh of the file.
    MeshId,
    /// A node of the file.
    NodeId,
    /// A skin of the file.
    SkinId,
    /// A texture of the file. In `extras` it is its index.
    TextureId,
}

/// glTF allows no empty lists, so here and in every part they are left out.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    asset: Asset,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    extensions_used: BTreeSet<&'static str>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    extensions_required: BTreeSet<&'static str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub extensions: BTreeMap<&'static str, Value>,
    scene: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scenes: Vec<Scene>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "on_all_threads")]
    pub nodes: Vec<node::NodeJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skins: Vec<node::SkinJson>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "on_all_threads")]
    pub meshes: Vec<mesh::MeshJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub materials: Vec<material::MaterialJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub textures: Vec<material::TextureJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samplers: Vec<material::SamplerJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<material::ImageJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub animations: Vec<animation::Animation>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "on_all_threads")]
    pub accessors: Vec<accessor::Accessor>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buffer_views: Vec<buffer_view::BufferViewJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub buffers: Vec<buffer_view::Buffer>,
}

#[derive(Default, Serialize)]
struct Asset {
    version: &'static str,
    generator: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    copyright: Option<String>,
}

#[derive(Serialize)]
pub struct Scene {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeId>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub extras: Value,
}

impl Document {
    pub fn new(generator: &str) -> Self {
        Self { asset: Asset { version: "2.0", generator: generator.to_owned(), copyright: None }, ..Self::default() }
    }

    pub fn set_copyright(&mut self, notice: &str) {
        self.asset.copyright = Some(notice.to_owned());
    }

    /// Lists an extension that a reader may ignore.
    pub fn declare(&mut self, extension: &'static str) {
        self.extensions_used.insert(extension);
    }

    /// Lists an extension without which the file cannot be drawn.
    pub fn require(&mut self, extension: &'static str) {
        self.declare(extension);
        self.extensions_required.insert(extension);
    }
}

/// For the lists of which a city has hundreds of thousands of entries.
fn on_all_threads<S: Serializer>(list: &[impl Serialize + Sync], serializer: S) -> Result<S::Ok, S::Error> {
    const BATCH_SIZE: usize = 8192;
    let mut entries = serializer.serialize_seq(Some(list.len()))?;
    let write = |text: serde_json::Result<_>| entries.serialize_element(&text.map_err(S::Error::custom)?);
    bakehouse_files::pipelined(list.len(), BATCH_SIZE, |index| to_raw_value(&list[index]), write)?;
    entries.end()
}

/// Adds an item to one of the lists, and gives its index.
pub fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

/// Adds an item unless an equal one is there.
pub fn push_once<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| push(list, item))
}
