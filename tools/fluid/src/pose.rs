//! One frame of the baked surface: where each joint is, and how it is turned.

use glam::{Quat, Vec3};

use crate::aim::Aim;

/// A value for each vertex of the grid, or for each joint that they share.
#[derive(Clone, Debug)]
pub struct Pose {
    pub positions: Vec<Vec3>,
    /// Turns +Z to the normal and +X to the tangent.
    pub orientations: Vec<Quat>,
    /// In square metres.
    pub area: f32,
}

impl Pose {
    /// Normals come from the whole grid, so they agree across seams.
    pub fn new(positions: Vec<Vec3>, triangles: &[[u32; 3]], aim: &Aim) -> Self {
        let (mut normals, mut area) = (vec![Vec3::ZERO; positions.len()], 0.0);
        for triangle in triangles {
            let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
            let normal = (b - a).cross(c - a);
            area += normal.length() * 0.5;
            triangle.iter().for_each(|&corner| normals[corner as usize] += normal);
        }
        // The surface faces the rays, so the shortest turn from their direction is steady and never twists.
        let rotation = aim.rotation();
        let orientation =
            |normal: Vec3| Quat::from_rotation_arc(aim.height, normal.normalize_or(aim.height)) * rotation;
        Self { positions, orientations: normals.into_iter().map(orientation).collect(), area }
    }

    /// The one with the most area.
    pub fn widest(poses: &[Self]) -> &Self {
        poses.iter().fold(&poses[0], |widest, pose| if pose.area > widest.area { pose } else { widest })
    }

    pub fn is_dry(&self) -> bool {
        self.area == 0.0
    }

    /// Every vertex at one point, which draws nothing.
    pub fn hidden(near: &Self) -> Self {
        let point = near.positions[near.positions.len() / 2];
        Self { positions: vec![point; near.positions.len()], orientations: near.orientations.clone(), area: 0.0 }
    }
}

/// Gives each frame without water a hidden pose. `None` if no frame has any.
pub fn fill_gaps(poses: Vec<Option<Pose>>) -> Option<Vec<Pose>> {
    let hidden = Pose::hidden(poses.iter().flatten().find(|pose| !pose.is_dry())?);
    Some(poses.into_iter().map(|pose| pose.unwrap_or_else(|| hidden.clone())).collect())
}
