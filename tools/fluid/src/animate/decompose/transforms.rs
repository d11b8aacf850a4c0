//! Solves for each joint's rigid transform in each frame, with the weights and the bind pose held.

use glam::{Mat3A, Quat, Vec3A};
use rayon::prelude::*;

use super::problem::{JointMotion, JointTransform, OrientedPoint, Problem};
use crate::animate::vertex_weights::VertexWeights;

/// Gauss-Seidel sweeps over the joints in one update. Joints that share vertices need several to agree.
const SWEEPS: usize = 3;
/// In one fit of a rotation. It starts from the previous fit, which is nearly right.
const MAX_NEWTON_STEPS: usize = 4;
/// A rotation has converged when its torque is this fraction of the covariance's trace, which is about its error in
/// radians.
const CONVERGED_TORQUE: f32 = 1e-5;
/// Scales the Hessian's diagonal, so that it can be inverted for points on a line.
const DAMPING: f32 = 1.01;
/// The longest Newton step, in about radians. The quadratic model does not hold beyond it.
const MAX_STEP_RADIANS: f32 = 1.0;
/// Keeps the pivot of a joint without vertices finite.
const MIN_PIVOT_WEIGHT: f32 = 1e-12;

/// The sums of a weighted Procrustes problem: the rigid transform that best takes some points to their targets.
#[derive(Clone)]
pub struct RigidFit {
    pivot: Vec3A,
    covariance: Mat3A,
    target_sum: Vec3A,
    /// Of the points at rest, relative to the pivot.
    offset_sum: Vec3A,
    weight_sum: f32,
}

impl RigidFit {
    /// `pivot` is near the points at rest, which keeps the sums small.
    pub fn new(pivot: Vec3A) -> Self {
        Self { pivot, covariance: Mat3A::ZERO, target_sum: Vec3A::ZERO, offset_sum: Vec3A::ZERO, weight_sum: 0.0 }
    }

    /// Adds the term `importance * |weight * transform(rest) - target|²` to the error.
    #[inline]
    pub fn add_point(&mut self, rest: &OrientedPoint, weight: f32, importance: f32, target: &OrientedPoint) {
        let weighted_position = target.position * (weight * importance);
        let weighted_normal = target.normal * (weight * importance);
        let offset = rest.position - self.pivot;
        self.covariance += outer_product(weighted_position, offset) + outer_product(weighted_normal, rest.normal);
        self.target_sum += weighted_position;
        self.offset_sum += offset * (weight * weight * importance);
        self.weight_sum += weight * weight * importance;
    }

    /// Rotates from `start` by Newton's method. Where the points leave a rotation undetermined it stays as it was,
    /// which an SVD would not ensure.
    pub fn solve(&self, start: Mat3A) -> JointTransform {
        let mean_offset = self.offset_sum / self.weight_sum;
        let covariance = self.covariance - outer_product(self.target_sum, mean_offset);
        let mut rotation = Quat::from_mat3a(&start);
        for _ in 0..MAX_NEWTON_STEPS {
            let Some(step) = newton_step(covariance * Mat3A::from_quat(rotation).transpose()) else { break };
            rotation = (Quat::from_vec4((step * 0.5).extend(1.0)) * rotation).normalize();
        }
        let rotation = Mat3A::from_quat(rotation);
        let translation = self.target_sum / self.weight_sum - rotation * (self.pivot + mean_offset);
        JointTransform { rotation, translation }
    }
}

