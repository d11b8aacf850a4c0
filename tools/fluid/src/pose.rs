//! Stage "normals": triangulates the grid, and gives each vertex an orientation in each frame.

use anyhow::Result;
use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::error::refuse;
use crate::layout::Layout;
use crate::projection::{Projection, RayBasis};
use crate::raycast::CastSurface;
use crate::source::Source;

/// The grid's pose in every frame, with all else that is indexed by frame.
pub struct PosedSurface<'a> {
    pub source: Source<'a>,
    pub projection: Projection,
    pub layouts: Vec<Layout>,
    pub poses: Vec<Pose>,
}

/// One frame: a position and an orientation for each vertex of the grid, or for each joint that they share.
#[derive(Clone, Debug)]
pub struct Pose {
    pub positions: Vec<Vec3>,
    /// A vertex's turns +Z to its normal and +X to its tangent.
    pub orientations: Vec<Quat>,
    /// The surface's area, in square metres.
    pub area: f32,
}

/// Poses every frame. In one without water, the grid is collapsed to a point.
pub fn pose_frames(surface: CastSurface<'_>) -> Result<PosedSurface<'_>> {
    let CastSurface { source, mut projection, layouts, positions } = surface;
    projection.grid.choose_diagonals(positions.iter().flatten());
    let triangles = projection.grid.triangles();

    let pose_frame = |(frame, positions): (usize, Option<Vec<Vec3>>)| {
        positions.map(|positions| Pose::new(positions, &triangles, &projection.basis(frame)))
    };
    let poses: Vec<Option<Pose>> = positions.into_par_iter().enumerate().map(pose_frame).collect();

    let Some(first_wet) = poses.iter().flatten().find(|pose| !pose.is_dry()) else {
        refuse!("the rays see the water only edge on; give another --tilt")
    };
    let collapsed = first_wet.collapsed();
    let poses = poses.into_iter().map(|pose| pose.unwrap_or_else(|| collapsed.clone())).collect();
    Ok(PosedSurface { source, projection, layouts, poses })
}

impl<'a> PosedSurface<'a> {
    /// Frees the poses and layouts, which grow with vertices times frames, and returns the rest.
    pub fn drop_poses(self) -> (Source<'a>, Projection) {
        (self.source, self.projection)
    }
}

impl Pose {
    /// Normals are weighted by area over the whole grid, so they agree across seams.
    fn new(positions: Vec<Vec3>, triangles: &[[u32; 3]], basis: &RayBasis) -> Self {
        let mut normals = vec![Vec3::ZERO; positions.len()];
        let mut area = 0.0;
        for triangle in triangles {
            let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
            let normal = (b - a).cross(c - a);
            area += normal.length() * 0.5;
            for &corner in triangle {
                normals[corner as usize] += normal;
            }
        }

        // The surface faces the rays, so the shortest arc from their direction is continuous and never twists.
        let rotation = basis.rotation();
        let orient = |normal: Vec3| Quat::from_rotation_arc(basis.height, normal.normalize_or(basis.height)) * rotation;
        Self { positions, orientations: normals.into_iter().map(orient).collect(), area }
    }

    /// The first of the poses that have the most area.
    pub fn find_largest(poses: &[Self]) -> &Self {
        poses.iter().fold(&poses[0], |largest, pose| if pose.area > largest.area { pose } else { largest })
    }

    pub fn is_dry(&self) -> bool {
        self.area == 0.0
    }

    /// This pose with every vertex moved to its middle one, so that it draws nothing.
    fn collapsed(&self) -> Self {
        let point = self.positions[self.positions.len() / 2];
        Self { positions: vec![point; self.positions.len()], orientations: self.orientations.clone(), area: 0.0 }
    }
}
