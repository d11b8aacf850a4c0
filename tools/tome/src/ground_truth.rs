//! What a camera truly sees, by one ray a pixel. It shares no code with the query.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use bakehouse_geometry::View;
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_tome_query::{Camera, Lens};
use fastrand::Rng;
use glam::{DVec3, Vec2, Vec3};

use crate::level::Level;

// The camera of a first-person game.
const EYE_HEIGHT_M: f32 = 1.7;
const FOV_Y_DEGREES: f64 = 60.0;
const ASPECT: f64 = 16.0 / 9.0;
const NEAR_M: f64 = 0.05;

/// A triangle is a floor if its unit normal points up by more than this, which allows slopes of 37 degrees.
const MIN_FLOOR_NORMAL_Y: f32 = 0.8;
/// The weight of any other triangle. It is above zero so that a level without floors still gets cameras.
const NON_FLOOR_WEIGHT: f64 = 1e-9;
/// After this many points on floors have proved to be inside solids, a camera is placed anywhere.
const MAX_PLACEMENT_TRIES: usize = 50;
/// One camera in this many is placed anywhere, as a free camera may be.
const FREE_CAMERA_PERIOD: usize = 8;
/// A free camera stands in the level's box, widened on each side by this share of its size.
const FREE_CAMERA_MARGIN: f32 = 0.1;
/// A random camera's direction rises by at least this for each metre forward, so most look slightly down.
const MIN_SLOPE: f64 = -0.4;
/// Its slope is up to this much greater.
const SLOPE_RANGE: f64 = 0.7;

/// A camera with the lens that a first-person game might have.
pub fn game_camera(eye: [f64; 3], forward: [f64; 3], up: [f64; 3]) -> Camera {
    Camera::perspective(eye, forward, up, FOV_Y_DEGREES, ASPECT, NEAR_M)
}

/// A level, ready for rays.
pub struct GroundTruth<'a> {
    pub level: &'a Level,
    pub tracer: Tracer,
}

/// A line from the near plane to a visible point, measured from the level's origin.
#[derive(Clone, Copy, Debug)]
pub struct SightLine {
    pub from: Vec3,
    pub to: Vec3,
}

impl<'a> GroundTruth<'a> {
    pub fn new(level: &'a Level) -> Self {
        Self { level, tracer: Tracer::new(&level.mesh) }
    }

    /// Upright cameras, most of which stand on floors and outside solids.
    pub fn random_cameras(&self, count: usize, seed: u64) -> Vec<Camera> {
        let mut random = Rng::with_seed(seed);
        let floor_weights = self.cumulative_floor_weights();
        let bounds = self.level.mesh.bounds();
        let place_camera = |number: usize| {
            let mut tries = (0..MAX_PLACEMENT_TRIES).map(|_| self.sample_standing_eye(&floor_weights, &mut random));
            let standing = tries.find(|&eye| self.is_outside_solids(eye));
            let shares = [(); 3].map(|()| random.f32() * (1.0 + 2.0 * FREE_CAMERA_MARGIN) - FREE_CAMERA_MARGIN);
            let anywhere = bounds.min + bounds.size() * Vec3::from(shares);
            let is_free = (number + 1).is_multiple_of(FREE_CAMERA_PERIOD);
            let eye = if is_free { anywhere } else { standing.unwrap_or(anywhere) };

            let (sin, cos) = libm::sincos(random.f64() * TAU);
            let slope = random.f64() * SLOPE_RANGE + MIN_SLOPE;
            game_camera((self.level.origin + eye.as_dvec3()).into(), [cos, slope, sin], DVec3::Y.into())
        };
        (0..count).map(place_camera).collect()
    }

