//! The data that the steps of the decomposition share.

use glam::{Mat3A, Vec3A};

use crate::pose::Pose;

/// A normal that is off by a radian costs as much as a vertex that is off by this many cells. Engines rotate normals
/// with the joints, so joints that only get the positions right would be lit wrongly.
const NORMAL_WEIGHT_CELLS: f32 = 0.3;

/// A vertex in one frame, as a vector of six numbers. The normal's length is its weight in the error.
#[derive(Clone, Copy, Default)]
pub struct OrientedPoint {
    pub position: Vec3A,
    pub normal: Vec3A,
}

impl OrientedPoint {
    #[inline]
    pub fn subtract(&self, other: &Self) -> Self {
        Self { position: self.position - other.position, normal: self.normal - other.normal }
    }

    #[inline]
    pub fn add_scaled(&self, other: &Self, scale: f32) -> Self {
        Self { position: self.position + other.position * scale, normal: self.normal + other.normal * scale }
    }

    /// Three terms whose sum is the dot product. Summing across lanes is slow, so callers add many of these first.
    #[inline]
    pub fn dot_terms(&self, other: &Self) -> Vec3A {
        self.position * other.position + self.normal * other.normal
    }
}

/// A joint's transform from the bind pose to one frame.
#[derive(Clone, Copy)]
pub struct JointTransform {
    pub rotation: Mat3A,
    pub translation: Vec3A,
}

impl JointTransform {
    pub const IDENTITY: Self = Self { rotation: Mat3A::IDENTITY, translation: Vec3A::ZERO };
    pub const ZERO: Self = Self { rotation: Mat3A::ZERO, translation: Vec3A::ZERO };

    #[inline]
    pub fn apply(&self, rest: &OrientedPoint) -> OrientedPoint {
        OrientedPoint {
            position: self.rotation * rest.position + self.translation,
            normal: self.rotation * rest.normal,
        }
    }
}

/// One joint's transform in each frame that has water.
pub type JointMotion = Vec<JointTransform>;

/// What the skinned vertices should follow, in the frames that have water.
pub struct Problem {
    /// Where each vertex should be, by vertex and then frame.
    pub targets: Vec<Vec<OrientedPoint>>,
    /// The weight of each target's squared error, by vertex and then frame.
    pub importance: Vec<Vec<f32>>,
    /// Each vertex in the bind pose.
    pub rest: Vec<OrientedPoint>,
    /// The length of every normal, in metres.
    pub normal_length: f32,
}

impl Problem {
    /// `importance` is by frame and then vertex. Without it all targets count the same.
    pub fn new(poses: &[Pose], rest_pose: &Pose, importance: Option<&[Vec<f32>]>) -> Self {
        let vertices = 0..rest_pose.positions.len();
        let cell_size = (rest_pose.area / vertices.len() as f32).sqrt();
        let normal_length = NORMAL_WEIGHT_CELLS * cell_size;
        let point = |pose: &Pose, vertex: usize| OrientedPoint {
            position: pose.positions[vertex].into(),
            normal: pose.orientations[vertex] * Vec3A::Z * normal_length,
        };

        let wet_frames: Vec<usize> = (0..poses.len()).filter(|&frame| !poses[frame].is_dry()).collect();
        let vertex_targets = |vertex: usize| wet_frames.iter().map(|&frame| point(&poses[frame], vertex)).collect();
        let vertex_importance = |vertex: usize| {
            wet_frames.iter().map(|&frame| importance.map_or(1.0, |by_frame| by_frame[frame][vertex])).collect()
        };
        Self {
            targets: vertices.clone().map(vertex_targets).collect(),
            importance: vertices.clone().map(vertex_importance).collect(),
            rest: vertices.map(|vertex| point(rest_pose, vertex)).collect(),
            normal_length,
        }
    }

    /// The frames that have water.
    pub fn frame_count(&self) -> usize {
        self.targets[0].len()
    }

    /// For each frame, how far one vertex would be from its target if it were bound rigidly to this joint.
    #[inline]
    pub fn rigid_residuals(&self, vertex: usize, motion: &[JointTransform]) -> impl Iterator<Item = OrientedPoint> {
        let rest = &self.rest[vertex];
        motion.iter().zip(&self.targets[vertex]).map(|(transform, target)| transform.apply(rest).subtract(target))
    }
}
