//! The recorded motion of one prop.

use glam::{Quat, Vec3};

/// Where a prop is in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// Its centre of mass, in world space.
    pub centre: Vec3,
    /// Its rotation since it was at rest.
    pub rotation: Quat,
}

impl Pose {
    /// Where a point of a prop has gone, given where it and the centre were at rest.
    pub fn transform_point(&self, point: Vec3, centre_at_rest: Vec3) -> Vec3 {
        // Written as a sum of displacements, so that a prop at rest is exactly where it was modelled.
        let arm = point - centre_at_rest;
        point + (self.centre - centre_at_rest) + (self.rotation * arm - arm)
    }
}

/// One prop's poses, and the events that the report tells of.
#[derive(Clone, Default)]
pub struct Track {
    /// One for each frame.
    pub poses: Vec<Pose>,
    /// The index of the frame by which the water had touched it.
    pub wet_frame: Option<usize>,
    /// The index of the frame by which its centre had been pressed as far as a surface of the set.
    pub pinned_frame: Option<usize>,
    /// In metres a second.
    pub top_speed: f32,
}

impl Track {
    /// Adds a frame. Its quaternion is put in the hemisphere of the one before, so that any player interpolates the
    /// short way round.
    pub fn push_pose(&mut self, pose: Pose) {
        let is_flipped = self.poses.last().is_some_and(|last| last.rotation.dot(pose.rotation) < 0.0);
        self.poses.push(if is_flipped { Pose { rotation: -pose.rotation, ..pose } } else { pose });
    }
}
