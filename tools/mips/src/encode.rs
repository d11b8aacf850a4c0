//! Encodes a chain in a GPU format, and warns of what that format cannot hold.

use std::borrow::Cow;

use anyhow::Result;
use bakehouse_texture::{Alpha, Encoding, Format, Image, MAX_HALF_FLOAT, Quality, Texels, Texture, png};
use rayon::prelude::*;

use crate::chain::Chain;
use crate::settings::Role;

/// The side of a BC or UASTC block, in texels.
const BLOCK_SIDE: usize = 4;

impl Chain {
    /// Every level in `format`.
    pub fn encode(&self, format: Format, quality: Quality) -> Result<Texture> {
        let alpha = match self.settings.cutoff(self.role) {
            _ if self.levels.iter().all(|level| level.is_opaque()) => Alpha::Opaque,
            _ if self.settings.premultiply => Alpha::Premultiplied,
            Some(cutoff) if self.role.is_colour() => Alpha::Cutout(cutoff),
            _ if self.role.is_colour() => Alpha::Opacity,
            _ => Alpha::Data,
        };
        let srgb = self.space.srgb && format.has_srgb();
        let encoding = Encoding { format, quality, srgb, alpha, normal_map: self.role == Role::Normal };
        let levels = self.levels.iter().map(|level| encoding.encode(level)).collect::<Result<_>>()?;
        Ok(Texture { width: self.levels[0].width, height: self.levels[0].height, encoding, levels })
    }

    /// Every level as a PNG file.
    pub fn encode_pngs(&self) -> Result<Vec<Vec<u8>>> {
        self.levels.par_iter().with_max_len(1).map(|level| png(level, self.space.srgb)).collect()
    }

    /// A level as a GPU reads it from `texture`. Without a texture, it is the uncompressed level.
    pub(crate) fn decoded_level(&self, index: usize, texture: Option<&Texture>) -> Result<Cow<'_, Image>> {
        let level = &self.levels[index];
        Ok(match texture {
            Some(texture) => Cow::Owned(texture.encoding.decode(&texture.levels[index], level.width, level.height)?),
            None => Cow::Borrowed(level),
        })
    }

    /// Warnings of what `format` loses of this chain, and of where it will not load.
    pub fn format_warnings(&self, format: Format) -> Vec<String> {
        let base = &self.levels[0];
        let name = format.name();
        let mut warnings = Vec::new();
        if self.space.srgb && !format.has_srgb() {
            warnings.push(format!(
                "{name} has no sRGB form, so a shader must decode it; use --role data for plain numbers"
            ));
        }

        let needs_whole_blocks = matches!(
            format,
            Format::Bc1 | Format::Bc3 | Format::Bc4 | Format::Bc5 | Format::Bc6h | Format::Bc7 | Format::Uastc
        );
        if needs_whole_blocks && !(base.width.is_multiple_of(BLOCK_SIDE) && base.height.is_multiple_of(BLOCK_SIDE)) {
            warnings.push(format!(
                "Direct3D, WebGPU and glTF refuse {name} of {} x {}; make both sides multiples of {BLOCK_SIDE}",
                base.width, base.height
            ));
        }

        let loses_alpha = format.channels() < 4 || (format == Format::Bc1 && !self.role.is_colour());
        if loses_alpha && !base.is_opaque() {
            warnings.push(format!("{name} drops the image's alpha; bc7 or rgba16f would keep it"));
        }

        if self.role == Role::Hdr && !format.is_float() {
            warnings.push(format!("{name} clamps light above 1; bc6h or rgba16f would keep it"));
        } else if let Texels::F32(texels) = &base.texels {
            let range = match format {
                Format::Bc6h => 0.0..=MAX_HALF_FLOAT,
                _ if format.is_float() => -MAX_HALF_FLOAT..=MAX_HALF_FLOAT,
                _ => 0.0..=1.0,
            };
            if texels.as_flattened().iter().any(|value| !range.contains(value)) {
                warnings.push(format!("{name} clamps the values outside {} to {}", range.start(), range.end()));
            }
        }
        warnings
    }
}
