//! Stage "bounds": plays the stored keys as an engine would, for their bounds and their skinning error.

use std::collections::BTreeSet;

use bakehouse_frames::Frame;
use bakehouse_geometry::{Bounds, Mesh};
use glam::Vec3;
use rayon::prelude::*;

use crate::animate::{Clip, Skin, SkinnedClip};
use crate::drape::Gaps;
use crate::pose::{Pose, PosedSurface};
use crate::projection::Grid;
use crate::surface::Surface;
use crate::uvs::TextureLayout;

/// Added to a vertex's bounds for each metre from its joint, to cover the rounding of stored rotations.
const ROTATION_MARGIN_RADIANS: f32 = 1e-3;

/// The animated sheet as it is exported, relative to the source's origin.
pub struct BakedSheet {
    pub grid: Grid,
    pub skin: Skin,
    pub clip: Clip,
    /// How far rounding and dropping keys could move a joint.
    pub tolerance_m: f32,
    /// Where vertices share joints: the root mean square of their distance from their poses.
    pub skinning_error_m: Option<f32>,
    /// Triangles that are left out, since they are on the water in no frame.
    pub hidden_triangles: BTreeSet<[u32; 3]>,
    /// By frame.
    pub gaps: Vec<Gaps>,
    pub uvs: TextureLayout,
    /// The box that holds the whole clip.
    pub bounds: Bounds,
    /// For each vertex, a box that it never leaves while it is drawn.
    vertex_bounds: Vec<Bounds>,
}

/// Measures an animation against the poses that it was made from.
pub fn play_animation(SkinnedClip { skin, clip, tolerance_m }: SkinnedClip, surface: &PosedSurface) -> BakedSheet {
    let grid = surface.projection.grid.clone();
    let (skinning_error_m, vertex_bounds) = rayon::join(
        || skin.shares_joints.then(|| measure_skinning_error(&skin, &clip, &surface.poses)),
        || bound_vertices(&skin, &clip),
    );
    let hidden_triangles = find_dry_triangles(&grid, &surface.gaps);
    let uvs = TextureLayout::unfold(&surface.poses, surface.projection);
    let bounds = vertex_bounds.iter().copied().fold(Bounds::EMPTY, Bounds::union);
    let gaps = surface.gaps.clone();
    BakedSheet { grid, skin, clip, tolerance_m, skinning_error_m, hidden_triangles, gaps, uvs, bounds, vertex_bounds }
}

impl BakedSheet {
    /// One frame, played from the stored keys. A hidden triangle keeps its index, and has no area.
    pub fn play_frame(&self, frame: usize) -> Surface {
        let collapse_hidden =
            |corners: [u32; 3]| if self.hidden_triangles.contains(&corners) { [corners[0]; 3] } else { corners };
        let triangles = self.grid.triangles().into_iter().map(collapse_hidden).collect();
        let normals = self.skin.normals_at(&self.clip, self.clip.frame_keys[frame]);
        Surface { mesh: Mesh { positions: self.positions_in(frame), triangles }, normals }
    }

    pub fn positions_in(&self, frame: usize) -> Vec<Vec3> {
        self.skin.positions_at(&self.clip, self.clip.frame_keys[frame])
    }

    /// Each vertex's velocity from a frame to the next, or in the last frame from the one before, in metres a second.
    pub fn velocities_in(&self, frame: usize, frames: &[Frame]) -> Vec<Vec3> {
        let earlier = frame.min(frames.len().saturating_sub(2));
        if !self.shows_in(earlier) || !self.shows_in(earlier + 1) {
            return vec![Vec3::ZERO; self.grid.vertex_count()];
        }
        let seconds = (frames[earlier + 1].seconds - frames[earlier].seconds) as f32;
        self.positions_in(earlier + 1)
            .into_iter()
            .zip(self.positions_in(earlier))
            .map(|(to, from)| (to - from) / seconds)
            .collect()
    }

