//! The props' materials and images, written back as glTF.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use bakehouse_model::writer::{Glb, short_numbers};
use bakehouse_model::{AlphaMode, Material, Model, Reflectance, TextureSlot};
use bakehouse_geometry::{Wrap};
use glam::{Affine2, Vec2};
use serde_json::{Value, json};

/// An encoding's signature and where it stands, its media type, and the extension that it needs.
const ENCODINGS: [(&[u8], usize, &str, Option<&str>); 4] = [
    (b"\x89PNG", 0, "image/png", None),
    (b"\xff\xd8", 0, "image/jpeg", None),
    (b"WEBP", 8, "image/webp", Some("EXT_texture_webp")),
    (b"KTX 20", 1, "image/ktx2", Some("KHR_texture_basisu")),
];

/// Where each material that is drawn went in the output.
pub struct Materials(BTreeMap<usize, usize>);

impl Materials {
    pub fn write<'a>(model: &Model, glb: &mut Glb, image: &dyn Fn(usize) -> Result<Cow<'a, [u8]>>) -> Result<Self> {
        let drawn: BTreeSet<usize> = model.drawn().map(|(_, primitive)| primitive.material).collect();
        let images: BTreeSet<usize> =
            drawn.iter().flat_map(|&material| model.materials[material].textures()).map(|slot| slot.image).collect();
        let mut writer = Writer { glb, sources: BTreeMap::new(), textures: BTreeMap::new() };
        for index in images {
            let (bytes, name) = (image(index)?, &model.images[index].name);
            let is_signed = |signature, at: usize| bytes.get(at..).is_some_and(|rest| rest.starts_with(signature));
            let Some((.., media_type, extension)) = ENCODINGS.into_iter().find(|it| is_signed(it.0, it.1)) else {
                bail!("{}: image {index} `{name}` is not PNG, JPEG, WebP or KTX2; convert it", model.path.display());
            };
            let source = json!({"source": writer.glb.image(name, media_type, bytes.into_owned())});
            extension.inspect(|extension| writer.glb.uses(extension, true));
            writer.sources.insert(index, extension.map_or(source.clone(), |it| json!({"extensions": {it: source}})));
        }
        Ok(Self(drawn.into_iter().map(|index| (index, writer.material(&model.materials[index]))).collect()))
    }

    pub fn index(&self, material: usize) -> usize {
        self.0[&material]
    }
}

struct Writer<'a> {
    glb: &'a mut Glb,
    /// For each of the model's images, a texture without its sampler.
    sources: BTreeMap<usize, Value>,
    /// By image, wrap modes and filter.
    textures: BTreeMap<(usize, [u32; 2], bool), usize>,
}

impl Writer<'_> {
    fn material(&mut self, material: &Material) -> usize {
        let (colour, colour_map) =
            (short_numbers(&material.base_colour.to_array()), self.slot(material.base_colour_texture));
        let strength = material.emissive.max_element().max(1.0);
        let mut entry = json!({
            "name": material.name, "doubleSided": material.double_sided,
            "normalTexture": self.slot_with(material.normal_texture, "scale", material.normal_scale),
            "occlusionTexture": self.slot_with(material.occlusion_texture, "strength", material.occlusion_strength),
            "emissiveFactor": short_numbers(&(material.emissive / strength).to_array()),
            "emissiveTexture": self.slot(material.emissive_texture),
        });
        let mut extensions = Vec::new();
        match material.reflectance {
            Reflectance::MetallicRoughness { metallic, metallic_texture, roughness, .. } => {
                entry["pbrMetallicRoughness"] = without_nulls(json!({
                    "baseColorFactor": colour, "baseColorTexture": colour_map, "metallicFactor": number(metallic),
                    "roughnessFactor": number(roughness), "metallicRoughnessTexture": self.slot(metallic_texture),
                }));
            }
            Reflectance::SpecularGlossiness { specular, glossiness, texture } => {
                let data = json!({
                    "diffuseFactor": colour, "diffuseTexture": colour_map, "glossinessFactor": number(glossiness),
                    "specularFactor": short_numbers(&specular.to_array()), "specularGlossinessTexture": self.slot(texture),
                });
                extensions.push(("KHR_materials_pbrSpecularGlossiness", data));
            }
        }
        match material.alpha_mode {
            AlphaMode::Opaque => {}
            AlphaMode::Mask { cutoff } => (entry["alphaMode"], entry["alphaCutoff"]) = (json!("MASK"), number(cutoff)),
            AlphaMode::Blend => entry["alphaMode"] = json!("BLEND"),
        }
        if strength > 1.0 {
            extensions.push(("KHR_materials_emissive_strength", json!({"emissiveStrength": number(strength)})));
        }
        if material.transmission > 0.0 {
            let (factor, texture) = (number(material.transmission), self.slot(material.transmission_texture));
            let data = json!({"transmissionFactor": factor, "transmissionTexture": texture});
            extensions.push(("KHR_materials_transmission", data));
        }
        if material.unlit {
            extensions.push(("KHR_materials_unlit", json!({})));
        }
        for (name, data) in extensions {
            self.glb.uses(name, false);
            entry["extensions"][name] = without_nulls(data);
        }
        self.glb.push("materials", without_nulls(entry))
    }

    fn slot_with(&mut self, slot: Option<TextureSlot>, key: &str, value: f32) -> Value {
        let mut entry = self.slot(slot);
        if slot.is_some() {
            entry[key] = number(value);
        }
        entry
    }

    /// Null for an empty slot.
    fn slot(&mut self, slot: Option<TextureSlot>) -> Value {
        let Some(TextureSlot { image, uv_set, transform, wrap, nearest }) = slot else { return Value::Null };
        let wrap = wrap.map(|wrap| match wrap {
            Wrap::Repeat => 10497,
            Wrap::Mirror => 33648,
            Wrap::Clamp => 33071,
        });
        let texture = self.textures.entry((image, wrap, nearest)).or_insert_with(|| {
            let sampler = json!({"wrapS": wrap[0], "wrapT": wrap[1], "magFilter": if nearest { 9728 } else { 9729 }});
            let mut texture = self.sources[&image].clone();
            texture["sampler"] = json!(self.glb.push("samplers", sampler));
            self.glb.push("textures", texture)
        });
        let mut entry = json!({"index": texture, "texCoord": uv_set});
        if transform != Affine2::IDENTITY {
            let (u, v) = (transform.matrix2.x_axis, transform.matrix2.y_axis);
            let along = u.normalize_or(Vec2::X);
            self.glb.uses("KHR_texture_transform", false);
            entry["extensions"]["KHR_texture_transform"] = json!({
                "offset": short_numbers(&transform.translation.to_array()),
                "rotation": number(libm::atan2f(-along.y, along.x)),
                "scale": short_numbers(&[u.length(), along.perp_dot(v)]),
            });
        }
        entry
    }
}

fn number(value: f32) -> Value {
    short_numbers(&[value])[0].take()
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
