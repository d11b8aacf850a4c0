//! The parts of glTF's JSON that are read.
//!
//! The `gltf` crate's types round transforms to f32, and refuse valid files: empty scenes and animation pointers.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields;
use crate::MIN_SHARED_ENTRIES;
use crate::keyframes::Interpolation;

/// Declares objects whose keys are in camel case, and may all be left out.
macro_rules! objects {
    ($(struct $name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* #[serde(deserialize_with = "fields::deserialize")] pub $field: $kind,)* }
        fields::plain_fields!($name);
    )*};
}

/// Accessors by the attribute that they hold.
pub type Attributes = BTreeMap<String, usize>;

objects! {
    struct Document {
        asset: Asset,
        extensions_required: Vec<String>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        cameras: Vec<Camera>,
        animations: Vec<Animation>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        extensions: DocumentExtensions,
    }
    struct Asset {
        version: String,
        min_version: Option<String>,
    }
    struct DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: Lights,
    }
    struct Scene {
        nodes: Vec<usize>,
    }

    struct Node {
        name: Option<String>,
        extras: Option<Box<RawValue>>,
        children: Vec<usize>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Instancing,
        #[serde(rename = "KHR_lights_punctual")]
        punctual: NodeLight,
        #[serde(rename = "KHR_node_visibility")]
        visibility: Visibility,
    }
    struct Instancing {
        attributes: Attributes,
    }
    struct NodeLight {
        light: Option<usize>,
    }
    struct Visibility {
        visible: Option<bool>,
    }

    struct Mesh {
        name: Option<String>,
        extras: Value,
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
    }
    struct Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
    }
    struct Draco {
        buffer_view: usize,
        attributes: BTreeMap<String, u32>,
    }
    struct Skin {
        name: Option<String>,
        joints: Vec<usize>,
        inverse_bind_matrices: Option<usize>,
    }

    struct Camera {
        name: Option<String>,
        perspective: Option<Perspective>,
    }
    struct Perspective {
        yfov: f64,
        aspect_ratio: Option<f32>,
    }
    struct Lights {
        lights: Vec<Light>,
    }
    struct Light {
        #[serde(rename = "type")]
        kind: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    struct Spot {
        inner_cone_angle: f32,
        outer_cone_angle: Option<f32>,
    }

    struct Animation {
        name: Option<String>,
        channels: Vec<Channel>,
        samplers: Vec<AnimationSampler>,
    }
    struct Channel {
        sampler: usize,
        target: Target,
    }
    struct Target {
        node: Option<usize>,
        path: String,
        extensions: TargetExtensions,
    }
    struct TargetExtensions {
        #[serde(rename = "KHR_animation_pointer")]
        animation_pointer: Pointer,
    }
    struct Pointer {
        pointer: String,
    }
    struct AnimationSampler {
        input: usize,
        output: usize,
        interpolation: Interpolation,
    }

    struct Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")]
        kind: String,
        sparse: Option<Sparse>,
    }
    struct Sparse {
        count: usize,
        indices: SparsePart,
        values: SparsePart,
    }
    struct SparsePart {
        buffer_view: usize,
        byte_offset: usize,
        component_type: u32,
    }
    struct BufferView {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        extensions: ViewExtensions,
    }
    struct ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }
    struct Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    struct Buffer {
        uri: Option<String>,
    }

    struct Material {
        name: Option<String>,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: [f32; 3],
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
        extras: Value,
    }
    struct MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Transmission,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<Value>,
        #[serde(flatten)]
        others: BTreeMap<String, Value>,
    }
    struct SpecularGlossiness {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureInfo>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureInfo>,
    }
    struct Transmission {
        transmission_factor: f32,
        transmission_texture: Option<TextureInfo>,
    }
    struct Emission {
        emissive_strength: Option<f32>,
    }
    struct TextureInfo {
        index: usize,
        tex_coord: usize,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: SlotExtensions,
    }
    struct SlotExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: UvTransform,
        #[serde(flatten)]
        others: BTreeMap<String, Value>,
    }
    struct UvTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<usize>,
    }
    struct Texture {
        source: Option<usize>,
        sampler: Option<usize>,
        extensions: TextureExtensions,
    }
    struct TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: TextureSource,
        #[serde(rename = "KHR_texture_basisu")]
        basis: TextureSource,
        #[serde(rename = "MSFT_texture_dds")]
        dds: TextureSource,
        #[serde(rename = "EXT_texture_avif")]
        avif: TextureSource,
        #[serde(flatten)]
        others: BTreeMap<String, Value>,
    }
    struct TextureSource {
        source: Option<usize>,
    }
    struct Sampler {
        mag_filter: Option<u32>,
        wrap_s: Option<u32>,
        wrap_t: Option<u32>,
    }
    struct Image {
        name: Option<String>,
        uri: Option<String>,
        buffer_view: Option<usize>,
    }
}

/// The entry that an index refers to.
pub fn lookup<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).with_context(|| format!("there is no {what} {index}; export the file again"))
}

/// Converts each entry of a list. An error tells which entry it came from.
pub fn convert_each<'a, T, U>(
    list: &'a [T],
    what: &str,
    mut convert: impl FnMut(&'a T) -> Result<U>,
) -> Result<Vec<U>> {
    list.iter().enumerate().map(|(index, item)| convert(item).with_context(|| format!("{what} {index}"))).collect()
}

/// The same on all threads, if the list is long.
pub fn convert_many<T: Sync, U: Send>(
    list: &[T],
    what: &str,
    convert: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let convert = |(index, item)| convert(item).with_context(|| format!("{what} {index}"));
    let results: Vec<_> = list.par_iter().enumerate().with_min_len(MIN_SHARED_ENTRIES).map(convert).collect();
    results.into_iter().collect()
}
