//! The chains of a texture's layers, their encoding in a GPU format, and warnings of what that format cannot hold.

use std::ops::Range;

use anyhow::Result;
use bakehouse_texture::{Alpha, Encoding, Format, Image, MAX_HALF_FLOAT, Shape, Texture};
use glam::Vec4;
use rayon::prelude::*;

use crate::chain::Chain;
use crate::container::FileSettings;
use crate::settings::Role;

/// One chain, or several of one size and role.
pub struct Chains {
    pub layers: Vec<Chain>,
    pub shape: Shape,
    /// The size that the user asked for, or else the source's.
    pub asked_size: [usize; 2],
}

impl Chains {
    /// The first layer, which has the role, settings and sizes of all.
    pub fn first(&self) -> &Chain {
        &self.layers[0]
    }

    /// Every level in `format`.
    pub fn encode(&self, format: Format, file: &FileSettings) -> Result<Texture<'_>> {
        let Chain { role, space, ref settings, .. } = *self.first();
        let alpha = match settings.cutoff(role) {
            _ if self.layers.iter().flat_map(|chain| &chain.levels).all(Image::is_opaque) => Alpha::Opaque,
            _ if settings.premultiply => Alpha::Premultiplied,
            Some(cutoff) if role.is_colour() => Alpha::Cutout(cutoff),
            _ if role.is_colour() => Alpha::Opacity,
            _ => Alpha::Data,
        };
        let srgb = space.srgb && format.has_srgb();
        let encoding =
            Encoding { format, quality: file.quality, srgb, alpha, normal_map: role == Role::Normal, rdo: file.rdo };
        let layers = self.layers.iter().map(|chain| &chain.levels[..]).collect();
        let mut texture = Texture::encode(layers, self.shape, encoding)?;
        texture.is_bottom_up = settings.flip_v;
        Ok(texture)
    }

    /// As [`Texture::for_each_decoded_strip`]. Without a texture, a layer's one strip is its uncompressed level.
    pub fn for_each_decoded_strip(
        &self,
        layers: Range<usize>,
        level: usize,
        texture: Option<&Texture>,
        mut visit: impl FnMut(usize, usize, &Image),
    ) -> Result<()> {
        match texture {
            Some(texture) => texture.for_each_decoded_strip(layers, level, visit)?,
            None => layers.for_each(|layer| visit(layer, 0, &self.layers[layer].levels[level])),
        }
        Ok(())
    }

    pub fn is_opaque(&self) -> bool {
        self.layers.iter().all(|chain| chain.levels[0].is_opaque())
    }

    /// Warnings of what `format` loses or changes of these chains.
    pub fn format_warnings(&self, format: Format) -> Vec<String> {
        let Chain { role, space, ref levels, ref settings, .. } = *self.first();
        let name = format.name();
        let mut warnings = Vec::new();
        if space.srgb && !format.has_srgb() {
            warnings.push(format!(
                "{name} has no sRGB form, so a shader must decode it; use --role data for plain numbers"
            ));
        }

        let Image { width, height, .. } = levels[0];
        if self.asked_size != [width, height] {
            let [asked_width, asked_height] = self.asked_size;
            let advice =
                if settings.resize.power_of_two.is_none() { "; give --whole-blocks if that is meant" } else { "" };
            warnings.push(format!(
                "it was stretched to {width} x {height}, since Direct3D, WebGPU and glTF refuse {name} of {asked_width} x \
                 {asked_height}{advice}"
            ));
        }

        if format == Format::Etc1s && !role.is_colour() {
            warnings.push("etc1s mixes the channels of normals and data; uastc keeps them apart".to_owned());
        }

        let loses_alpha = format.channels() < 4 || (format == Format::Bc1 && !role.is_colour());
        if loses_alpha && !self.is_opaque() {
            warnings.push(format!("{name} drops the image's alpha; bc7 or rgba16f would keep it"));
        }

        let (min, max) = match format {
            Format::Bc6h => (0.0, MAX_HALF_FLOAT),
            _ if format.is_float() => (-MAX_HALF_FLOAT, MAX_HALF_FLOAT),
            _ => (0.0, 1.0),
        };
        if role == Role::Hdr && !format.is_float() {
            warnings.push(format!("{name} clamps light above 1; bc6h or rgba16f would keep it"));
        } else if self.layers.iter().any(|chain| has_value_outside(&chain.levels[0], min, max)) {
            warnings.push(format!("{name} clamps the values outside {min} to {max}"));
        }
        warnings
    }
}

fn has_value_outside(image: &Image, min: f32, max: f32) -> bool {
    let is_outside = |texel: Vec4| texel.min_element() < min || texel.max_element() > max;
    image.depth().is_float()
        && (0..image.height).into_par_iter().any(|y| (0..image.width).any(|x| is_outside(image.get(x, y))))
}
