//! Random numbers and noise. Each stage draws its own, so that changing one leaves the others as they were.

use fastnoise_lite::FastNoiseLite;
use fastrand::Rng;
use glam::{Vec2, Vec3};

/// The step of the differences that give a curl, in wavelengths.
const CURL_STEP: f32 = 0.05;
/// The root mean square of the noise's gradient, for a wavelength of one.
const TYPICAL_GRADIENT: f32 = 2.5;

#[derive(Clone, Copy)]
pub enum Stage {
    Skeleton,
    Plan,
    Spires,
    Strata,
    Strands,
    Curl,
    Cracks,
    Carving,
    Paint,
}

#[derive(Clone, Copy)]
pub struct Seed(pub u32);

impl Seed {
    pub fn random(self, stage: Stage) -> Rng {
        Rng::with_seed(u64::from(self.0) << 8 | stage as u64).fork()
    }

    pub fn noise(self, stage: Stage) -> Noise {
        let mut source = FastNoiseLite::with_seed(self.random(stage).i32(..));
        source.set_frequency(Some(1.0));
        Noise(source)
    }
}

/// Within `spread` of `middle`.
pub fn around(middle: f32, spread: f32, random: &mut Rng) -> f32 {
    middle + spread * (2.0 * random.f32() - 1.0)
}

/// Simplex noise from -1 to 1, with a wavelength of about one.
pub struct Noise(FastNoiseLite);

impl Noise {
    pub fn at(&self, point: Vec3) -> f32 {
        self.0.get_noise_3d(point.x, point.y, point.z)
    }

    pub fn on_plane(&self, point: Vec2) -> f32 {
        self.0.get_noise_2d(point.x, point.y)
    }

    /// Three octaves.
    pub fn fractal(&self, point: Vec2) -> f32 {
        (4.0 * self.on_plane(point) + 2.0 * self.on_plane(point * 2.1) + self.on_plane(point * 4.3)) / 7.0
    }

    /// A level flow of about unit speed with no sources or sinks, so that neighbouring strands stay side by side
    /// (Bridson, Hourihan and Nordenstam, "Curl-Noise for Procedural Fluid Flow", 2007).
    pub fn curl(&self, point: Vec3) -> Vec2 {
        let change = |axis: Vec3| self.at(point + axis * CURL_STEP) - self.at(point - axis * CURL_STEP);
        Vec2::new(change(Vec3::Z), -change(Vec3::X)) / (2.0 * CURL_STEP * TYPICAL_GRADIENT)
    }
}
