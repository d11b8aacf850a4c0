//! The headings that are tried: along the water's straight sides, across them, and facing the camera.

use std::f32::consts::FRAC_PI_2;

use bakehouse_geometry::Camera;
use glam::{Vec2, Vec3};

use crate::source::Source;
use crate::survey::SampleFrame;

/// Two headings that are nearer than this give nearly the same bake, so only one is tried.
const MIN_HEADING_DIFFERENCE_DEGREES: f32 = 2.0;
/// A triangle is part of a side if its slope, as rise over run, is above this.
const MIN_SIDE_SLOPE: f32 = 2.0;
/// The mean direction of the sides is taken again over those that agree with it, ever more strictly, to leave out
/// waves and curved shores. These are cosines of four times the angle: about 11, 5 and 1.4 degrees.
const MIN_SIDE_AGREEMENTS: [f32; 3] = [0.7, 0.95, 0.995];

/// The candidates, in radians. A heading that the artist gave is the only one.
pub fn list_candidates(samples: &[SampleFrame], given_degrees: Option<f32>, source: &Source) -> Vec<f32> {
    if let Some(degrees) = given_degrees {
        return vec![degrees.to_radians()];
    }
    // A camera that looks straight down has the far side at the top of its picture.
    let back = |camera: Camera| camera.up * camera.forward.y - camera.forward;
    let mean_back: Vec3 = (0..source.frames().len()).map_while(|frame| source.camera(frame)).map(back).sum();
    let facing_camera = libm::atan2f(mean_back.x, mean_back.z);
    let along_sides = find_side_heading(samples, facing_camera);

    // The sheet can part only between columns, so water that parts the other way needs the grid turned.
    let turn = if facing_camera < along_sides { -FRAC_PI_2 } else { FRAC_PI_2 };
    let differs = (along_sides - facing_camera).abs() > MIN_HEADING_DIFFERENCE_DEGREES.to_radians();
    let faces_camera = differs && source.camera(0).is_some();
    [along_sides, along_sides + turn].into_iter().chain(faces_camera.then_some(facing_camera)).collect()
}

/// The heading, within an eighth of a turn of `near`, that lines columns up with the water's straight sides.
fn find_side_heading(samples: &[SampleFrame], near: f32) -> f32 {
    // Each side's direction has four times its angle, which is the same for all four sides of a box.
    let mut sides = Vec::new();
    for mesh in samples.iter().map(|sample| &sample.water.surface.mesh) {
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
