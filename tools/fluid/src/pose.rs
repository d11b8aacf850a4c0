//! Stage "normals": gives each vertex of the sheet an orientation in each frame.

use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::drape::{Gaps, Sheet};
use crate::projection::{Projection, RayBasis};
use crate::source::Source;

/// The grid's pose in every frame, with all else that is indexed by frame.
pub struct PosedSurface<'a> {
    pub source: &'a Source<'a>,
    pub projection: &'a Projection,
    pub poses: Vec<Pose>,
    /// Empty in a frame without water.
    pub gaps: Vec<Gaps>,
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

/// Poses every frame. In one without water, the grid is collapsed to a point. `None` if no frame has any.
pub fn pose_frames<'a>(
    sheets: Vec<Option<Sheet>>,
    projection: &'a Projection,
    source: &'a Source<'a>,
) -> Option<PosedSurface<'a>> {
    let triangles = projection.grid.triangles();
    let pose_frame = |sheet: Option<Sheet>| match sheet {
        Some(Sheet { positions, normals, gaps }) => {
            (Some(Pose::new(positions, &normals, &triangles, &projection.basis())), gaps)
        }
        None => (None, Gaps::default()),
    };
    let (poses, gaps): (Vec<Option<Pose>>, _) = sheets.into_par_iter().map(pose_frame).unzip();
    let collapsed = poses.iter().flatten().find(|pose| !pose.is_dry())?.collapsed();
    let poses = poses.into_iter().map(|pose| pose.unwrap_or_else(|| collapsed.clone())).collect();
    Some(PosedSurface { source, projection, poses, gaps })
}

impl Pose {
    fn new(positions: Vec<Vec3>, normals: &[Vec3], triangles: &[[u32; 3]], basis: &RayBasis) -> Self {
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| positions[corner as usize]);
            (b - a).cross(c - a).length() * 0.5
        };
        // The shortest arc from the rays' direction is continuous, except on an airborne band's back, which faces along them.
        let backward = basis.backward();
        let rotation = basis.rotation();
        let orientations = normals.iter().map(|&normal| Quat::from_rotation_arc(backward, normal) * rotation).collect();
        Self { area: triangles.iter().map(area).sum(), positions, orientations }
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
