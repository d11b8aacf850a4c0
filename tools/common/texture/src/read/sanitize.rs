//! Makes decoded texels finite, with an alpha that is straight and no padding, as an [`Image`] must be.

use rayon::prelude::*;

use crate::{Image, MAX_HALF_FLOAT, Texels, srgb};

/// Replaces NaN by zero and infinity by the largest half float, since either would spread through every average.
pub fn replace_non_finite(image: &mut Image) {
    let Texels::F32(texels) = &mut image.texels else { return };
    texels.par_chunks_mut(image.width).for_each(|row| {
        for value in row.as_flattened_mut().iter_mut().filter(|value| !value.is_finite()) {
            *value = if value.is_nan() { 0.0 } else { MAX_HALF_FLOAT.copysign(*value) };
        }
    });
}

/// Divides colour by alpha, in linear light. Colour under zero alpha, such as an additive flame's, is left as it is.
pub fn unpremultiply(image: &mut Image, is_srgb: bool) {
    image.update(|_, _, texel| match texel.w {
        alpha if alpha <= 0.0 || alpha == 1.0 || !alpha.is_finite() => texel,
        alpha if is_srgb => srgb::to_encoded((srgb::to_linear(texel) / alpha).min(glam::Vec4::ONE).with_w(alpha)),
        alpha => (texel / alpha).with_w(alpha),
    });
}

/// For a byte that some programs use for alpha, and others fill with zeros.
pub fn make_opaque_if_all_clear(image: &mut Image) {
    if matches!(&image.texels, Texels::U8(texels) if texels.iter().all(|texel| texel[3] == 0)) {
        make_opaque(image);
    }
}

pub fn make_opaque(image: &mut Image) {
    image.update(|_, _, texel| texel.with_w(1.0));
}
