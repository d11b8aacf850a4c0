//! FBX materials in glTF's terms.

use std::collections::HashMap;

use bakehouse_files::text;
use bakehouse_geometry::Wrap;
use glam::{Affine2, DVec3, Vec3};
use ufbx::{MaterialMap, Scene, ShaderType, TextureType, WrapMode};

use super::properties::user_properties;
use super::{is_from_blender, to_vector};
use crate::{AlphaMode, Image, ImageSource, Material, Model, Reflectance, TextureSlot};

/// Gathers the images that materials use, each file once.
struct ImageCollector<'a> {
    scene: &'a Scene,
    list: Vec<Image>,
    by_file: HashMap<u32, usize>,
}

pub fn add_materials(scene: &Scene, model: &mut Model) {
    let mut images = ImageCollector { scene, list: Vec::new(), by_file: HashMap::new() };
    model.materials = scene.materials.iter().map(|material| convert_material(material, &mut images)).collect();
    model.images = images.list;
}

fn convert_material(material: &ufbx::Material, images: &mut ImageCollector) -> Material {
    let ufbx::Material { pbr, fbx, features, .. } = material;
    let is_from_blender = is_from_blender(images.scene);
    let mut unread = None;
    let mut slot = |map: &MaterialMap| {
        unread = find_unread_texture(map).or(unread.take());
        images.slot(map, material)
    };
    // The older shaders' transparency is reported as transmission too, but means opacity.
    let transmits = features.pbr.enabled && material.shader_type != ShaderType::BlenderPhong;
    let base_colour_texture = slot(&pbr.base_color);
    let emissive_texture = slot(&pbr.emission_color);
    let opacity_texture =
        [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor].into_iter().find_map(&mut slot);
    let metallic_texture = slot(&pbr.metalness);
    let roughness_texture = slot(&pbr.roughness);
    let normal_map = slot(&pbr.normal_map);
    let normal_texture = normal_map.or_else(|| slot(&fbx.bump));
    // Other programs apply the factor to a bump map alone.
    let has_bump_factor = normal_texture.is_some() && (normal_map.is_none() || is_from_blender);
    let occlusion_texture = slot(&pbr.ambient_occlusion);
    let opacity = if opacity_texture.is_some() { 1.0 } else { read_opacity(material, transmits).clamp(0.0, 1.0) };
    // A texture replaces its factor here, where in glTF it multiplies it.
    let colour_factor =
        |texture: Option<_>, map, default| texture.map_or(read_colour(map).unwrap_or(default), |_| Vec3::ONE);
    let number_factor = |texture: Option<_>, map, default| texture.map_or(read_number(map).unwrap_or(default), |_| 1.0);
    let base_colour =
        colour_factor(base_colour_texture, &pbr.base_color, Vec3::ONE) * read_number(&pbr.base_factor).unwrap_or(1.0);

    Material {
        name: material.element.name.to_string(),
        base_colour: base_colour.extend(opacity),
        base_colour_texture,
        opacity_texture: opacity_texture.filter(|opacity| !opacity.shares_image_with(base_colour_texture)),
        reflectance: Reflectance::MetallicRoughness {
            metallic: number_factor(metallic_texture, &pbr.metalness, 0.0).clamp(0.0, 1.0),
            metallic_texture,
            roughness: number_factor(roughness_texture, &pbr.roughness, 1.0).clamp(0.0, 1.0),
            roughness_texture,
        },
        normal_texture,
        normal_may_be_bump: normal_texture.is_some(),
        normal_scale: read_number(&fbx.bump_factor).filter(|_| has_bump_factor).unwrap_or(1.0),
        occlusion_texture,
        emissive: colour_factor(emissive_texture, &pbr.emission_color, Vec3::ZERO)
            * read_number(&pbr.emission_factor).unwrap_or(1.0),
        emissive_texture,
        transmission: read_number(&pbr.transmission_factor).filter(|_| transmits).unwrap_or(0.0),
        alpha_mode: if opacity < 1.0 || opacity_texture.is_some() { AlphaMode::Blend } else { AlphaMode::Opaque },
        double_sided: features.double_sided.enabled,
        unlit: features.unlit.enabled,
        extras: user_properties(&material.element.props),
        unread,
        ..Material::default()
    }
}

