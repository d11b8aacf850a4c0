//! How surfaces look, in glTF's terms.

use anyhow::{Result, bail};
use bakehouse_files::text;
use bakehouse_geometry::Wrap;
use glam::{Affine2, Vec2, Vec3, Vec4};

use super::Model;

/// A surface's look. Factors are linear, and multiply their textures.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// May be empty.
    pub name: String,
    /// Colour and opacity; the diffuse colour under [`Reflectance::SpecularGlossiness`].
    pub base_colour: Vec4,
    /// sRGB, with opacity in alpha.
    pub base_colour_texture: Option<TextureSlot>,
    /// Opacity in an image of its own, as FBX and OBJ have it: its alpha if it has any, else its grey.
    pub opacity_texture: Option<TextureSlot>,
    /// The specular model and its parameters.
    pub reflectance: Reflectance,
    /// In tangent space, with green up.
    pub normal_texture: Option<TextureSlot>,
    /// Whether that may hold heights instead. FBX and MTL keep both in one place, so only its texels tell.
    pub normal_may_be_bump: bool,
    /// Multiplies the normal texture's X and Y.
    pub normal_scale: f32,
    /// Ambient occlusion, in the red channel.
    pub occlusion_texture: Option<TextureSlot>,
    /// From 0, which ignores the occlusion texture, to 1.
    pub occlusion_strength: f32,
    /// Emitted light, with its strength multiplied in, so it may pass 1.
    pub emissive: Vec3,
    /// Multiplies `emissive`; sRGB.
    pub emissive_texture: Option<TextureSlot>,
    /// The fraction of light that passes through.
    pub transmission: f32,
    /// Multiplies `transmission` by its red channel.
    pub transmission_texture: Option<TextureSlot>,
    /// Whether opacity is ignored, tested or blended.
    pub alpha_mode: AlphaMode,
    /// Whether the back is drawn too.
    pub double_sided: bool,
    /// Whether it shows its base colour whatever the light.
    pub unlit: bool,
    /// glTF's `extras` or FBX's user properties; null if there are none.
    pub extras: serde_json::Value,
    /// Something in the file that changes its look, and is not read. See [`Model::check_material`].
    pub unread: Option<String>,
}

/// The two ways in which files describe reflection.
#[derive(Clone, Debug, PartialEq)]
pub enum Reflectance {
    /// glTF's core model, in which both textures are the same image.
    MetallicRoughness {
        /// From 0 to 1.
        metallic: f32,
        /// Multiplies `metallic` by its blue channel.
        metallic_texture: Option<TextureSlot>,
        /// From 0 to 1.
        roughness: f32,
        /// Multiplies `roughness` by its green channel.
        roughness_texture: Option<TextureSlot>,
    },
    /// KHR_materials_pbrSpecularGlossiness.
    SpecularGlossiness {
        /// The colour reflected head on.
        specular: Vec3,
        /// One minus the roughness.
        glossiness: f32,
        /// Specular in sRGB, with glossiness in alpha.
        texture: Option<TextureSlot>,
    },
}

/// What a material's opacity means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Opacity is ignored.
    Opaque,
    /// Alpha testing: the surface is cut away where its opacity is low.
    Mask {
        /// The lowest opacity that is drawn.
        cutoff: f32,
    },
    /// The surface is mixed with what lies behind it.
    Blend,
}

/// An image, and how it lies on a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureSlot {
    /// An index into [`super::Model::images`].
    pub image: usize,
    /// An index into [`super::Primitive::uv_sets`]. A faulty file may name a set that a primitive lacks.
    pub uv_set: usize,
    /// From a vertex's UV to the image's.
    pub transform: Affine2,
    /// The wrap modes along U and V.
    pub wrap: [Wrap; 2],
    /// Whether texels are magnified as squares, as for pixel art and palettes.
    pub nearest: bool,
}

impl Reflectance {
    /// Constant metalness and roughness.
    pub fn untextured(metallic: f32, roughness: f32) -> Self {
        Self::MetallicRoughness { metallic, metallic_texture: None, roughness, roughness_texture: None }
    }
}

impl TextureSlot {
    /// Whether another slot has the same image. An opacity slot that does so with the base colour means its alpha.
    pub(super) fn shares_image_with(&self, other: Option<Self>) -> bool {
        other.is_some_and(|other| other.image == self.image)
    }

    /// Converts a transform for V running up the image to one for V running down it.
    pub(super) fn flip_v(transform: Affine2) -> Affine2 {
        let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
        flip * transform * flip
    }
}

impl Default for Material {
    /// Plain matt white, for what has no material.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_colour: Vec4::ONE,
            base_colour_texture: None,
            opacity_texture: None,
            reflectance: Reflectance::untextured(0.0, 1.0),
            normal_texture: None,
            normal_may_be_bump: false,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            transmission: 0.0,
            transmission_texture: None,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            extras: serde_json::Value::Null,
            unread: None,
        }
    }
}

impl Material {
    /// The factor of its opacity if it is blended, and else one.
    pub fn blended_opacity(&self) -> f32 {
        if self.alpha_mode == AlphaMode::Blend { self.base_colour.w } else { 1.0 }
    }

    /// Whether it surely hides what lies behind it.
    pub fn is_opaque(&self) -> bool {
        self.alpha_mode == AlphaMode::Opaque && self.transmission <= 0.0
    }

    /// Every slot that holds a texture.
    pub fn textures(&self) -> impl Iterator<Item = TextureSlot> {
        let reflectance = match self.reflectance {
            Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } => {
                [metallic_texture, roughness_texture]
            }
            Reflectance::SpecularGlossiness { texture, .. } => [texture, None],
        };
        let colour = [self.base_colour_texture, self.opacity_texture, self.emissive_texture, self.transmission_texture];
        colour.into_iter().chain([self.normal_texture, self.occlusion_texture]).chain(reflectance).flatten()
    }

    /// The same slots, to point them at other images.
    pub fn textures_mut(&mut self) -> impl Iterator<Item = &mut TextureSlot> {
        let mut slots = match &mut self.reflectance {
            Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } => {
                vec![metallic_texture, roughness_texture]
            }
            Reflectance::SpecularGlossiness { texture, .. } => vec![texture],
        };
        slots.extend([&mut self.base_colour_texture, &mut self.opacity_texture, &mut self.emissive_texture]);
        slots.extend([&mut self.transmission_texture, &mut self.normal_texture, &mut self.occlusion_texture]);
        slots.into_iter().flatten()
    }
}

impl Model {
    /// The file, and a material's number and name, for messages.
    pub fn describe_material(&self, index: usize) -> String {
        format!("{}: material {index} `{}`", self.path.display(), self.materials[index].name)
    }

    /// Fails if a material's look was not read in full. Whatever draws or copies it must call this.
    pub fn check_material(&self, index: usize) -> Result<()> {
        if let Some(unread) = &self.materials[index].unread {
            let unread = text::printable(unread);
            bail!("{}: {unread} is not read; remove it, or bake it into plain textures", self.describe_material(index));
        }
        Ok(())
    }
}
