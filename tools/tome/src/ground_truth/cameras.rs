//! Random cameras, wherever a game or its editor may put one.

use std::f64::consts::TAU;

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_tome_query::Camera;
use fastrand::Rng;
use glam::{DVec3, Vec3};

use super::GroundTruth;

// The camera of a first-person game.
const EYE_HEIGHT_M: f32 = 1.7;
const FOV_Y_DEGREES: f64 = 60.0;
const ASPECT: f64 = 16.0 / 9.0;
const NEAR_M: f64 = 0.05;
/// A direction with less of a level part than this is vertical.
const MIN_UPRIGHT_SINE: f64 = 1e-3;

/// A triangle is a floor if its unit normal points up by more than this, which allows slopes of 37 degrees.
const MIN_FLOOR_NORMAL_Y: f32 = 0.8;
/// The weight of any other triangle. It is above zero so that a level without floors still gets cameras.
const NON_FLOOR_WEIGHT: f64 = 1e-9;
/// After this many points on floors have proved to be inside solids, the next is taken as it is.
const MAX_PLACEMENT_TRIES: usize = 50;
/// A standing camera's direction rises by at least this for each metre forward, so most look slightly down.
const MIN_SLOPE: f64 = -0.4;
/// Its slope is up to this much greater.
const SLOPE_RANGE: f64 = 0.7;
/// A camera in the air is up to this far from some surface, on either side of it.
const MAX_HOVER_M: f32 = 8.0;
/// A random vector of this length is added to its unit direction toward that surface.
const HOVER_AIM_SPREAD: f32 = 0.9;
/// One outside is up to this many times the level's radius from its middle.
const MAX_OUTSIDE_RADII: f32 = 1.5;

/// A camera with the lens that a first-person game might have. Its picture is upright, unless it looks along Y.
pub fn game_camera(eye: DVec3, forward: DVec3) -> Camera {
    let is_vertical = forward.normalize_or_zero().with_y(0.0).length() < MIN_UPRIGHT_SINE;
    let up = if is_vertical { DVec3::NEG_Z } else { DVec3::Y };
    Camera::perspective(eye.into(), forward.into(), up.into(), FOV_Y_DEGREES, ASPECT, NEAR_M)
}

/// Of every four, two stand on floors, one is in the air, under the ground or in a wall, and one looks in from outside.
pub fn random_cameras(truth: &GroundTruth, count: usize, seed: u64) -> Vec<Camera> {
    let mut placer = Placer::new(truth, seed);
    let place = |number: usize| match number % 4 {
        1 => placer.place_in_air(),
        3 => placer.place_outside(),
        _ => placer.place_on_floor(),
    };
    (0..count).map(place).collect()
}

pub fn standing_cameras(truth: &GroundTruth, count: usize, seed: u64) -> Vec<Camera> {
    let mut placer = Placer::new(truth, seed);
    (0..count).map(|_| placer.place_on_floor()).collect()
}

struct Placer<'a> {
    truth: &'a GroundTruth<'a>,
    random: Rng,
    bounds: Bounds,
    /// For each triangle, the sum of the weights up to and including its own.
    floor_weights: Vec<f64>,
    surface_weights: Vec<f64>,
}

impl<'a> Placer<'a> {
    fn new(truth: &'a GroundTruth<'a>, seed: u64) -> Self {
        let mesh = &truth.level.mesh;
        // The square root of the area keeps one huge ground plane from taking every camera.
        let weigh_floor = |normal: Vec3| {
            if normal.y > MIN_FLOOR_NORMAL_Y * normal.length() { f64::from(normal.y).sqrt() } else { NON_FLOOR_WEIGHT }
        };
        let floor_weights = sum_weights(mesh, weigh_floor);
        let surface_weights = sum_weights(mesh, |normal| f64::from(normal.length()).sqrt());
        Self { truth, random: Rng::with_seed(seed), bounds: mesh.bounds(), floor_weights, surface_weights }
    }

    fn place_on_floor(&mut self) -> Camera {
        let mut eye = Vec3::ZERO;
        for _ in 0..MAX_PLACEMENT_TRIES {
            eye =
                sample_surface(&self.truth.level.mesh, &self.floor_weights, &mut self.random) + Vec3::Y * EYE_HEIGHT_M;
            if self.is_outside_solids(eye) {
                break;
            }
        }
        let (sin, cos) = libm::sincos(self.random.f64() * TAU);
        let slope = self.random.f64() * SLOPE_RANGE + MIN_SLOPE;
        self.camera(eye, DVec3::new(cos, slope, sin))
    }

    /// It looks toward the surface that it hovers at, or near that.
    fn place_in_air(&mut self) -> Camera {
        let away = self.sample_direction();
        let eye = self.sample_any_surface() + away * self.random.f32() * MAX_HOVER_M;
        let forward = self.sample_direction() * HOVER_AIM_SPREAD - away;
        self.camera(eye, forward.as_dvec3())
    }

    fn place_outside(&mut self) -> Camera {
        let distance = self.bounds.size().length() / 2.0 * MAX_OUTSIDE_RADII * self.random.f32().sqrt();
        let eye = self.bounds.centre() + self.sample_direction() * distance;
        let forward = (self.sample_any_surface() - eye).normalize_or(Vec3::X);
        self.camera(eye, forward.as_dvec3())
    }

    fn camera(&self, eye: Vec3, forward: DVec3) -> Camera {
        game_camera(self.truth.level.origin + eye.as_dvec3(), forward)
    }

    fn sample_any_surface(&mut self) -> Vec3 {
        sample_surface(&self.truth.level.mesh, &self.surface_weights, &mut self.random)
    }

    fn sample_direction(&mut self) -> Vec3 {
        let height = self.random.f64() * 2.0 - 1.0;
        let (sin, cos) = libm::sincos(self.random.f64() * TAU);
        (DVec3::new(cos, 0.0, sin) * (1.0 - height * height).sqrt()).with_y(height).as_vec3()
    }

    /// Whether no ray along an axis meets the back of a single-sided surface.
    fn is_outside_solids(&self, eye: Vec3) -> bool {
        let hits_back_face = |direction: Vec3| {
            self.truth.tracer.nearest(&Ray::new(eye, direction)).is_some_and(|hit| !self.truth.is_drawn(&hit))
        };
        !Vec3::AXES.into_iter().any(|axis| hits_back_face(axis) || hits_back_face(-axis))
    }
}

/// `weigh` gets a normal whose length is twice the triangle's area.
fn sum_weights(mesh: &Mesh, weigh: impl Fn(Vec3) -> f64) -> Vec<f64> {
    let add = |total: &mut f64, triangle: usize| {
        *total += weigh(mesh.area_normal(triangle));
        Some(*total)
    };
    (0..mesh.triangles.len()).scan(0.0, add).collect()
}

fn sample_surface(mesh: &Mesh, summed_weights: &[f64], random: &mut Rng) -> Vec3 {
    let last = summed_weights.len() - 1;
    let chosen = random.f64() * summed_weights[last];
    let [a, b, c] = mesh.corners(summed_weights.partition_point(|&sum| sum < chosen).min(last));
    let on_far_edge = b.lerp(c, random.f32());
    a.lerp(on_far_edge, random.f32().sqrt())
}
