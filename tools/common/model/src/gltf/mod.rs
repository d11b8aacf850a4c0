//! glTF 2 and GLB.

mod accessor;
mod allowance;
mod animation;
mod buffers;
mod document;
mod draco;
mod instances;
mod materials;
mod meshes;
mod meshopt;
mod nodes;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bakehouse_files::{Inputs, text};

use self::allowance::Allowance;
use self::buffers::Buffers;
use self::document::{Document, convert_each};
use self::meshes::Pose;
use super::Model;

/// Extensions that may be required and are read in full.
const READ: [&str; 17] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_avif",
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

/// A document with its binary data, decompressed.
struct Source<'a> {
    document: &'a Document,
    views: Vec<Cow<'a, [u8]>>,
    allowance: Allowance,
}

pub(super) fn read(path: &Path, bytes: &[u8], inputs: &Inputs) -> Result<Model> {
    let (document, binary_chunk) = open(bytes)?;
    let mut model = Model { warnings: check_extensions(&document)?, ..Model::default() };
    let allowance = Allowance::new();
    allowance.earn(bytes.len());
    let buffers = Buffers::load(&document, binary_chunk.as_deref(), path, inputs, &allowance)?;
    let views = convert_each(&document.buffer_views, "buffer view", |view| buffers.view(view, &allowance))?;
    let source = Source { document: &document, views, allowance };

    model.images = convert_each(&document.images, "image", |image| source.image(image))?;
    model.materials = convert_each(&document.materials, "material", |material| source.material(material))?;
    model.meshes = convert_each(&document.meshes, "mesh", |mesh| source.mesh(mesh, &Pose::of(mesh)))?;
    model.skins = convert_each(&document.skins, "skin", |skin| source.skin(skin))?;
    model.nodes = source.hierarchy()?;
    model.roots = source.roots(&model.nodes)?;
    source.populate_scene(&mut model)?;
    source.animate_cameras(&mut model)?;
    Ok(model)
}

fn open(bytes: &[u8]) -> Result<(Document, Option<Cow<'_, [u8]>>)> {
    let (json, binary_chunk) = if bytes.starts_with(b"glTF") {
        let glb = split_glb(bytes)?;
        (glb.json, glb.bin)
    } else {
        (Cow::Borrowed(bytes), None)
    };
    // Some exporters pad the JSON chunk with zeros instead of spaces.
    let document: Document = serde_json::from_str(text::decode(&json).trim_end_matches('\0'))
        .map_err(|error| anyhow!("this is not valid glTF 2: {error}; export the file again"))?;
    match document.asset.version.as_str() {
        "" => bail!("this JSON has no `asset.version`, so it is not glTF; export the file again"),
        version if version.split('.').next() == Some("2") => Ok((document, binary_chunk)),
        version => bail!("this is glTF {version}; export it as glTF 2"),
    }
}

fn split_glb(bytes: &[u8]) -> Result<gltf::Glb<'_>> {
    let (&[_, version, length, _, _], _) = bytes.as_chunks::<4>().0.split_first_chunk().unwrap_or((&[[0; 4]; 5], &[]));
    let (version, length) = (u32::from_le_bytes(version), u32::from_le_bytes(length) as usize);
    if length < 20 {
        bail!("the GLB header is cut short or damaged; copy or export the file again");
    } else if version != 2 {
        bail!("this is GLB version {version}; export it as glTF 2");
    } else if length > bytes.len() {
        bail!("the file is cut short, at {} of {length} bytes; copy or export it again", bytes.len());
    }
    gltf::Glb::from_slice(&bytes[..length]).map_err(|error| anyhow!("the GLB is damaged: {error}; export it again"))
}

/// Refuses a file whose shape may depend on an unknown extension, and warns where only its look does.
fn check_extensions(document: &Document) -> Result<Vec<String>> {
    let unread = document.extensions_required.iter().filter(|name| !READ.contains(&name.as_str()));
    let judge = |name: &String| {
        if !["_materials_", "_texture_", "_lights_"].iter().any(|part| name.contains(part)) {
            bail!("it needs the extension {name}, which is not read; export it without");
        }
        Ok(format!("the extension {name} is ignored, so the model may look different"))
    };
    unread.map(judge).collect()
}
