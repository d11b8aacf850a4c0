//! An MTL definition in glTF's metallic and roughness.

use glam::Vec3;

use super::Definition;
use super::texture::TextureStatement;
use crate::{AlphaMode, Image, Material, Reflectance, TextureSlot};

/// The specular exponent `Ns` of a mirror.
const MAX_SHININESS: f32 = 1000.0;
// Values of `illum`.
const REFLECTING_MODELS: [f32; 2] = [3.0, 6.0];
const GLASS_MODELS: [f32; 2] = [4.0, 9.0];
const REFRACTING_MODELS: [f32; 2] = [6.0, 7.0];
const NORMAL_MAPS: [&str; 6] = ["norm", "map_norm", "map_normal", "map_kn", "map_bump", "bump"];
/// What follows `map_` in the other maps that are read, and in those that engines leave out.
const KNOWN_MAPS: [&str; 15] =
    ["kd", "d", "pm", "pr", "ke", "ao", "ka", "ks", "ns", "refl", "disp", "aat", "ps", "pc", "pcr"];
/// These are not read, but show that a surface is not opaque.
const TRANSPARENCY_MAPS: [&str; 2] = ["map_tr", "map_opacity"];

/// A texture, and what multiplies it.
#[derive(Clone, Copy)]
struct Map {
    slot: TextureSlot,
    gain: f32,
    bump_multiplier: f32,
}

impl Definition<'_> {
    pub fn to_material(&self, images: &mut Vec<Image>) -> Material {
        let mut unread = self.find_unread();
        // `channels` are the values of `-imfchan` that agree with how the map is read.
        let mut map = |keywords: &[&str], channels: &str| {
            let (keyword, line) = keywords.iter().find_map(|&keyword| self.statements.get_key_value(keyword))?;
            let statement = TextureStatement::parse(line)?;
            if let Some(option) = statement.unread_option(channels) {
                unread = Some(format!("the option `{option}` of `{keyword}`"));
            }
            let TextureStatement { gain, bump_multiplier, .. } = statement;
            Some(Map { slot: statement.to_slot(self.library, images), gain, bump_multiplier })
        };
        // Blender keeps roughness and metalness in the older statements, unless it is told to write the newer.
        let keywords = 1 + usize::from(self.is_from_blender);
        let colour = map(&["map_kd"], "rgbl");
        let opacity_map = map(&["map_d"], "mlg");
        let metallic_map = map(&["map_pm", "map_refl"][..keywords], "lb");
        let roughness_map = map(&["map_pr", "map_ns"][..keywords], "lg");
        let emissive = map(&["map_ke"], "rgbl");
        let normal = map(&NORMAL_MAPS, "rgbl");
        let occlusion = map(&["map_ao"], "rl");

        let (opacity, transmission) = self.opacity_and_transmission();
        let shininess = self.numbers("ns").next().map(|shininess| (shininess / MAX_SHININESS).clamp(0.0, 1.0));
        let roughness = self.fraction("pr").or(shininess.map(|shininess| 1.0 - shininess.sqrt()));
        let is_blender_metal = self.is_from_blender && self.has_model(REFLECTING_MODELS);
        let metallic = self.fraction("pm").or(self.fraction("ka").filter(|_| is_blender_metal));
        // A texture replaces its factor: Maya writes `Kd 0 0 0` beside one.
        let factor = |map: Option<Map>, value: Option<f32>| map.map(|map| map.gain.clamp(0.0, 1.0)).or(value);
        let tint = |map: Option<Map>, keyword| map.map(|map| Vec3::splat(map.gain)).or(self.colour(keyword));
        let slot = |map: Option<Map>| map.map(|map| map.slot);
        let has_opacity_map = opacity_map.is_some() || TRANSPARENCY_MAPS.iter().any(|keyword| self.states(keyword));

        Material {
            base_colour: tint(colour, "kd").unwrap_or(Vec3::ONE).extend(factor(opacity_map, None).unwrap_or(opacity)),
            base_colour_texture: slot(colour),
            opacity_texture: slot(opacity_map).filter(|opacity| !opacity.shares_image_with(slot(colour))),
            reflectance: Reflectance::MetallicRoughness {
                metallic: factor(metallic_map, metallic).unwrap_or(0.0),
                metallic_texture: slot(metallic_map),
                roughness: factor(roughness_map, roughness).unwrap_or(1.0),
                roughness_texture: slot(roughness_map),
            },
            normal_texture: slot(normal),
            normal_may_be_bump: normal.is_some(),
            normal_scale: normal.map_or(1.0, |map| map.bump_multiplier * map.gain),
            occlusion_texture: slot(occlusion),
            emissive: tint(emissive, "ke").unwrap_or(Vec3::ZERO),
            emissive_texture: slot(emissive),
            transmission,
            alpha_mode: if opacity < 1.0 || has_opacity_map { AlphaMode::Blend } else { AlphaMode::Opaque },
            unread,
            ..Material::default()
        }
    }

    /// `Tf` is the light that passes, but 3ds Max and Maya write their opacity there, and so 1 for a wall.
    fn opacity_and_transmission(&self) -> (f32, f32) {
        // Scanners and MeshLab write `Tr 1` for what is opaque, and nobody models what cannot be seen.
        let from_tr = self.fraction("tr").map(|transparency| if transparency < 1.0 { 1.0 - transparency } else { 1.0 });
        let dissolve = self.fraction("d").or(from_tr);
        let filter = self.colour("tf").map(|filter| (filter.element_sum() / 3.0).clamp(0.0, 1.0));
        let partial_filter = filter.filter(|&filter| self.has_model(GLASS_MODELS) && filter > 0.0 && filter < 1.0);
        match dissolve {
            _ if self.is_from_blender => (dissolve.unwrap_or(1.0), filter.unwrap_or(0.0)),
            Some(opacity) if opacity < 1.0 => (opacity, 0.0),
            _ if self.has_model(REFRACTING_MODELS) => (1.0, filter.unwrap_or(1.0)),
            Some(_) => (1.0, partial_filter.unwrap_or(0.0)),
            None => (partial_filter.unwrap_or(1.0), 0.0),
        }
    }

    fn has_model(&self, models: [f32; 2]) -> bool {
        self.numbers("illum").next().is_some_and(|model| models.contains(&model))
    }

    fn states(&self, keyword: &str) -> bool {
        self.words(keyword).next().is_some()
    }

    fn find_unread(&self) -> Option<String> {
        let is_unread = |keyword: &&String| match keyword.as_str() {
            // Such as `Kd spectral` and `Kd xyz`.
            "kd" | "ke" | "d" | "tr" | "tf" => self.colour(keyword).is_none(),
            "decal" => true,
            other => other
                .strip_prefix("map_")
                .is_some_and(|map| !KNOWN_MAPS.contains(&map) && !NORMAL_MAPS.contains(&other)),
        };
        let keyword = self.statements.keys().filter(|keyword| self.states(keyword)).filter(is_unread).min()?;
        Some(format!("`{keyword:.20} {:.40}`", self.statements[keyword].trim()))
    }
}
