//! The headings that are tried: along the water's straight sides, and facing the camera.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use glam::Vec2;

use crate::smoothing::gaussian_window;
use crate::source::Source;
use crate::survey::SampleFrame;

/// The heading stays until the camera has turned this far from it, in radians, since vertices swim on a turning grid.
const MAX_CAMERA_ANGLE: f32 = FRAC_PI_4;
/// The standard deviation of the Gaussian that eases the heading into and out of a turn.
const TURN_SMOOTHING_SECONDS: f64 = 0.2;
/// Two headings that are nearer than this give nearly the same bake, so only one is tried.
const MIN_HEADING_DIFFERENCE_DEGREES: f32 = 2.0;
/// A triangle is part of a side if its slope, as rise over run, is above this.
const MIN_SIDE_SLOPE: f32 = 2.0;
/// The mean direction of the sides is taken again over those that agree with it, ever more strictly, to leave out
/// waves and curved shores. These are cosines of four times the angle: about 11, 5 and 1.4 degrees.
const MIN_SIDE_AGREEMENTS: [f32; 3] = [0.7, 0.95, 0.995];

/// The candidates, each a heading in radians for every frame. A heading that the artist gave is the only one.
pub fn list_candidates(samples: &[SampleFrame], given_degrees: Option<f32>, source: &Source) -> Vec<Vec<f32>> {
    if let Some(degrees) = given_degrees {
        return vec![vec![degrees.to_radians(); source.frames().len()]];
    }
    let camera_headings = find_camera_headings(source);
    let sampled_headings = samples.iter().filter_map(|sample| camera_headings.get(sample.index));
    let facing_camera = sampled_headings.sum::<f32>() / samples.len() as f32;
    let along_sides = find_side_heading(samples, facing_camera);

    let mut candidates = vec![follow_camera(along_sides, &camera_headings, source)];
    let differs = (along_sides - facing_camera).abs() > MIN_HEADING_DIFFERENCE_DEGREES.to_radians();
    if differs && !camera_headings.is_empty() {
        candidates.push(follow_camera(facing_camera, &camera_headings, source));
    }
    candidates
}

/// The heading of the camera's back in each frame, unwrapped so that it never jumps by a whole turn.
fn find_camera_headings(source: &Source) -> Vec<f32> {
    let mut headings = Vec::new();
    let mut heading = 0.0;
    for camera in (0..source.frames().len()).map_while(|frame| source.camera(frame)) {
        // A camera that looks straight down has the far side at the top of its picture.
        let back = camera.up * camera.forward.y - camera.forward;
        heading += (libm::atan2f(back.x, back.z) - heading + PI).rem_euclid(TAU) - PI;
        headings.push(heading);
    }
    headings
}

/// A heading for each frame that is `preferred` whenever the camera's is near enough to it.
fn follow_camera(preferred: f32, camera_headings: &[f32], source: &Source) -> Vec<f32> {
    if camera_headings.is_empty() {
        return vec![preferred; source.frames().len()];
    }
    let clamp_to_camera = |camera: &f32| preferred.clamp(camera - MAX_CAMERA_ANGLE, camera + MAX_CAMERA_ANGLE);
    let clamped: Vec<f32> = camera_headings.iter().map(clamp_to_camera).collect();
    let smooth = |frame: usize| {
        let window = gaussian_window(source.frames(), frame, TURN_SMOOTHING_SECONDS);
        preferred + window.iter().map(|&(other, weight)| (clamped[other] - preferred) * weight).sum::<f32>()
    };
    (0..clamped.len()).map(smooth).collect()
}

/// The heading, within an eighth of a turn of `near`, that lines columns up with the water's straight sides.
fn find_side_heading(samples: &[SampleFrame], near: f32) -> f32 {
    // Each side's direction has four times its angle, which is the same for all four sides of a box.
    let mut sides = Vec::new();
    for mesh in samples.iter().flat_map(|sample| &sample.bodies).map(|body| &body.mesh) {
        for normal in (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle)) {
            let horizontal = Vec2::new(normal.z, normal.x);
            if horizontal.length_squared() > MIN_SIDE_SLOPE * MIN_SIDE_SLOPE * normal.y * normal.y {
                let direction = horizontal.normalize_or_zero();
                let doubled = direction.rotate(direction);
                sides.push((doubled.rotate(doubled), horizontal.length()));
            }
        }
    }

    let mut mean = sides.iter().map(|&(side, area)| side * area).sum::<Vec2>().normalize_or(Vec2::X);
    for min_agreement in MIN_SIDE_AGREEMENTS {
        let agreeing = sides.iter().filter(|(side, _)| side.dot(mean) > min_agreement);
        mean = agreeing.map(|&(side, area)| side * area).sum::<Vec2>().normalize_or(mean);
    }
    let heading = libm::atan2f(mean.y, mean.x) / 4.0;
    heading + ((near - heading) / FRAC_PI_2).round() * FRAC_PI_2
}
