//! A perspective camera at one moment.

use glam::{Vec2, Vec3};

/// A perspective camera. `forward` and `up` are unit vectors at right angles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Its position, in metres.
    pub eye: Vec3,
    /// The view direction.
    pub forward: Vec3,
    /// The direction toward the top of its picture.
    pub up: Vec3,
    /// The vertical field of view, in radians.
    pub fov_y: f32,
    /// Width over height.
    pub aspect: f32,
}

impl Camera {
    /// Width over height, for a camera that does not state it.
    pub const DEFAULT_ASPECT: f32 = 16.0 / 9.0;

    /// An upright camera. One that looks straight up or down has -Z at the top of its picture.
    pub fn looking_at(eye: Vec3, target: Vec3, fov_y: f32, aspect: f32) -> Self {
        let forward = (target - eye).normalize_or(Vec3::NEG_Z);
        let right = forward.cross(Vec3::Y).try_normalize().unwrap_or(Vec3::X * -forward.y.signum());
        Self { eye, forward, up: right.cross(forward), fov_y, aspect }
    }

    /// The unit vector toward the right of its picture.
    pub fn right(&self) -> Vec3 {
        self.forward.cross(self.up)
    }

    /// Half the picture's width and height, one metre from the eye.
    pub fn half_extent(&self) -> Vec2 {
        Vec2::new(self.aspect, 1.0) * libm::tanf(self.fov_y * 0.5)
    }
}