/// A texture that is made of several files, or of none.
fn find_unread_texture(map: &MaterialMap) -> Option<String> {
    let texture = map.texture.as_ref().filter(|_| map.texture_enabled)?;
    let kind = match (texture.file_textures.len().max(texture.layers.len()), texture.type_) {
        (2.., _) => "layered",
        (0, TextureType::Procedural | TextureType::Shader) => "procedural",
        _ => return None,
    };
    Some(format!("the {kind} texture `{}`", texture.element.name))
}

/// Exporters disagree on where opacity goes, so the properties are tried from the most reliable to the least.
fn read_opacity(material: &ufbx::Material, transmits: bool) -> f32 {
    let property = |name: &str| {
        material.element.props.props.iter().find(|prop| prop.name == name).map(|prop| prop.value_vec4.x as f32)
    };
    let transparency = || {
        let factor = read_number(&material.fbx.transparency_factor).filter(|_| !transmits)?;
        // The tint's default is black. Without one, only a factor of 1, as Maya always writes, leaves it opaque.
        if property("TransparentColor").is_none() && factor < 1.0 {
            return Some(factor);
        }
        Some(factor * read_colour(&material.fbx.transparency_color)?.element_sum() / 3.0)
    };
    let stated = read_number(&material.pbr.opacity).or_else(|| property("Opacity"));
    stated.unwrap_or_else(|| 1.0 - transparency().unwrap_or(0.0))
}

fn read_number(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x as f32).filter(|value| map.has_value && value.is_finite())
}

fn read_colour(map: &MaterialMap) -> Option<Vec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    Some(DVec3::new(x, y, z).as_vec3()).filter(|value| map.has_value && value.is_finite())
}

impl ImageCollector<'_> {
    fn slot(&mut self, map: &MaterialMap, material: &ufbx::Material) -> Option<TextureSlot> {
        let texture = map.texture.as_ref().filter(|_| map.texture_enabled)?.file_textures.first()?;
        let file = self.scene.texture_files.get(texture.file_index as usize)?;
        let image = *self.by_file.entry(texture.file_index).or_insert_with(|| {
            self.list.push(Image { name: texture.element.name.to_string(), source: image_source(file) });
            self.list.len() - 1
        });
        let wrap = |mode| if mode == WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
        Some(TextureSlot {
            image,
            uv_set: self.uv_set(material, &texture.uv_set),
            transform: uv_transform(texture, self.scene),
            wrap: [texture.wrap_u, texture.wrap_v].map(wrap),
            nearest: false,
        })
    }

    /// FBX names a set where glTF numbers it. The first mesh that has both the material and the name decides.
    fn uv_set(&self, material: &ufbx::Material, name: &str) -> usize {
        let users = material.element.connections_src.iter().filter_map(|link| ufbx::as_node(&link.dst)?.mesh.as_ref());
        users.filter_map(|mesh| mesh.uv_sets.iter().position(|set| set.name == name)).next().unwrap_or(0)
    }
}

fn image_source(file: &ufbx::TextureFile) -> ImageSource {
    if !file.content.is_empty() {
        return ImageSource::Embedded(file.content.to_vec());
    }
    let written = [&file.raw_relative_filename, &file.raw_absolute_filename, &file.raw_filename];
    let spellings = written.map(|path| text::decode(path).trim_matches('"').to_owned());
    ImageSource::file(spellings.into_iter().filter(|path| !path.is_empty()))
}

fn uv_transform(texture: &ufbx::Texture, scene: &Scene) -> Affine2 {
    let m = &texture.texture_to_uv;
    let mut transform = Affine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|value| value as f32));
    // Blender writes the size of one repeat, where others write how many there are, and radians the other way round.
    if is_from_blender(scene) {
        let repeat = to_vector(texture.uv_transform.scale).truncate().as_vec2();
        let radians = texture.element.props.find_prop("Rotation").map_or(0.0, |rotation| rotation.value_vec4.z);
        transform = Affine2::from_scale_angle_translation(repeat.recip(), -radians as f32, transform.translation);
    }
    if texture.has_uv_transform && transform.is_finite() { TextureSlot::flip_v(transform) } else { Affine2::IDENTITY }
}
