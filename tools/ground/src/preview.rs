//! The ground from above, drawn from its own triangles.

use anyhow::Result;
use bakehouse_city::map::Map;
use bakehouse_city::on_map;
use bakehouse_texture::{Image, srgb};
use glam::{DVec2, Vec2, Vec3};

use crate::BakedGround;
use crate::style::{Material, Styles, Texture};

/// From the north-west, as on maps.
const SUN: Vec3 = Vec3::new(-0.5, 0.7, -0.5);
const AMBIENT_LIGHT: f32 = 0.35;

/// A material's colour, and the texture that multiplies it if that is a model's.
fn look_of(styles: &Styles, material: &Material) -> (Vec3, Option<Image>) {
    match &material.texture {
        Texture::None | Texture::Pattern(_) => (material.colour, None),
        Texture::Image(_, mean) => (material.colour * mean, None),
        Texture::Model { model, material } => {
            let source = &styles.models[*model];
            let own = &source.model.materials[*material];
            let image = own
                .base_colour_texture
                .and_then(|slot| bakehouse_texture::decode_texture(&source.images[&slot.image]).ok());
            (own.base_colour.truncate(), image)
        }
    }
}

pub fn draw(ground: &BakedGround) -> Result<Vec<u8>> {
    let looks: Vec<(Vec3, Option<Image>)> =
        ground.styles.materials.iter().map(|material| look_of(ground.styles, material)).collect();
    let mut map = Map::blank(ground.layout);
    let mut depths = map.depths();
    for (_, batches) in &ground.tiles {
        for (look, batch) in batches.iter() {
            let (colour, image) = &looks[look.material];
            for corners in batch.triangles.iter().map(|corners| corners.map(|corner| corner as usize)) {
                let normal = corners.iter().map(|&corner| batch.normals[corner]).sum::<Vec3>().normalize_or_zero();
                let uv = (corners.iter().map(|&corner| batch.uvs[corner]).sum::<Vec2>() / 3.0).rem_euclid(Vec2::ONE);
                let texel = |image: &Image| {
                    image.get(
                        (uv.x * image.width as f32) as usize % image.width,
                        (uv.y * image.height as f32) as usize % image.height,
                    )
                };
                let texel = image.as_ref().map_or(Vec3::ONE, |image| srgb::to_linear(texel(image)).truncate());
                let tint = corners
                    .iter()
                    .map(|&corner| batch.colours.get(corner).map_or(Vec3::ONE, |colour| colour.truncate()))
                    .sum::<Vec3>()
                    / 3.0;
                let light = AMBIENT_LIGHT + (1.0 - AMBIENT_LIGHT) * normal.dot(SUN).max(0.0) / SUN.y;
                let shade = srgb::to_bytes(colour * texel * tint * light);
                let place = |corner: usize| -> DVec2 { batches.origin + on_map(batch.positions[corner].as_dvec3()) };
                map.fill_triangle(
                    corners.map(|corner| place(corner).extend(batch.positions[corner].y.into())),
                    shade,
                    &mut depths,
                );
            }
        }
    }
    map.png(&[], &ground.problems)
}
