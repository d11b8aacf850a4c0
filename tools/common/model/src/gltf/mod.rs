//! glTF 2 and GLB.

mod accessor;
mod animation;
mod budget;
mod buffers;
mod document;
mod draco;
mod fields;
mod instances;
mod materials;
mod meshes;
mod meshopt;
mod nodes;
mod playback;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bakehouse_files::{Inputs, text};

use self::budget::MemoryBudget;
use self::buffers::Buffers;
use self::document::{Document, convert_each, convert_many};
use self::meshes::RestPose;
use self::playback::Playback;
use super::{Model, Pose};

/// Extensions that may be required and are read in full.
const SUPPORTED_EXTENSIONS: [&str; 16] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];

/// The file's header and the header of its JSON chunk.
const MIN_GLB_BYTES: usize = 20;

/// A document with its binary data, decompressed.
struct Reader<'a> {
    document: &'a Document,
    views: Vec<Cow<'a, [u8]>>,
    budget: MemoryBudget,
    playback: Playback,
}

/// Without a pose, only the animation of cameras is read.
pub(super) fn read(path: &Path, bytes: &[u8], pose: Option<Pose>, inputs: &Inputs) -> Result<Model> {
    let (document, binary_chunk) = parse_document(bytes)?;
    let mut model = Model { unread_lighting: check_extensions(&document)?, ..Model::default() };
    let budget = MemoryBudget::new();
    budget.add_stored_bytes(bytes.len());
    let buffers = Buffers::load(&document, binary_chunk.as_deref(), path, inputs, &budget)?;
    let views = convert_each(&document.buffer_views, "buffer view", |view| buffers.read_view(view, &budget))?;
    let mut reader = Reader { document: &document, views, budget, playback: Playback::default() };
    if let Some(pose) = pose {
        reader.playback = reader.read_playback(pose)?;
    }

    model.images = convert_each(&document.images, "image", |image| reader.read_image(image))?;
    model.materials = convert_each(&document.materials, "material", |material| reader.read_material(material))?;
    let read_mesh = |mesh: &_| reader.read_mesh(mesh, &RestPose::of_mesh(mesh));
    model.meshes = convert_many(&document.meshes, "mesh", read_mesh)?;
    model.skins = convert_each(&document.skins, "skin", |skin| reader.read_skin(skin))?;
    model.nodes = reader.read_hierarchy()?;
    model.roots = reader.read_roots(&model.nodes)?;
    reader.populate_scene(&mut model)?;
    reader.find_reaches(&mut model)?;
    reader.animate_cameras(&mut model)?;
    reader.read_visibility_keys(&mut model);
    Ok(model)
}

fn parse_document(bytes: &[u8]) -> Result<(Document, Option<Cow<'_, [u8]>>)> {
    let (json, binary_chunk) = if bytes.starts_with(b"glTF") {
        let glb = split_glb(bytes)?;
        (glb.json, glb.bin)
    } else {
        (Cow::Borrowed(bytes), None)
    };
    // Some exporters pad the JSON chunk with zeros instead of spaces.
    let document: Document = serde_json::from_str(text::decode(&json).trim_end_matches('\0'))
        .map_err(|error| anyhow!("this is not valid glTF 2: {error}; export the file again"))?;
    if let Some(version) = document.asset.min_version.as_ref().filter(|&version| version != "2.0") {
        bail!("it needs glTF {version:.20}; export it as glTF 2.0");
    }
    match document.asset.version.as_str() {
        "" => bail!("this JSON has no `asset.version`, so it is not glTF; export the file again"),
        version if version.split('.').next() == Some("2") => Ok((document, binary_chunk)),
        version => bail!("this is glTF {version}; export it as glTF 2"),
    }
}

fn split_glb(bytes: &[u8]) -> Result<gltf::Glb<'_>> {
    let word = |index: usize| bytes.as_chunks().0.get(index).copied().map_or(0, u32::from_le_bytes);
    let version = word(1);
    let length = word(2) as usize;
    if length.min(bytes.len()) < MIN_GLB_BYTES {
        bail!("the GLB header is cut short or damaged; copy or export the file again");
    } else if version != 2 {
        bail!("this is GLB version {version}; export it as glTF 2");
    } else if length > bytes.len() {
        bail!("the file is cut short, at {} of {length} bytes; copy or export it again", bytes.len());
    }
    gltf::Glb::from_slice(&bytes[..length]).map_err(|error| anyhow!("the GLB is damaged: {error}; export it again"))
}

/// Refuses a file whose shape may depend on an extension that is not read, and names one that its light depends on.
/// Each material notes its own.
fn check_extensions(document: &Document) -> Result<Option<String>> {
    let mut unread = document.extensions_required.iter().filter(|name| !SUPPORTED_EXTENSIONS.contains(&name.as_str()));
    let changes_only_look =
        |name: &&String| ["_materials_", "_texture_", "_lights_"].iter().any(|part| name.contains(part));
    if let Some(name) = unread.clone().find(|name| !changes_only_look(name)) {
        bail!("it needs the extension {name}, which is not read; export it without");
    }
    Ok(unread.find(|name| name.contains("_lights_")).map(|name| format!("the required extension {name}")))
}
