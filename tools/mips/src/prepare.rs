//! Brings an artist's image into the form that the chain is stored in.

use bakehouse_texture::filter::spread_colour;
use bakehouse_texture::{Depth, Image, srgb};
use glam::Vec4;

use crate::settings::{Role, Settings};
use crate::space::Space;

/// Takes alpha from another image of the same size: from its alpha if it has any, else from its red or grey.
pub fn replace_alpha(image: &mut Image, alpha: &Image) {
    if alpha.depth() == Depth::U16 && image.depth() == Depth::U8 {
        *image = image.converted(Depth::U16);
    }
    let channel = if alpha.is_opaque() { 0 } else { 3 };
    image.update(|x, y, texel| texel.with_w(alpha.get(x, y)[channel].clamp(0.0, 1.0)));
}

/// Light is sRGB in integers and linear in floats, both as read and as written.
pub fn level(mut image: Image, role: Role, target: Depth, space: Space, settings: &Settings) -> Image {
    match (image.depth() == Depth::F32, target == Depth::F32) {
        (false, true) if role.is_light() => image = remade(&image, Depth::F32, srgb::to_linear),
        (true, false) if role.is_light() => image = remade(&image, Depth::U16, srgb::to_encoded),
        _ if image.depth() < target => image = image.converted(target),
        _ => {}
    }
    if role == Role::Normal {
        mend_normals(&mut image, settings.flip_green);
    }
    if space.weighted && !settings.keep_hidden_color && !settings.premultiply {
        spread_colour(&mut image, settings.layout());
    }
    image
}

/// In linear light, which is where a GPU blends.
pub fn premultiply(image: &mut Image, space: Space) {
    image.update(|_, _, texel| match space.srgb {
        true => srgb::to_encoded((srgb::to_linear(texel) * texel.w).with_w(texel.w)),
        false => (texel * texel.w).with_w(texel.w),
    });
}

pub fn turn_over(image: &mut Image) {
    *image = image.gather(&Vec::from_iter(0..image.width), &Vec::from_iter((0..image.height).rev()));
}

/// Also gives a map of two channels its blue back.
pub fn mend_normals(image: &mut Image, flip_green: bool) {
    if flip_green {
        image.update(|_, _, texel| texel.with_y(1.0 - texel.y));
    }
    if (0..image.height).all(|y| (0..image.width).all(|x| image.get(x, y).z == 0.0)) {
        let height = |texel: Vec4| (1.0 - (texel.truncate().truncate() * 2.0 - 1.0).length_squared()).max(0.0).sqrt();
        image.update(|_, _, texel| texel.with_z(height(texel) * 0.5 + 0.5));
    }
}

fn remade(image: &Image, depth: Depth, curve: fn(Vec4) -> Vec4) -> Image {
    Image::from_fn(image.width, image.height, depth, |x, y| curve(image.get(x, y)))
}
