//! Solves for the vertices' bind pose, with the weights and the joints' transforms held.

use glam::{Mat3A, Quat, Vec3};
use rayon::prelude::*;

use super::problem::{JointMotion, JointTransform, OrientedPoint, Problem};
use crate::animate::vertex_weights::VertexWeights;
use crate::pose::Pose;

/// Added to the diagonal of the normal equations, which are singular where opposite rotations cancel.
const REGULARISATION: f32 = 1e-3;

/// Least squares for each vertex's position and normal.
pub fn update_rest_pose(problem: &mut Problem, motions: &[JointMotion], weights: &[VertexWeights]) {
    let Problem { rest, targets, importance, normal_length } = problem;
    rest.par_iter_mut().enumerate().for_each(|(vertex, rest)| {
        let mut normal_matrix = Mat3A::IDENTITY * REGULARISATION;
        let mut right_side = OrientedPoint::default();
        for (frame, (target, &importance)) in targets[vertex].iter().zip(&importance[vertex]).enumerate() {
            let blended = blend_transforms(motions, frame, &weights[vertex]);
            let transposed = blended.rotation.transpose() * importance;
            normal_matrix += transposed * blended.rotation;
            right_side.position += transposed * (target.position - blended.apply(rest).position);
            right_side.normal += transposed * target.normal;
        }
        rest.position += normal_matrix.inverse() * right_side.position;
        rest.normal = right_side.normal.try_normalize().map_or(rest.normal, |normal| normal * *normal_length);
    });
}

/// The linear blend of a vertex's joints in one frame.
#[inline]
fn blend_transforms(motions: &[JointMotion], frame: usize, weights: &VertexWeights) -> JointTransform {
    let mut blended = JointTransform::ZERO;
    for (joint, weight) in weights.influences() {
        blended.rotation += motions[joint][frame].rotation * weight;
        blended.translation += motions[joint][frame].translation * weight;
    }
    blended
}

/// The solved vertices as a pose. Each orientation of `original` is turned by the shortest arc to its new normal.
pub fn to_pose(rest: &[OrientedPoint], original: &Pose) -> Pose {
    let reorient = |(point, orientation): (&OrientedPoint, &Quat)| {
        let old_normal = orientation * Vec3::Z;
        Quat::from_rotation_arc(old_normal, Vec3::from(point.normal).normalize_or(old_normal)) * orientation
    };
    Pose {
        positions: rest.iter().map(|point| point.position.into()).collect(),
        orientations: rest.iter().zip(&original.orientations).map(reorient).collect(),
        area: original.area,
    }
}
