//! A model's camera over a simulation's frames.

use bakehouse_frames::Frame;
use bakehouse_geometry::Camera;
use bakehouse_model::{Model, ModelCamera};

/// Width over height, for a camera that does not state it.
pub const DEFAULT_ASPECT: f32 = 16.0 / 9.0;

/// One of the model's perspective cameras, as it stands in each frame.
pub fn in_frames(model: &Model, camera: &ModelCamera, frames: &[Frame]) -> Vec<Camera> {
    let pose = |frame: &Frame| {
        let pose = model.camera_at(camera, frame.seconds);
        let (eye, aspect) = (pose.eye.as_vec3(), pose.aspect.unwrap_or(DEFAULT_ASPECT));
        Camera { eye, forward: pose.forward, up: pose.up, fov_y: pose.fov_y, aspect }
    };
    frames.iter().map(pose).collect()
}
