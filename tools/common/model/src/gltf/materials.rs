//! Materials, textures and images.

use anyhow::{Result, bail};
use bakehouse_geometry::Wrap;
use glam::{Affine2, Vec2, Vec3, Vec4};

use super::Reader;
use super::buffers::Uri;
use super::document::{self, Sampler, TextureInfo, lookup};
use crate::{AlphaMode, Image, ImageSource, Material, Reflectance, TextureSlot};

/// As the glTF specification has it.
const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;

/// Sampler settings, by OpenGL's numbers.
const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

impl Reader<'_> {
    pub fn read_image(&self, image: &document::Image) -> Result<Image> {
        let source = match (image.buffer_view, image.uri.as_deref().map(Uri::parse).transpose()?) {
            (Some(view), _) => {
                let bytes = lookup(&self.views, view, "buffer view")?;
                self.budget.reserve(bytes.len(), 1)?;
                ImageSource::Embedded(bytes.to_vec())
            }
            (None, Some(Uri::Data(bytes))) => ImageSource::Embedded(bytes),
            (None, Some(Uri::File(path))) => ImageSource::file([path]),
            (None, None) => ImageSource::file(image.name.clone()),
        };
        Ok(Image { name: image.name.clone().unwrap_or_default(), source })
    }

    pub fn read_material(&self, material: &document::Material) -> Result<Material> {
        let document::Material { pbr_metallic_roughness: metal, extensions, .. } = material;
        let (base_colour, base_colour_texture) = match &extensions.specular_glossiness {
            Some(gloss) => (gloss.diffuse_factor, &gloss.diffuse_texture),
            None => (metal.base_color_factor, &metal.base_color_texture),
        };
        Ok(Material {
            name: material.name.clone().unwrap_or_default(),
            base_colour: base_colour.map_or(Vec4::ONE, Vec4::from),
            base_colour_texture: self.read_slot(base_colour_texture)?,
            opacity_texture: None,
            reflectance: self.read_reflectance(material)?,
            normal_texture: self.read_slot(&material.normal_texture)?,
            normal_may_be_bump: false,
            normal_scale: material.normal_texture.as_ref().and_then(|slot| slot.scale).unwrap_or(1.0),
            occlusion_texture: self.read_slot(&material.occlusion_texture)?,
            occlusion_strength: material.occlusion_texture.as_ref().and_then(|slot| slot.strength).unwrap_or(1.0),
            emissive: Vec3::from(material.emissive_factor) * extensions.emission.emissive_strength.unwrap_or(1.0),
            emissive_texture: self.read_slot(&material.emissive_texture)?,
            transmission: extensions.transmission.transmission_factor,
            transmission_texture: self.read_slot(&extensions.transmission.transmission_texture)?,
            alpha_mode: match material.alpha_mode.as_deref() {
                None | Some("OPAQUE") => AlphaMode::Opaque,
                Some("MASK") => AlphaMode::Mask { cutoff: material.alpha_cutoff.unwrap_or(DEFAULT_ALPHA_CUTOFF) },
                Some("BLEND") => AlphaMode::Blend,
                Some(mode) => bail!("`{mode}` is not an alpha mode; use OPAQUE, MASK or BLEND"),
            },
            double_sided: material.double_sided,
            unlit: extensions.unlit.is_some(),
            extras: material.extras.clone(),
            unread: self.find_unread_extension(material).map(|name| format!("the extension {name}")),
        })
    }

    /// One that the file requires, or that holds a texture's only image. The format lets any other be ignored.
    fn find_unread_extension<'m>(&'m self, material: &'m document::Material) -> Option<&'m String> {
        let document::Material { pbr_metallic_roughness: metal, extensions, .. } = material;
        let gloss = extensions.specular_glossiness.iter();
        let slots = gloss.flat_map(|gloss| [&gloss.diffuse_texture, &gloss.specular_glossiness_texture]).chain([
            &metal.base_color_texture,
            &metal.metallic_roughness_texture,
            &material.normal_texture,
            &material.occlusion_texture,
            &material.emissive_texture,
        ]);
        let is_required = |name: &&String| self.document.extensions_required.contains(name);
        let of_slot = |slot: &'m TextureInfo| {
            let texture = self.document.textures.get(slot.index).filter(|texture| find_source(texture).is_none());
            let only_source = texture.and_then(|texture| texture.extensions.others.keys().next());
            only_source.or(slot.extensions.others.keys().find(is_required))
        };
        extensions.others.keys().find(is_required).or_else(|| slots.flatten().find_map(of_slot))
    }

    fn read_reflectance(&self, material: &document::Material) -> Result<Reflectance> {
        if let Some(gloss) = &material.extensions.specular_glossiness {
            return Ok(Reflectance::SpecularGlossiness {
                specular: gloss.specular_factor.map_or(Vec3::ONE, Vec3::from),
                glossiness: gloss.glossiness_factor.unwrap_or(1.0),
                texture: self.read_slot(&gloss.specular_glossiness_texture)?,
            });
        }
        let metal = &material.pbr_metallic_roughness;
        let texture = self.read_slot(&metal.metallic_roughness_texture)?;
        Ok(Reflectance::MetallicRoughness {
            metallic: metal.metallic_factor.unwrap_or(1.0),
            metallic_texture: texture,
            roughness: metal.roughness_factor.unwrap_or(1.0),
            roughness_texture: texture,
        })
    }

    fn read_slot(&self, slot: &Option<TextureInfo>) -> Result<Option<TextureSlot>> {
        let Some(slot) = slot else { return Ok(None) };
        let texture = lookup(&self.document.textures, slot.index, "texture")?;
        let Some(image) = find_source(texture) else { return Ok(None) };
        lookup(&self.document.images, image, "image")?;
        let sampler = match texture.sampler {
            Some(sampler) => lookup(&self.document.samplers, sampler, "sampler")?,
            None => &Sampler::default(),
        };
        let uv_transform = &slot.extensions.transform;
        let scale = uv_transform.scale.map_or(Vec2::ONE, Vec2::from);
        Ok(Some(TextureSlot {
            image,
            uv_set: uv_transform.tex_coord.unwrap_or(slot.tex_coord),
            // The angle is anticlockwise with V running down.
            transform: Affine2::from_scale_angle_translation(scale, -uv_transform.rotation, uv_transform.offset.into()),
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
                Some(CLAMP_TO_EDGE) => Wrap::Clamp,
                Some(MIRRORED_REPEAT) => Wrap::Mirror,
                _ => Wrap::Repeat,
            }),
            nearest: sampler.mag_filter == Some(NEAREST),
        }))
    }
}

/// A PNG or JPEG comes first, since the others are usually lossy copies of it. An AVIF is refused when it is decoded.
fn find_source(texture: &document::Texture) -> Option<usize> {
    let others = &texture.extensions;
    texture.source.or(others.webp.source).or(others.basis.source).or(others.dds.source).or(others.avif.source)
}
