//! Brings what a file holds to what an [`Image`] promises.

use rayon::prelude::*;

use crate::{Image, Texels, srgb};

/// What infinity becomes: the largest half float.
const BRIGHTEST: f32 = 65_504.0;

/// One NaN would spread to every texel of the last level, so it becomes zero.
pub fn make_finite(image: &mut Image) {
    let Texels::F32(texels) = &mut image.texels else { return };
    texels.par_chunks_mut(image.width).for_each(|row| {
        for value in row.as_flattened_mut().iter_mut().filter(|value| !value.is_finite()) {
            *value = if value.is_nan() { 0.0 } else { BRIGHTEST.copysign(*value) };
        }
    });
}

/// Undoes premultiplying, which in sRGB was done to the light. Colour under zero alpha, such as a flame's, stays.
pub fn divide_by_alpha(image: &mut Image, is_srgb: bool) {
    make_finite(image);
    image.update(|_, _, texel| match texel.w {
        alpha if alpha <= 0.0 || alpha == 1.0 => texel,
        alpha if is_srgb => srgb::to_encoded((srgb::to_linear(texel) / alpha).min(glam::Vec4::ONE).with_w(alpha)),
        alpha => (texel / alpha).with_w(alpha),
    });
}
