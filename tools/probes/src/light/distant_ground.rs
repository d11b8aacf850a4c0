//! The ground beyond a sector's margin. Without it, the sky would shine on a sector from below the horizon.

use std::f32::consts::FRAC_1_PI;

use bakehouse_geometry::rays::Ray;
use bakehouse_world::{Level, Light};
use glam::{Vec3, Vec3A};

use super::Sky;

/// The level's colour from above is sampled so many times along each side.
const SAMPLES_PER_SIDE: usize = 32;
/// A level that covers less of its sector than this floats in the sky, or ends there.
const MIN_COVERED_SHARE: f32 = 0.5;
/// The share of the light on open ground that reaches the walls and streets which are seen from afar. The rest is shade.
const LIT_SHARE: f32 = 0.7;

/// Its radiance, if the level is a sector: that of a plain of the sector's own mean colour.
pub fn distant_ground(level: &Level, sky: &Sky, suns: &[Light]) -> Option<Vec3A> {
    let square = level.world.sector?.bounds(level.world.origin, 0.0);
    let colour_at = |index: usize| {
        let [x, z] = [index % SAMPLES_PER_SIDE, index / SAMPLES_PER_SIDE]
            .map(|step| (step as f32 + 0.5) / SAMPLES_PER_SIDE as f32);
        let [min, max] = [square.min, square.max].map(|corner| corner.with_y(level.bounds.max.y + 1.0));
        let hit = level.scene.tracer.nearest(&Ray::new(min + (max - min) * Vec3::new(x, 0.0, z), Vec3::NEG_Y))?;
        Some(level.scene.matte(&hit).colour)
    };
    let colours: Vec<Vec3> = (0..SAMPLES_PER_SIDE.pow(2)).filter_map(colour_at).collect();
    let albedo = colours.iter().sum::<Vec3>() / colours.len() as f32;
    let from_suns = suns.iter().map(|sun| sun.unshadowed(Vec3::ZERO)).map(|(lux, ray)| lux * ray.direction.y.max(0.0));
    let irradiance = sky.harmonics().irradiance(Vec3::Y) + from_suns.sum::<Vec3>();
    let is_covered = colours.len() as f32 >= MIN_COVERED_SHARE * SAMPLES_PER_SIDE.pow(2) as f32;
    is_covered.then(|| (albedo * irradiance * LIT_SHARE * FRAC_1_PI).into())
}