    /// The area in square metres that shows across gaps in the water in one frame.
    pub fn exposed_area(&self, frame: usize) -> f32 {
        let exposed = &self.gaps[frame].exposed_triangles;
        exposed.iter().filter(|(corners, _)| !self.hidden_triangles.contains(corners)).map(|(_, area)| area).sum()
    }

    /// Whether the clip has this frame, and the sheet shows in it.
    pub fn shows_in(&self, frame: usize) -> bool {
        self.clip.frame_keys.get(frame).is_some_and(|&key| !self.clip.is_dry[key as usize])
    }

    /// The box that these vertices never leave.
    pub fn bounds_of(&self, vertices: impl Iterator<Item = usize>) -> Bounds {
        vertices.map(|vertex| self.vertex_bounds[vertex]).fold(Bounds::EMPTY, Bounds::union)
    }
}

/// The triangles that are dry in every frame that has water.
fn find_dry_triangles(grid: &Grid, gaps: &[Gaps]) -> BTreeSet<[u32; 3]> {
    let is_always_dry = |triangle: usize| gaps.iter().all(|gaps| gaps.is_dry.get(triangle) != Some(&false));
    grid.triangles()
        .into_iter()
        .enumerate()
        .filter(|(index, _)| is_always_dry(*index))
        .map(|(_, corners)| corners)
        .collect()
}

/// The root mean square distance, in metres, between the played vertices and the poses that have water.
fn measure_skinning_error(skin: &Skin, clip: &Clip, poses: &[Pose]) -> f32 {
    let mut squared_sum = 0.0;
    let mut count = 0;
    for (pose, &key) in poses.iter().zip(&clip.frame_keys).filter(|(pose, _)| !pose.is_dry()) {
        for (played, &target) in skin.positions_at(clip, key).into_iter().zip(&pose.positions) {
            squared_sum += f64::from(played.distance_squared(target));
        }
        count += pose.positions.len();
    }
    (squared_sum / count as f64).sqrt() as f32
}

fn bound_vertices(skin: &Skin, clip: &Clip) -> Vec<Bounds> {
    if !skin.shares_joints {
        // Keys are joined by straight lines, so their box is enough.
        return clip.joints.iter().map(|joint| Bounds::around(joint.translation.values.iter().copied())).collect();
    }
    let merge = |all: Vec<Bounds>, more: Vec<Bounds>| all.into_iter().zip(more).map(|(a, b)| a.union(b)).collect();
    let wet_keys = (0..clip.times.len() as u32).into_par_iter().filter(|&key| !clip.is_dry[key as usize]);
    wet_keys.map(|key| bound_vertices_at(skin, clip, key)).reduce_with(merge).unwrap_or_default()
}

/// Each vertex at one key, with a margin for the arcs that it follows to the keys on either side.
fn bound_vertices_at(skin: &Skin, clip: &Clip, key: u32) -> Vec<Bounds> {
    let previous = clip.rotations_at(key.saturating_sub(1));
    let current = clip.rotations_at(key);
    let next = clip.rotations_at((key + 1).min(clip.times.len() as u32 - 1));
    // An arc of unit radius strays from its chord by an eighth of its angle squared.
    let max_sagitta = |joint: usize| {
        let angles = [previous[joint], next[joint]].map(|rotation| rotation.angle_between(current[joint]));
        angles.into_iter().map(|angle| angle * angle / 8.0).fold(0.0, f32::max)
    };
    let sagittas: Vec<f32> = (0..current.len()).map(max_sagitta).collect();

    let bound_vertex = |(vertex, position): (usize, Vec3)| {
        let joint_margin = |(joint, weight): (usize, f32)| {
            let lever = skin.rest.positions[vertex].distance(clip.bind_pose.positions[joint]);
            weight * lever * (sagittas[joint] + ROTATION_MARGIN_RADIANS)
        };
        let margin: f32 = skin.weights[vertex].influences().map(joint_margin).sum();
        Bounds { min: position - margin, max: position + margin }
    };
    skin.positions_at(clip, key).into_iter().enumerate().map(bound_vertex).collect()
}
