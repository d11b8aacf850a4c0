//! Materials, textures and images.

use anyhow::{Result, bail};
use glam::{Affine2, Vec2, Vec3, Vec4};

use super::Source;
use super::buffers::Uri;
use super::document::{self, Sampler, Slot, entry};
use crate::{AlphaMode, Image, ImageSource, Material, Reflectance, TextureSlot};
use bakehouse_geometry::Wrap;

const NEAREST: u32 = 9728;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

impl Source<'_> {
    pub fn image(&self, image: &document::Image) -> Result<Image> {
        let source = match (image.buffer_view, image.uri.as_deref().map(Uri::parse).transpose()?) {
            (Some(view), _) => {
                let bytes = entry(&self.views, view, "buffer view")?;
                self.allowance.spend(bytes.len(), 1)?;
                ImageSource::Embedded(bytes.to_vec())
            }
            (None, Some(Uri::Data(bytes))) => ImageSource::Embedded(bytes),
            (None, Some(Uri::File(path))) => ImageSource::File(vec![path]),
            (None, None) => ImageSource::File(image.name.iter().cloned().collect()),
        };
        Ok(Image { name: image.name.clone().unwrap_or_default(), source })
    }

    pub fn material(&self, material: &document::Material) -> Result<Material> {
        let document::Material { pbr_metallic_roughness: metal, extensions, .. } = material;
        let (base_colour, base_colour_texture) = match &extensions.specular_glossiness {
            Some(gloss) => (gloss.diffuse_factor, &gloss.diffuse_texture),
            None => (metal.base_color_factor, &metal.base_color_texture),
        };
        Ok(Material {
            name: material.name.clone().unwrap_or_default(),
            base_colour: base_colour.map_or(Vec4::ONE, Vec4::from),
            base_colour_texture: self.slot(base_colour_texture)?,
            opacity_texture: None,
            reflectance: self.reflectance(material)?,
            normal_texture: self.slot(&material.normal_texture)?,
            normal_scale: material.normal_texture.as_ref().and_then(|slot| slot.scale).unwrap_or(1.0),
            occlusion_texture: self.slot(&material.occlusion_texture)?,
            occlusion_strength: material.occlusion_texture.as_ref().and_then(|slot| slot.strength).unwrap_or(1.0),
            emissive: Vec3::from(material.emissive_factor) * extensions.emission.emissive_strength.unwrap_or(1.0),
            emissive_texture: self.slot(&material.emissive_texture)?,
            transmission: extensions.transmission.transmission_factor,
            transmission_texture: self.slot(&extensions.transmission.transmission_texture)?,
            alpha_mode: match material.alpha_mode.as_deref() {
                None | Some("OPAQUE") => AlphaMode::Opaque,
                Some("MASK") => AlphaMode::Mask { cutoff: material.alpha_cutoff.unwrap_or(0.5) },
                Some("BLEND") => AlphaMode::Blend,
                Some(mode) => bail!("`{mode}` is not an alpha mode; use OPAQUE, MASK or BLEND"),
            },
            double_sided: material.double_sided,
            unlit: extensions.unlit.is_some(),
            extras: material.extras.clone(),
        })
    }

    fn reflectance(&self, material: &document::Material) -> Result<Reflectance> {
        if let Some(gloss) = &material.extensions.specular_glossiness {
            return Ok(Reflectance::SpecularGlossiness {
                specular: gloss.specular_factor.map_or(Vec3::ONE, Vec3::from),
                glossiness: gloss.glossiness_factor.unwrap_or(1.0),
                texture: self.slot(&gloss.specular_glossiness_texture)?,
            });
        }
        let metal = &material.pbr_metallic_roughness;
        let texture = self.slot(&metal.metallic_roughness_texture)?;
        Ok(Reflectance::MetallicRoughness {
            metallic: metal.metallic_factor.unwrap_or(1.0),
            metallic_texture: texture,
            roughness: metal.roughness_factor.unwrap_or(1.0),
            roughness_texture: texture,
        })
    }

    fn slot(&self, slot: &Option<Slot>) -> Result<Option<TextureSlot>> {
        let Some(slot) = slot else { return Ok(None) };
        let texture = entry(&self.document.textures, slot.index, "texture")?;
        let others = &texture.extensions;
        // Where there is a PNG or JPEG as well, it has lost the least.
        let sources = [texture.source, others.webp.source, others.basis.source, others.dds.source, others.avif.source];
        let Some(image) = sources.into_iter().flatten().next() else { return Ok(None) };
        entry(&self.document.images, image, "image")?;
        let sampler = match texture.sampler {
            Some(sampler) => entry(&self.document.samplers, sampler, "sampler")?,
            None => &Sampler::default(),
        };
        let placed = &slot.extensions.transform;
        let scale = placed.scale.map_or(Vec2::ONE, Vec2::from);
        Ok(Some(TextureSlot {
            image,
            uv_set: placed.tex_coord.unwrap_or(slot.tex_coord),
            // The angle is anticlockwise with V running down.
            transform: Affine2::from_scale_angle_translation(scale, -placed.rotation, placed.offset.into()),
            wrap: [sampler.wrap_s, sampler.wrap_t].map(|mode| match mode {
                Some(CLAMP_TO_EDGE) => Wrap::Clamp,
                Some(MIRRORED_REPEAT) => Wrap::Mirror,
                _ => Wrap::Repeat,
            }),
            nearest: sampler.mag_filter == Some(NEAREST),
        }))
    }
}
