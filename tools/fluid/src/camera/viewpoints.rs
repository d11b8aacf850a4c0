//! The cameras that a bake is tuned for. A player's camera is never exactly the shot's, so there are three.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, Camera};
use glam::{Quat, Vec3};

use crate::source::Source;

/// How far the offset cameras are from the shot's, as a fraction of its distance from the water.
const OFFSET_FRACTION: f32 = 0.25;
/// How far an offset camera moves up for each metre sideways, so that it sees behind crests.
const OFFSET_UP: f32 = 0.6;
/// How far it moves back for each metre sideways, so that it sees past the edges of the shot's picture.
const OFFSET_BACK: f32 = 0.8;
/// An offset camera goes at most this fraction of the way to a wall, so that it stays inside the set.
const MAX_FRACTION_TO_WALL: f32 = 0.8;
/// A camera inside the water counts as this far from it, as a fraction of the water's diagonal.
const MIN_DISTANCE_FRACTION: f32 = 0.05;
/// How far a view from aside has gone round the water from the camera, or down from straight above.
const ASIDE_DEGREES: f32 = 35.0;
/// Without a camera, a view from aside stands this many of the water's diagonals away, and has this vertical field.
const ASIDE_DISTANCE: f32 = 1.3;
const ASIDE_FOV_DEGREES: f32 = 45.0;

/// The shot's camera, and two that are offset up, back and to either side of it.
pub struct Viewpoints {
    pub cameras: [Camera; 3],
    /// From the shot's camera to the water, in metres.
    pub distance: f32,
}

impl Viewpoints {
    /// How much each camera counts. They sum to one.
    pub const WEIGHTS: [f32; 3] = [0.6, 0.2, 0.2];

    pub fn around(camera: Camera, water: Bounds, source: &Source) -> Self {
        let nearest = camera.eye.clamp(water.min, water.max);
        let distance = camera.eye.distance(nearest).midpoint(camera.eye.distance(water.centre()));
        let distance = distance.max(water.size().length() * MIN_DISTANCE_FRACTION);

        let offset_camera = |side: f32| {
            let direction = (camera.right() * side + camera.up * OFFSET_UP - camera.forward * OFFSET_BACK).normalize();
            let eye = move_within_set(camera.eye, direction * distance * OFFSET_FRACTION, source);
            Camera::looking_at(eye, camera.eye + camera.forward * distance, camera.fov_y, camera.aspect)
        };
        Self { cameras: [camera, offset_camera(-1.0), offset_camera(1.0)], distance }
    }
}

/// Two cameras that look at the water's centre from either side of the shot's, or of the view from above.
pub fn cameras_aside(camera: Option<Camera>, water: Bounds, source: &Source) -> [Camera; 2] {
    let centre = water.centre();
    [-ASIDE_DEGREES, ASIDE_DEGREES].map(f32::to_radians).map(|angle| match camera {
        Some(Camera { eye, fov_y, aspect, .. }) => {
            let turned = centre + Quat::from_rotation_y(angle) * (eye - centre);
            Camera::looking_at(move_within_set(eye, turned - eye, source), centre, fov_y, aspect)
        }
        None => {
            let eye = centre + Quat::from_rotation_x(angle) * Vec3::Y * water.size().length() * ASIDE_DISTANCE;
            Camera::looking_at(eye, centre, ASIDE_FOV_DEGREES.to_radians(), Camera::DEFAULT_ASPECT)
        }
    })
}

fn move_within_set(eye: Vec3, offset: Vec3, source: &Source) -> Vec3 {
    let wall = source.set_tracer.nearest(&Ray::new(eye, offset));
    eye + offset * wall.map_or(1.0, |hit| (hit.distance * MAX_FRACTION_TO_WALL).min(1.0))
}
