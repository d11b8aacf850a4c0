//! Skinning decomposition: a few rigid joints, and up to four weights a vertex, that follow the grid's poses.
//!
//! [`clusters`] finds the joints. Then the weights, the joints' transforms and the bind pose are each solved in turn
//! with the others held, for a bounded number of rounds. That alternation is as in Le and Deng, "Smooth Skinning
//! Decomposition with Rigid Bones" (2012).

mod clusters;
mod coverage;
mod problem;
mod rest_pose;
mod sliding;
mod transforms;
mod weights;

use glam::{Quat, Vec3, Vec3A};

use self::problem::{JointMotion, OrientedPoint, Problem};
use self::sliding::SlidingTargets;
use super::skin::Skin;
use super::vertex_weights::VertexWeights;
use crate::pose::{Pose, PosedSurface};
use crate::settings::Settings;

/// Of the alternating solver. It bounds the time on water that converges slowly.
const MAX_ROUNDS: usize = 20;
/// Sliding targets converge more slowly, so they get this many times the rounds, and the transform updates in each.
const SLIDING_EFFORT: usize = 2;
/// A round that takes less than this fraction off the squared error is the last.
const MIN_IMPROVEMENT: f32 = 0.004;

/// Shared joints, and how the vertices are bound to them.
pub struct Rig {
    pub skin: Skin,
    /// The joints at rest.
    pub bind_pose: Pose,
    /// The joints in each frame.
    pub poses: Vec<Pose>,
    /// The greatest weighted mean distance from a vertex to its joints: how far a radian of rotation can move it.
    pub max_lever_m: f32,
}

/// No patch uses more joints than the settings allow, and fewer if those keep within the tolerance. It fits the surface
/// as the camera sees it or, with `--keep-paths`, each vertex's own path.
pub fn decompose_poses(surface: &PosedSurface, settings: &Settings, tolerance_m: f32) -> Rig {
    let grid = &surface.projection.grid;
    let rest_pose = Pose::find_largest(&surface.poses);
    let importance = (!settings.keep_paths).then(|| coverage::weigh_frames(surface));
    let mut problem = Problem::new(&surface.poses, rest_pose, importance.as_deref());
    let mut sliding = (!settings.keep_paths).then(|| SlidingTargets::new(&problem, grid));

    let (clusters, mut motions) = clusters::find_clusters(&problem, grid, settings.joints_per_skin() - 1, tolerance_m);
    let mut weights = clusters.rigid_weights();

    let effort = if sliding.is_some() { SLIDING_EFFORT } else { 1 };
    let mut previous_error = f32::INFINITY;
    for _ in 0..MAX_ROUNDS * effort {
        let error = weights::update_weights(&mut weights, &problem, &motions, &clusters, grid);
        for _ in 0..effort {
            if let Some(sliding) = &mut sliding {
                sliding.update_targets(&mut problem, &motions, &weights);
            }
            transforms::update_transforms(&mut motions, &problem, &weights);
        }
        rest_pose::update_rest_pose(&mut problem, &motions, &weights);
        if error >= previous_error * (1.0 - MIN_IMPROVEMENT) {
            break;
        }
        previous_error = error;
    }

    // The bind pose makes up for some of the rounding of the weights.
    let weights: Vec<VertexWeights> = weights.iter().map(VertexWeights::quantized).collect();
    rest_pose::update_rest_pose(&mut problem, &motions, &weights);

    let pivots = transforms::find_pivots(&problem, &weights, motions.len());
    Rig {
        bind_pose: Pose {
            positions: pivots.iter().map(|&pivot| pivot.into()).collect(),
            orientations: vec![Quat::IDENTITY; pivots.len()],
            area: rest_pose.area,
        },
        poses: pose_joints(&surface.poses, &motions, &pivots),
        max_lever_m: measure_max_lever(&problem.rest, &weights, &pivots),
        skin: Skin { rest: rest_pose::to_pose(&problem.rest, rest_pose), weights, shares_joints: true },
    }
}

/// The joints in every frame. A dry frame repeats the next wet one, or else the last.
fn pose_joints(vertex_poses: &[Pose], motions: &[JointMotion], pivots: &[Vec3A]) -> Vec<Pose> {
    let mut poses = Vec::with_capacity(vertex_poses.len());
    let mut wet_frames_before = 0;
    for vertex_pose in vertex_poses {
        let transforms = motions.iter().map(|motion| motion[wet_frames_before.min(motion.len() - 1)]);
        let positions =
            transforms.clone().zip(pivots).map(|(joint, &pivot)| joint.rotation * pivot + joint.translation);
        poses.push(Pose {
            positions: positions.map(Vec3::from).collect(),
            orientations: transforms.map(|joint| Quat::from_mat3a(&joint.rotation).normalize()).collect(),
            area: vertex_pose.area,
        });
        wet_frames_before += usize::from(!vertex_pose.is_dry());
    }
    poses
}

fn measure_max_lever(rest: &[OrientedPoint], weights: &[VertexWeights], pivots: &[Vec3A]) -> f32 {
    let lever = |(weights, rest): (&VertexWeights, &OrientedPoint)| {
        weights.influences().map(|(joint, weight)| weight * rest.position.distance(pivots[joint])).sum()
    };
    weights.iter().zip(rest).map(lever).fold(0.0, f32::max)
}
