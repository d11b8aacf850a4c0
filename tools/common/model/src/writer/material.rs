//! Materials, with their textures and images.

use std::collections::BTreeMap;

use bakehouse_geometry::Wrap;
use glam::{Affine2, Vec2, Vec3};
use serde::Serialize;
use serde_json::Value;

use super::Glb;
use super::buffer_view::{BufferView, MeshoptFilter, Usage};
use super::document::{ImageId, MaterialId, TextureId, push, push_once};
use crate::{AlphaMode, Material, Reflectance, TextureSlot};

/// Sampler settings, by OpenGL's numbers.
const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const REPEAT: u32 = 10497;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

/// The kinds of image file that glTF can hold.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
pub enum ImageFormat {
    /// Part of core glTF.
    #[serde(rename = "image/png")]
    Png,
    /// Part of core glTF.
    #[serde(rename = "image/jpeg")]
    Jpeg,
    /// The file then needs EXT_texture_webp.
    #[serde(rename = "image/webp")]
    WebP,
    /// Basis Universal. The file then needs KHR_texture_basisu.
    #[serde(rename = "image/ktx2")]
    Ktx2,
}

/// How a texture is read.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// The filter between texels and mip levels.
    pub filter: Filter,
    /// The wrap modes along U and V.
    pub wrap: [Wrap; 2],
}

