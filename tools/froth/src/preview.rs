//! The set as a picture: the flipbook on water, and the others twice each way, so that a seam would show.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::Image;
use glam::{Vec2, Vec3};

use crate::BakedFroth;
use crate::photograph::{Crop, Photograph};

const SIDE: usize = 512;
const WATER: Vec3 = Vec3::new(0.09, 0.2, 0.27);
const CROP_COLOUR: Colour = [255, 190, 40];

fn bytes(colour: Vec3) -> Colour {
    (colour * 255.0).round().as_u8vec3().to_array()
}

fn repeated(image: &Image, times: usize) -> Canvas {
    let longer = image.width.max(image.height);
    let fitted = bakehouse_texture::filter::max(
        image,
        SIDE / times * image.width / longer,
        SIDE / times * image.height / longer,
        Default::default(),
    );
    Canvas::from_fn(fitted.width * times, fitted.height * times, |x, y| {
        let texel = fitted.get(x % fitted.width, y % fitted.height);
        bytes(WATER.lerp(texel.truncate(), texel.w))
    })
}

fn with_crops(photograph: &Photograph, crops: &[Crop]) -> Canvas {
    let extent = photograph.crop_extent();
    let size = (extent.min_element() / extent * SIDE as f32).ceil();
    let mut canvas = Canvas::from_fn(size.x as usize, size.y as usize, |x, y| {
        bytes(Vec3::splat(photograph.whiteness_at((Vec2::new(x as f32, y as f32) + 0.5) / size)))
    });
    for (crop, direction) in
        crops.iter().flat_map(|crop| bakehouse_geometry::compass::<96>().map(|direction| (crop, direction)))
    {
        canvas.dot((crop.centre + Vec2::new(direction.x, direction.z) * extent / 2.0) * size, 2, CROP_COLOUR);
    }
    canvas
}

pub fn draw(baked: &BakedFroth) -> Result<Vec<u8>> {
    let source = baked
        .source
        .as_ref()
        .map(|(photograph, crops)| ("the photograph's white, and the crops".into(), with_crops(photograph, crops)));
    let first = [("flipbook".into(), repeated(&baked.flipbook, 1))].into_iter().chain(source);
    let tiles = [("distortion", &baked.distortion), ("sparkles", &baked.sparkles), ("noise", &baked.noise)];
    let pictures: Vec<_> =
        first.chain(tiles.map(|(name, image)| (format!("{name}, 2 x 2 times"), repeated(image, 2)))).collect();
    Canvas::sheet_in_columns(&pictures, pictures.len().div_ceil(2)).png()
}