    /// For each triangle, the sum of the weights up to and including its own.
    fn cumulative_floor_weights(&self) -> Vec<f64> {
        let mut total = 0.0;
        let mut sums = Vec::with_capacity(self.level.triangle_count());
        for triangle in 0..self.level.triangle_count() {
            let normal = self.level.mesh.area_normal(triangle);
            let is_floor = normal.y > MIN_FLOOR_NORMAL_Y * normal.length();
            // The square root of the area keeps one huge ground plane from taking every camera.
            total += if is_floor { f64::from(normal.y).sqrt() } else { NON_FLOOR_WEIGHT };
            sums.push(total);
        }
        sums
    }

    /// A point at eye height above a random point of a random floor.
    fn sample_standing_eye(&self, cumulative_weights: &[f64], random: &mut Rng) -> Vec3 {
        let last = cumulative_weights.len() - 1;
        let chosen = random.f64() * cumulative_weights[last];
        let [a, b, c] = self.level.mesh.corners(cumulative_weights.partition_point(|&sum| sum < chosen).min(last));
        let on_far_edge = b.lerp(c, random.f32());
        a.lerp(on_far_edge, random.f32().sqrt()) + Vec3::Y * EYE_HEIGHT_M
    }

    /// Whether no ray along an axis meets the back of a single-sided surface.
    fn is_outside_solids(&self, eye: Vec3) -> bool {
        let hits_back_face = |direction: Vec3| {
            let hit = self.tracer.nearest(&Ray::new(eye, direction));
            hit.is_some_and(|hit| !hit.front && !self.level.triangle_info[hit.triangle as usize].double_sided)
        };
        !Vec3::AXES.into_iter().any(|axis| hits_back_face(axis) || hits_back_face(-axis))
    }

    /// A camera's picture of about `pixels` pixels, measured from the level's origin.
    pub fn view(&self, camera: &Camera, pixels: usize) -> View {
        let eye = (DVec3::from(camera.eye) - self.level.origin).as_vec3();
        let forward = DVec3::from(camera.forward).normalize();
        let up = forward.cross(camera.up.into()).cross(forward).normalize().as_vec3();
        let forward = forward.as_vec3();
        let aspect = camera.aspect as f32;
        match camera.lens {
            Lens::Orthographic { height } => {
                View::orthographic(eye, forward, up, Vec2::new(aspect, 1.0) * height as f32 / 2.0, pixels)
            }
            Lens::Perspective { fov_y } => {
                let fov_y = fov_y.to_radians() as f32;
                View::from_camera(&bakehouse_geometry::Camera { eye, forward, up, fov_y, aspect }, pixels)
            }
            _ => unreachable!("the builder and the query are released together"),
        }
    }

    /// For each visible target, the sight line of each of its pixels. Gates are closed, as they are drawn.
    pub fn trace_sight_lines(&self, camera: &Camera, pixels: usize) -> BTreeMap<u32, Vec<SightLine>> {
        let view = self.view(camera, pixels);
        let mut lines = BTreeMap::<u32, Vec<SightLine>>::new();
        let mut hits = Vec::new();
        for pixel in 0..view.width * view.height {
            let ray = pixel_ray(camera, &view, pixel % view.width, pixel / view.width);
            let nearest_opaque = self.tracer.nearest_where(&ray, |hit| {
                hits.push(*hit);
                self.level.triangle_info[hit.triangle as usize].opaque
            });

            for hit in hits.drain(..) {
                let is_visible = nearest_opaque.is_none_or(|opaque| opaque == hit || opaque.distance > hit.distance);
                if is_visible && self.level.object_of(hit.triangle as usize).is_target {
                    let object = self.level.triangle_info[hit.triangle as usize].object;
                    lines.entry(object).or_default().push(SightLine { from: ray.origin, to: ray.at(hit.distance) });
                }
            }
        }
        lines
    }
}

/// A pixel's ray from the near plane. Distances along it are depths beyond that plane.
pub fn pixel_ray(camera: &Camera, view: &View, x: usize, y: usize) -> Ray {
    let (start, direction) = view.ray(x, y);
    Ray { far: (camera.far - camera.near) as f32, ..Ray::new(start + direction * camera.near as f32, direction) }
}
