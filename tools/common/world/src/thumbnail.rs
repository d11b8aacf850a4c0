//! Small shaded pictures of models, to choose them by.

use anyhow::Result;
use bakehouse_files::Inputs;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, View};
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::{SamplerCache, srgb};
use glam::{Vec2, Vec3};

use crate::{Scene, Selection, World};

const SIDE_PIXELS: usize = 160;
/// Rays along each side of a pixel.
const SUPERSAMPLING: usize = 3;
/// Half the picture's side, as a share of the model's extent. The part over one half is a border.
const HALF_EXTENT: f32 = 0.53;
/// At a model's front, which faces +Z, from its right and above.
const FORWARD: Vec3 = Vec3::new(-0.45, -0.4, -0.8);
/// At what is lower than this share of its length, such as a street, from nearly above.
const FLAT_SHARE: f32 = 0.1;
const FORWARD_IF_FLAT: Vec3 = Vec3::new(-0.55, -0.83, -0.08);
const TO_SUN: Vec3 = Vec3::new(-0.35, 0.72, 0.6);
const SUN_LIGHT: f32 = 0.75;
/// On a face that looks down, and on one that looks up.
const SKY_LIGHT: [f32; 2] = [0.3, 0.6];
const BACKGROUND: Colour = [222, 228, 235];

/// Draws models whose textures are much the same, and decodes each of those once.
#[derive(Default)]
pub struct Thumbnails(SamplerCache);

impl Thumbnails {
    /// A PNG of a GLB that holds its own images. None if it draws nothing.
    pub fn draw(&self, glb: &[u8]) -> Result<Option<Vec<u8>>> {
        let world = World::new(vec![bakehouse_model::read_glb(glb)?], &Selection::default())?;
        let mut builder = crate::SceneBuilder::new(world.origin);
        let drawn = world.objects().filter(|object| !object.is_collision_only()).flat_map(|object| object.instances);
        builder.add(&world.models[0], &Vec::from_iter(drawn.copied()), |_| true);
        if builder.mesh.triangles.is_empty() {
            return Ok(None);
        }
        let mut scene = builder.build();
        scene.load_textures(&self.0, |model, image| model.image_bytes(image, &Inputs::default()))?;
        let view = frame(&scene);
        let picture = Canvas::render(view.width, view.height, |x, y| {
            let (origin, direction) = view.ray(x, y);
            shade(&scene, &Ray::new(origin, direction)).unwrap_or(BACKGROUND)
        });
        picture.reduced(SUPERSAMPLING).png().map(Some)
    }
}

fn frame(scene: &Scene) -> View {
    let size = Bounds::around(scene.mesh.positions.iter().copied()).size();
    let forward = if size.y < FLAT_SHARE * size.max_element() { FORWARD_IF_FLAT } else { FORWARD }.normalize();
    let up = Vec3::Y.reject_from_normalized(forward).normalize();
    let right = forward.cross(up);
    let seen = Bounds::around(
        scene.mesh.positions.iter().map(|point| Vec3::new(point.dot(right), point.dot(up), point.dot(forward))),
    );
    let origin = right * seen.centre().x + up * seen.centre().y + forward * (seen.min.z - 1.0);
    let half_extent = Vec2::splat(seen.size().truncate().max_element().max(f32::EPSILON) * HALF_EXTENT);
    View::orthographic(origin, forward, up, half_extent, (SIDE_PIXELS * SUPERSAMPLING).pow(2))
}

fn shade(scene: &Scene, ray: &Ray) -> Option<Colour> {
    let hit = scene.nearest_visible(ray)?;
    let (start, normal) = scene.leave(&hit, ray.direction);
    let to_sun = TO_SUN.normalize();
    let is_lit = !scene.tracer.is_blocked_where(&Ray::new(start, to_sun), |hit| scene.is_solid(hit));
    let sun = if is_lit { SUN_LIGHT * normal.dot(to_sun).max(0.0) } else { 0.0 };
    let sky = SKY_LIGHT[0] + (SKY_LIGHT[1] - SKY_LIGHT[0]) * normal.y.midpoint(1.0);
    let matte = scene.matte(&hit);
    Some(srgb::to_bytes(matte.colour * (sun + sky) + matte.emission))
}
