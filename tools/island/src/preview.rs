//! Pictures of islands in sunlight.

use anyhow::Result;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Camera, Mesh, View};
use bakehouse_preview::Canvas;
use bakehouse_texture::srgb;
use glam::{Quat, Vec3, Vec4};

use crate::BakedIsland;
use crate::lod::Lod;

const PICTURE_PIXELS: usize = 480;
const THUMBNAIL_PIXELS: usize = 320;
const SUPERSAMPLING: usize = 2;
const COLUMNS: usize = 3;
const MAX_HOLES_SHOWN: usize = 3;
const FIELD_OF_VIEW_RADIANS: f32 = 0.6;
const FRAME_MARGIN: f32 = 1.06;
/// Toward the eye.
const FROM_BELOW: Vec3 = Vec3::new(0.5, -0.38, 0.85);
const FROM_BEHIND: Vec3 = Vec3::new(-0.8, -0.12, -0.6);
const FROM_ABOVE: Vec3 = Vec3::new(0.3, 0.6, 0.85);
/// The sun is low, so that it reaches the underside, and this far round from the eye.
const SUN_HEIGHT: f32 = 0.12;
const SUN_TURN_RADIANS: f32 = -0.85;
/// Linear light. The haze is that of sunlit cloud below.
const SUN: Vec3 = Vec3::new(1.5, 1.28, 0.98);
const SKY: Vec3 = Vec3::new(0.36, 0.43, 0.58);
const HAZE: Vec3 = Vec3::new(0.55, 0.56, 0.68);
const ZENITH: Vec3 = Vec3::new(0.16, 0.36, 0.72);
const HORIZON: Vec3 = Vec3::new(0.72, 0.8, 0.88);

/// From a direction, and as near as keeps all of a mesh in view.
fn view_of(mesh: &Mesh, target: Vec3, toward_eye: Vec3, pixels: usize) -> View {
    let camera = Camera::looking_at(target + toward_eye, target, FIELD_OF_VIEW_RADIANS, 1.0);
    let view = View { origin: target, ..View::from_camera(&camera, (pixels * SUPERSAMPLING).pow(2)) };
    let needed_m = |point: Vec3| point.truncate().abs().max_element() * FRAME_MARGIN / view.half_extent.y - point.z;
    let distance_m = mesh.positions.iter().map(|&point| needed_m(view.relative(point))).fold(0.0, f32::max);
    View { origin: target - view.forward * distance_m, ..view }
}

fn render(lod: &Lod, colours: &[Vec4], view: View) -> Canvas {
    let sun = (Quat::from_rotation_y(SUN_TURN_RADIANS) * -view.forward.with_y(0.0)).normalize_or(Vec3::X);
    let sun = sun.with_y(SUN_HEIGHT - view.forward.y.min(0.0) * 0.8).normalize();
    let shadow_bias_m = lod.mesh().bounds().size().length() * 2e-3;
    let light_at = |x: usize, y: usize| {
        let (origin, direction) = view.ray(x, y);
        let ray = Ray::new(origin, direction);
        let Some(hit) = lod.tracer.nearest(&ray) else { return ZENITH.lerp(HORIZON, y as f32 / view.height as f32) };
        let corners = lod.mesh().triangles[hit.triangle as usize];
        let blend = |value: &dyn Fn(usize) -> Vec3| {
            (0..3).map(|at| value(corners[at] as usize) * hit.barycentrics[at]).sum::<Vec3>()
        };
        let normal = blend(&|vertex| lod.shaded.normals[vertex]).normalize_or_zero();
        let is_shadowed = lod.tracer.is_blocked(&Ray::new(ray.at(hit.distance) + normal * shadow_bias_m, sun));
        let direct = if is_shadowed { 0.0 } else { normal.dot(sun).max(0.0) };
        let ambient = HAZE.lerp(SKY, 0.5 + 0.5 * normal.y) * (0.8 + 0.2 * normal.dot(sun));
        blend(&|vertex| colours[vertex].truncate()) * (SUN * direct + ambient)
    };
    let pixel = |x, y| srgb::to_bytes(light_at(x, y));
    Canvas::render(view.width, view.height, pixel).reduced(SUPERSAMPLING)
}

/// A small picture from below.
pub fn thumbnail(lod: &Lod) -> Canvas {
    render(lod, &lod.paint.colours, view_of(lod.mesh(), lod.mesh().bounds().centre(), FROM_BELOW, THUMBNAIL_PIXELS))
}

pub fn draw(baked: &BakedIsland) -> Result<Vec<u8>> {
    let finest = &baked.lods[0];
    let bounds = finest.mesh().bounds();
    let view = |toward_eye| view_of(finest.mesh(), bounds.centre(), toward_eye, PICTURE_PIXELS);
    let picture = |lod: &Lod, view| render(lod, &lod.paint.colours, view);
    let mut pictures = vec![
        ("from below".to_owned(), picture(finest, view(FROM_BELOW))),
        ("from behind".to_owned(), picture(finest, view(FROM_BEHIND))),
        ("from above".to_owned(), picture(finest, view(FROM_ABOVE))),
        (
            "weights: grass red, sand green, rock blue".to_owned(),
            render(finest, &finest.paint.weights, view(FROM_ABOVE)),
        ),
    ];
    for (number, hole) in (1..).zip(&baked.spec.holes).take(MAX_HOLES_SHOWN) {
        let target = bounds.centre() - (bounds.centre() - hole.from).reject_from(hole.direction);
        let along = view_of(finest.mesh(), target, -hole.direction, PICTURE_PIXELS);
        pictures.push((format!("through hole {number}"), picture(finest, along)));
    }
    let names = (1..baked.lods.len()).map(|level| format!("LOD{level}")).chain(["collision".to_owned()]);
    for (name, lod) in names.zip(baked.lods[1..].iter().chain(&baked.collision)) {
        pictures.push((format!("{name}, {} triangles", lod.mesh().triangles.len()), picture(lod, view(FROM_BELOW))));
    }
    Canvas::sheet_in_columns(&pictures, COLUMNS).png()
}
