//! What a camera truly sees, by one ray a pixel. It shares no code with the query.

use std::collections::BTreeMap;

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Camera as Lookout, View};
use bakehouse_tome_query::{Camera, Lens};
use glam::{DVec3, Vec2, Vec3};

use crate::level::Level;

const EYE_HEIGHT: f32 = 1.7;
const FOV_Y_DEGREES: f64 = 60.0;
const ASPECT: f64 = 16.0 / 9.0;
const NEAR_M: f64 = 0.05;

/// A camera with the lens that a first-person game might have.
pub fn game_camera(eye: [f64; 3], forward: [f64; 3], up: [f64; 3]) -> Camera {
    Camera::perspective(eye, forward, up, FOV_Y_DEGREES, ASPECT, NEAR_M)
}

/// A level, ready for rays.
pub struct Reference<'a> {
    pub(crate) level: &'a Level,
    pub(crate) tracer: Tracer,
}

/// A sight line to an object, from the near plane, about the level's origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sighting {
    pub from: Vec3,
    pub to: Vec3,
}

impl<'a> Reference<'a> {
    /// Builds the tree.
    pub fn new(level: &'a Level) -> Self {
        Self { level, tracer: Tracer::new(&level.mesh) }
    }

    /// Cameras that stand on floors and outside solids. Every eighth is anywhere at all, as a free camera may be.
    pub fn random_cameras(&self, count: usize, seed: u64) -> Vec<Camera> {
        let (mesh, mut random, mut total) = (&self.level.mesh, fastrand::Rng::with_seed(seed), 0.0);
        // The root keeps one huge ground plane from taking every camera.
        let weight = |normal: Vec3| if normal.y > 0.8 * normal.length() { f64::from(normal.y).sqrt() } else { 1e-9 };
        let mut summed = |triangle| {
            total += weight(mesh.area_normal(triangle));
            total
        };
        let weights: Vec<f64> = (0..mesh.triangles.len()).map(&mut summed).collect();
        let bounds = mesh.bounds();
        let camera = |number: usize| {
            let mut standing = || {
                let chosen = random.f64() * total;
                let [a, b, c] = mesh.corners(weights.partition_point(|&sum| sum < chosen).min(weights.len() - 1));
                a.lerp(b.lerp(c, random.f32()), random.f32().sqrt()) + Vec3::Y * EYE_HEIGHT
            };
            let place = (0..50).map(|_| standing()).find(|&eye| self.is_free(eye)).filter(|_| number % 8 != 7);
            let anywhere = Vec3::from_array([(); 3].map(|()| random.f32() * 1.2 - 0.1));
            let eye = self.level.origin + place.unwrap_or(bounds.min + bounds.size() * anywhere).as_dvec3();
            let ((sin, cos), rise) = (libm::sincos(random.f64() * std::f64::consts::TAU), random.f64() * 0.7 - 0.4);
            game_camera(eye.into(), [cos, rise, sin], [0.0, 1.0, 0.0])
        };
        (0..count).map(camera).collect()
    }

    fn is_free(&self, eye: Vec3) -> bool {
        let sees_a_back = |direction: Vec3| {
            let hit = self.tracer.nearest(&Ray::new(eye, direction));
            hit.is_some_and(|hit| !hit.front && !self.level.surfaces[hit.triangle as usize].double_sided)
        };
        !Vec3::AXES.into_iter().any(|axis| sees_a_back(axis) || sees_a_back(-axis))
    }

    pub(crate) fn view(&self, camera: &Camera, pixels: usize) -> View {
        let (eye, forward) =
            ((DVec3::from(camera.eye) - self.level.origin).as_vec3(), DVec3::from(camera.forward).normalize());
        let (up, aspect) = (forward.cross(camera.up.into()).cross(forward).normalize().as_vec3(), camera.aspect as f32);
        match camera.lens {
            Lens::Orthographic { height } => {
                View::orthographic(eye, forward.as_vec3(), up, Vec2::new(aspect, 1.0) * height as f32 / 2.0, pixels)
            }
            Lens::Perspective { fov_y } => View::from_camera(
                &Lookout { eye, forward: forward.as_vec3(), up, fov_y: fov_y.to_radians() as f32, aspect },
                pixels,
            ),
            _ => unreachable!("the builder and the query are released together"),
        }
    }

    /// A pixel's ray from the near plane, with distances as depths beyond that.
    pub(crate) fn ray(camera: &Camera, view: &View, pixel: usize) -> Ray {
        let (start, direction) = view.ray(pixel % view.width, pixel / view.width);
        Ray { far: (camera.far - camera.near) as f32, ..Ray::new(start + direction * camera.near as f32, direction) }
    }

    /// For each visible target, the sight line of each of its pixels. Gates are closed, as they are drawn.
    pub(crate) fn sightings(&self, camera: &Camera, pixels: usize) -> BTreeMap<u32, Vec<Sighting>> {
        let (view, mut sightings, mut hits) =
            (self.view(camera, pixels), BTreeMap::<u32, Vec<Sighting>>::new(), Vec::new());
        for ray in (0..view.width * view.height).map(|pixel| Self::ray(camera, &view, pixel)) {
            let wall = self.tracer.nearest_where(&ray, |hit| {
                hits.push(*hit);
                self.level.surfaces[hit.triangle as usize].opaque
            });
            let is_seen = |hit: &_| wall.is_none_or(|wall| wall == *hit || wall.distance > hit.distance);
            for hit in
                hits.drain(..).filter(|hit| is_seen(hit) && self.level.object_of(hit.triangle as usize).is_target)
            {
                let object = self.level.surfaces[hit.triangle as usize].object;
                sightings.entry(object).or_default().push(Sighting { from: ray.origin, to: ray.at(hit.distance) });
            }
        }
        sightings
    }
}