/// How a texture is read between texels and levels.
#[derive(Clone, Copy, Debug)]
pub enum Filter {
    /// One texel of the first level, for tables of data.
    Nearest,
    /// Four texels of the first level.
    Bilinear,
    /// With mips.
    Trilinear,
    /// With mips, but magnified as squares.
    Pixelated,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImageJson {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    mime_type: ImageFormat,
    #[serde(flatten)]
    place: ImagePlace,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum ImagePlace {
    BufferView(usize),
    Uri(String),
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SamplerJson {
    mag_filter: u32,
    min_filter: u32,
    wrap_s: u32,
    wrap_t: u32,
}

#[derive(PartialEq, Serialize)]
pub struct TextureJson {
    sampler: usize,
    #[serde(flatten)]
    source: Option<TextureSource>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    extensions: BTreeMap<&'static str, TextureSource>,
}

#[derive(PartialEq, Serialize)]
struct TextureSource {
    source: ImageId,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MaterialJson {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pbr_metallic_roughness: Option<MetallicRoughness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    normal_texture: Option<TextureInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    occlusion_texture: Option<TextureInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    emissive_texture: Option<TextureInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    emissive_factor: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alpha_mode: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alpha_cutoff: Option<f32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    double_sided: bool,
    #[serde(skip_serializing_if = "Value::is_null")]
    extras: Value,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    extensions: BTreeMap<&'static str, MaterialExtension>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MetallicRoughness {
    base_color_factor: [f32; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    base_color_texture: Option<TextureInfo>,
    metallic_factor: f32,
    roughness_factor: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    metallic_roughness_texture: Option<TextureInfo>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum MaterialExtension {
    SpecularGlossiness {
        diffuse_factor: [f32; 4],
        #[serde(skip_serializing_if = "Option::is_none")]
        diffuse_texture: Option<TextureInfo>,
        specular_factor: [f32; 3],
        glossiness_factor: f32,
        #[serde(skip_serializing_if = "Option::is_none")]
        specular_glossiness_texture: Option<TextureInfo>,
    },
    EmissiveStrength {
        emissive_strength: f32,
    },
    Transmission {
        transmission_factor: f32,
        #[serde(skip_serializing_if = "Option::is_none")]
        transmission_texture: Option<TextureInfo>,
    },
    Unlit {},
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TextureInfo {
    index: TextureId,
    #[serde(skip_serializing_if = "Option::is_none")]
    tex_coord: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strength: Option<f32>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    extensions: BTreeMap<&'static str, TextureTransform>,
}

#[derive(Serialize)]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: [f32; 2],
}

impl ImageFormat {
    fn extension(self) -> Option<&'static str> {
        match self {
            Self::Png | Self::Jpeg => None,
            Self::WebP => Some("EXT_texture_webp"),
            Self::Ktx2 => Some("KHR_texture_basisu"),
        }
    }
}

impl ImageId {
    /// The image laid over the first UV set, for a slot of a material that is given to [`Glb::material`].
    pub fn slot(self, wrap: Wrap) -> TextureSlot {
        TextureSlot { image: self.0, uv_set: 0, transform: Affine2::IDENTITY, wrap: [wrap; 2], nearest: false }
    }
}

impl Glb {
    /// Stores an image file.
    pub fn image(&mut self, name: &str, format: ImageFormat, file: Vec<u8>) -> ImageId {
        let view = BufferView { usage: Usage::File, filter: MeshoptFilter::None, stride: 1, bytes: file };
        let place = ImagePlace::BufferView(push(&mut self.views, view));
        ImageId(push(&mut self.document.images, ImageJson { name: name.to_owned(), mime_type: format, place }))
    }

    /// Names an image that lies beside the file. The URI must need no escaping.
    pub fn linked_image(&mut self, format: ImageFormat, uri: String) -> ImageId {
        let image = ImageJson { name: String::new(), mime_type: format, place: ImagePlace::Uri(uri) };
        ImageId(push(&mut self.document.images, image))
    }

    /// The images that were stored, in the order of their ids, for several files to link to.
    pub fn into_images(mut self) -> Vec<(ImageFormat, Vec<u8>)> {
        let take = |ImageJson { mime_type, place, .. }| match place {
            ImagePlace::BufferView(view) => (mime_type, std::mem::take(&mut self.views[view].bytes)),
            ImagePlace::Uri(_) => (mime_type, Vec::new()),
        };
        self.document.images.into_iter().map(take).collect()
    }

    /// A texture for `extras` to point to. Those in a material's slots are added with the material.
    pub fn texture(&mut self, image: ImageId, Sampler { filter, wrap }: Sampler) -> TextureId {
        let (mag_filter, min_filter) = match filter {
            Filter::Nearest => (NEAREST, NEAREST),
            Filter::Bilinear => (LINEAR, LINEAR),
            Filter::Trilinear => (LINEAR, LINEAR_MIPMAP_LINEAR),
            Filter::Pixelated => (NEAREST, LINEAR_MIPMAP_LINEAR),
        };
        let [wrap_s, wrap_t] = wrap.map(|wrap| match wrap {
            Wrap::Repeat => REPEAT,
            Wrap::Mirror => MIRRORED_REPEAT,
            Wrap::Clamp => CLAMP_TO_EDGE,
        });
        let sampler = push_once(&mut self.document.samplers, SamplerJson { mag_filter, min_filter, wrap_s, wrap_t });

        let source = TextureSource { source: image };
        let texture = match self.document.images[image.0].mime_type.extension() {
            Some(extension) => {
                self.document.require(extension);
                TextureJson { sampler, source: None, extensions: BTreeMap::from([(extension, source)]) }
            }
            None => TextureJson { sampler, source: Some(source), extensions: BTreeMap::new() },
        };
        TextureId(push_once(&mut self.document.textures, texture))
    }

    /// Adds a material whose slots hold this file's images, packed as glTF has them: opacity in the base colour's
    /// alpha, and metalness and roughness in one image.
    pub fn material(&mut self, material: &Material) -> MaterialId {
        let mut extensions = BTreeMap::new();
        let colour = material.base_colour.to_array();
        let colour_texture = self.texture_info(material.base_colour_texture);
        let pbr_metallic_roughness = match material.reflectance {
            Reflectance::MetallicRoughness { metallic, metallic_texture, roughness, .. } => Some(MetallicRoughness {
                base_color_factor: colour,
                base_color_texture: colour_texture,
                metallic_factor: metallic,
                roughness_factor: roughness,
                metallic_roughness_texture: self.texture_info(metallic_texture),
            }),
            Reflectance::SpecularGlossiness { specular, glossiness, texture } => {
                let extension = MaterialExtension::SpecularGlossiness {
                    diffuse_factor: colour,
                    diffuse_texture: colour_texture,
                    specular_factor: specular.to_array(),
                    glossiness_factor: glossiness,
                    specular_glossiness_texture: self.texture_info(texture),
                };
                extensions.insert("KHR_materials_pbrSpecularGlossiness", extension);
                None
            }
        };
        let emissive_strength = material.emissive.max_element().max(1.0);
        if emissive_strength > 1.0 {
            extensions
                .insert("KHR_materials_emissive_strength", MaterialExtension::EmissiveStrength { emissive_strength });
        }
        if material.transmission > 0.0 {
            let transmission_texture = self.texture_info(material.transmission_texture);
            let extension =
                MaterialExtension::Transmission { transmission_factor: material.transmission, transmission_texture };
            extensions.insert("KHR_materials_transmission", extension);
        }
        if material.unlit {
            extensions.insert("KHR_materials_unlit", MaterialExtension::Unlit {});
        }
        for extension in extensions.keys() {
            self.document.declare(extension);
        }

        let (alpha_mode, alpha_cutoff) = match material.alpha_mode {
            AlphaMode::Opaque => (None, None),
            AlphaMode::Mask { cutoff } => (Some("MASK"), Some(cutoff)),
            AlphaMode::Blend => (Some("BLEND"), None),
        };
        let with_scale = |info| TextureInfo { scale: Some(material.normal_scale), ..info };
        let with_strength = |info| TextureInfo { strength: Some(material.occlusion_strength), ..info };
        let json = MaterialJson {
            name: material.name.clone(),
            pbr_metallic_roughness,
            normal_texture: self.texture_info(material.normal_texture).map(with_scale),
            occlusion_texture: self.texture_info(material.occlusion_texture).map(with_strength),
            emissive_texture: self.texture_info(material.emissive_texture),
            emissive_factor: (material.emissive != Vec3::ZERO)
                .then(|| (material.emissive / emissive_strength).to_array()),
            alpha_mode,
            alpha_cutoff,
            double_sided: material.double_sided,
            extras: material.extras.clone(),
            extensions,
        };
        MaterialId(push(&mut self.document.materials, json))
    }

    fn texture_info(&mut self, slot: Option<TextureSlot>) -> Option<TextureInfo> {
        let TextureSlot { image, uv_set, transform, wrap, nearest } = slot?;
        let filter = if nearest { Filter::Pixelated } else { Filter::Trilinear };
        let index = self.texture(ImageId(image), Sampler { filter, wrap });
        let mut extensions = BTreeMap::new();
        if transform != Affine2::IDENTITY {
            extensions.insert("KHR_texture_transform", TextureTransform::nearest_to(transform));
        }
        for extension in extensions.keys() {
            self.document.declare(extension);
        }
        Some(TextureInfo { index, tex_coord: (uv_set > 0).then_some(uv_set), scale: None, strength: None, extensions })
    }
}

impl TextureTransform {
    /// The extension has no shear. Its angle is anticlockwise with V running down.
    fn nearest_to(Affine2 { matrix2, translation }: Affine2) -> Self {
        let along_u = matrix2.x_axis.normalize_or(Vec2::X);
        Self {
            offset: translation.to_array(),
            rotation: libm::atan2f(-along_u.y, along_u.x),
            scale: [matrix2.x_axis.length(), along_u.perp_dot(matrix2.y_axis)],
        }
    }
}
