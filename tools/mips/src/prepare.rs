//! The passes over a whole image that come before and after downsampling.

use std::convert::identity;

use bakehouse_texture::filter::dilate;
use bakehouse_texture::{Depth, Image, srgb};

use crate::filter_space::FilterSpace;
use crate::settings::{Role, Settings};

/// Takes alpha from another image of the same size: from its alpha if it has any, else from its red or grey.
pub fn replace_alpha(image: &mut Image, alpha: &Image) {
    if alpha.depth() == Depth::U16 && image.depth() == Depth::U8 {
        *image = image.converted(Depth::U16);
    }
    let channel = if alpha.is_opaque() { 0 } else { 3 };
    image.update(|x, y, texel| texel.with_w(alpha.get(x, y)[channel].clamp(0.0, 1.0)));
}

/// Converts level 0, or a custom level, to the chain's precision, and applies the passes that its role needs. Colour is
/// sRGB in integers and linear in floats, both as read and as written.
pub fn prepare_level(mut image: Image, role: Role, target: Depth, space: FilterSpace, settings: &Settings) -> Image {
    match (image.depth().is_float(), target.is_float()) {
        (false, true) if role.is_colour() => image = image.into_depth(target, srgb::to_linear),
        (true, false) if role.is_colour() => image = image.into_depth(Depth::U16, srgb::to_encoded),
        (false, true) => image = image.into_depth(target, identity),
        _ => {}
    }
    if role == Role::Normal {
        if settings.flip_green {
            image.update(|_, _, texel| texel.with_y(1.0 - texel.y));
        }
        image.reconstruct_missing_z();
    }
    if space.alpha_weighted && !settings.keep_hidden_color && !settings.premultiply {
        dilate(&mut image, settings.layout());
    }
    image
}

/// Multiplies colour by alpha in linear light, which is where a GPU blends.
pub fn premultiply(image: &mut Image, space: FilterSpace) {
    image.update(|_, _, texel| match space.srgb {
        true => srgb::to_encoded((srgb::to_linear(texel) * texel.w).with_w(texel.w)),
        false => (texel * texel.w).with_w(texel.w),
    });
}
