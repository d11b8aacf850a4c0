//! All that a tile depends on.

use glam::Vec3;

use super::voxel_box::VoxelBox;
use crate::level::Occlusion;

/// The directions along the axes, and a tile's faces, are numbered in the order -X, +X, -Y, +Y, -Z, +Z.
pub const DIRECTIONS: usize = 6;
/// A triangle faces a direction if its normal has more than this cosine with it. One that is nearly edge on does not.
const MIN_FACING_COSINE: f32 = 0.1;

/// Targets, gates and sheets are numbered within the tile, so that an edit elsewhere in the level changes nothing here.
pub struct TileInput {
    /// The triangles of one target are next to each other.
    pub triangles: Vec<TileTriangle>,
    /// Where cameras may be.
    pub view_volumes: Vec<VoxelBox>,
    pub backface_threshold: f32,
}

pub struct TileTriangle {
    /// In voxels from the tile's corner. Whatever a stage takes from them must be hashed by `hash_voxels`.
    pub corners: [Vec3; 3],
    pub occlusion: Occlusion,
    pub double_sided: bool,
    pub target: Option<u32>,
}

impl TileTriangle {
    /// A bit for each of the [`DIRECTIONS`] that a front side of the triangle faces.
    pub fn facing_mask(&self) -> u32 {
        let [a, b, c] = self.corners;
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let cosine = |direction: usize| normal[direction / 2] * [-1.0, 1.0][direction % 2];
        let faces = |&direction: &usize| self.double_sided || cosine(direction) > MIN_FACING_COSINE;
        (0..DIRECTIONS).filter(faces).map(|direction| 1 << direction).sum()
    }
}