/// The rotation vector that brings points with this covariance nearer to their targets; `None` once they are aligned.
#[inline]
fn newton_step(covariance: Mat3A) -> Option<Vec3A> {
    let Mat3A { x_axis, y_axis, z_axis } = covariance;
    let torque = Vec3A::new(y_axis.z - z_axis.y, z_axis.x - x_axis.z, x_axis.y - y_axis.x);
    let torque_size = torque.length();
    let trace = x_axis.x + y_axis.y + z_axis.z;
    if torque_size <= CONVERGED_TORQUE * trace {
        return None;
    }

    // Far from the best rotation the curvature may be negative, and the torque's own size damps the step.
    let scale = trace.abs() * DAMPING + torque_size + f32::MIN_POSITIVE;
    let hessian = Mat3A::IDENTITY - (covariance + covariance.transpose()) * (0.5 / scale);
    let gradient_step = torque / scale;
    let step = hessian.inverse() * gradient_step;
    let is_descent = step.is_finite() && step.dot(torque) > 0.0;
    Some(if is_descent { step.clamp_length_max(MAX_STEP_RADIANS) } else { gradient_step })
}

#[inline]
fn outer_product(column: Vec3A, row: Vec3A) -> Mat3A {
    Mat3A::from_cols(column * row.x, column * row.y, column * row.z)
}

/// Each joint's position in the bind pose: the mean of its vertices, by their squared weights.
pub fn find_pivots(problem: &Problem, weights: &[VertexWeights], joint_count: usize) -> Vec<Vec3A> {
    let mut position_sums = vec![Vec3A::ZERO; joint_count];
    let mut weight_sums = vec![0.0f32; joint_count];
    for (weights, rest) in weights.iter().zip(&problem.rest) {
        for (joint, weight) in weights.influences() {
            position_sums[joint] += rest.position * (weight * weight);
            weight_sums[joint] += weight * weight;
        }
    }
    position_sums.into_iter().zip(weight_sums).map(|(sum, weight)| sum / weight.max(MIN_PIVOT_WEIGHT)).collect()
}

/// In each frame, fits one joint after another to the residual that all the others leave.
pub fn update_transforms(motions: &mut [JointMotion], problem: &Problem, weights: &[VertexWeights]) {
    let pivots = find_pivots(problem, weights, motions.len());
    let mut influenced = vec![Vec::new(); motions.len()];
    for (vertex, weights) in weights.iter().enumerate() {
        for (joint, weight) in weights.influences() {
            influenced[joint].push((vertex, weight));
        }
    }

    let solve_frame = |frame: usize| {
        let mut transforms: Vec<JointTransform> = motions.iter().map(|motion| motion[frame]).collect();
        let mut residuals = measure_residuals(problem, frame, &transforms, weights);
        let importance: Vec<f32> = problem.importance.iter().map(|by_frame| by_frame[frame]).collect();
        for _ in 0..SWEEPS {
            for (joint, vertices) in influenced.iter().enumerate().filter(|(_, vertices)| !vertices.is_empty()) {
                let transform = &mut transforms[joint];
                let mut fit = RigidFit::new(pivots[joint]);
                for &(vertex, weight) in vertices {
                    residuals[vertex] = residuals[vertex].add_scaled(&transform.apply(&problem.rest[vertex]), weight);
                    fit.add_point(&problem.rest[vertex], weight, importance[vertex], &residuals[vertex]);
                }
                *transform = fit.solve(transform.rotation);
                for &(vertex, weight) in vertices {
                    residuals[vertex] = residuals[vertex].add_scaled(&transform.apply(&problem.rest[vertex]), -weight);
                }
            }
        }
        transforms
    };
    let solved: Vec<Vec<JointTransform>> = (0..problem.frame_count()).into_par_iter().map(solve_frame).collect();

    for (frame, transforms) in solved.into_iter().enumerate() {
        for (motion, transform) in motions.iter_mut().zip(transforms) {
            motion[frame] = transform;
        }
    }
}

/// For each vertex, its target in one frame less where the joints put it.
fn measure_residuals(
    problem: &Problem,
    frame: usize,
    transforms: &[JointTransform],
    weights: &[VertexWeights],
) -> Vec<OrientedPoint> {
    let residual = |vertex: usize| {
        let mut residual = problem.targets[vertex][frame];
        for (joint, weight) in weights[vertex].influences() {
            residual = residual.add_scaled(&transforms[joint].apply(&problem.rest[vertex]), -weight);
        }
        residual
    };
    (0..weights.len()).map(residual).collect()
}
