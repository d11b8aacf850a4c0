//! How the grid's vertices are bound to the clip's joints.

use std::collections::BTreeSet;

use glam::{Quat, Vec3};

use super::keys::Clip;
use super::vertex_weights::VertexWeights;
use crate::pose::Pose;

/// The binding of the whole grid. Each patch's skin in the file is a part of it.
pub struct Skin {
    /// The vertices in the bind pose.
    pub rest: Pose,
    /// For each vertex, quantized as they are stored.
    pub weights: Vec<VertexWeights>,
    /// Whether vertices share joints, and so cannot be collapsed to a point to hide them.
    pub shares_joints: bool,
}

impl Skin {
    /// Binds each vertex to a joint of its own.
    pub fn with_joint_per_vertex(clip: &Clip) -> Self {
        let weights = (0..clip.joints.len()).map(VertexWeights::rigid).collect();
        Self { rest: clip.bind_pose.clone(), weights, shares_joints: false }
    }

    /// The joints that some vertices use, in the order of their first use.
    pub fn used_joints(&self, vertices: &[usize]) -> Vec<usize> {
        let mut seen = BTreeSet::new();
        let joints = vertices.iter().flat_map(|&vertex| self.weights[vertex].influences()).map(|(joint, _)| joint);
        joints.filter(|&joint| seen.insert(joint)).collect()
    }

    /// The normals at one of the clip's keys.
    pub fn normals_at(&self, clip: &Clip, key: u32) -> Vec<Vec3> {
        let rotations = clip.rotations_at(key);
        let turn_normal = |(weights, &rest): (&VertexWeights, &Quat)| {
            let turned = weights.influences().map(|(joint, weight)| rotations[joint] * (rest * Vec3::Z) * weight);
            turned.sum::<Vec3>().normalize_or(Vec3::Y)
        };
        self.weights.iter().zip(&self.rest.orientations).map(turn_normal).collect()
    }

    /// The vertices at one of the clip's keys, by linear blend skinning as an engine does it.
    pub fn positions_at(&self, clip: &Clip, key: u32) -> Vec<Vec3> {
        let translations = clip.translations_at(key);
        if !self.shares_joints {
            return translations;
        }
        if clip.is_dry[key as usize] {
            return vec![Vec3::ZERO; self.weights.len()];
        }
        let rotations = clip.rotations_at(key);
        let skin_vertex = |(weights, &rest): (&VertexWeights, &Vec3)| {
            let moved =
                |joint: usize| rotations[joint] * (rest - clip.bind_pose.positions[joint]) + translations[joint];
            weights.influences().map(|(joint, weight)| moved(joint) * weight).sum()
        };
        self.weights.iter().zip(&self.rest.positions).map(skin_vertex).collect()
    }
}
