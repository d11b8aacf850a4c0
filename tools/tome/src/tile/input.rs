//! All that a tile depends on. Lengths are in voxels from the tile's corner.

use bakehouse_geometry::Bounds;
use blake3::Hash;
use bytemuck::{Pod, Zeroable, cast_slice};
use glam::DVec3;

/// In place of a target's number: none.
pub const NO_TARGET: u32 = u32::MAX;

/// Targets and gates are numbered within the tile, so that an edit elsewhere in the level changes nothing here.
#[derive(Default)]
pub struct TileInput {
    /// The triangles of one target are next to each other.
    pub triangles: Vec<TileTriangle>,
    /// The targets that are small, or that have a reach.
    pub boxes: Vec<TileBox>,
    /// Where cameras may be.
    pub view_volumes: Vec<Bounds>,
    pub backface_threshold: f32,
    /// As [`bakehouse_tome_query::format::tolerance`] gives it.
    pub tolerance: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TileTriangle {
    pub corners: [DVec3; 3],
    pub target: u32,
    /// The gate that it belongs to, or `NO_GATE`.
    pub gate: u32,
    /// From how many sides it hides what lies behind: none, its front, or both.
    pub hiding_sides: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TileBox {
    pub bounds: Bounds,
    pub target: u32,
}

impl TileInput {
    /// The tile's key in the cache.
    pub fn hash(&self) -> Hash {
        let Self { triangles, boxes, view_volumes, backface_threshold, tolerance } = self;
        let counts = [crate::OUTPUT_VERSION as usize, triangles.len(), boxes.len()].map(|count| count as f64);
        let settings = [f64::from(*backface_threshold), *tolerance];
        let parts = [
            cast_slice(&counts),
            cast_slice(&settings),
            cast_slice(triangles),
            cast_slice(boxes),
            cast_slice(view_volumes),
        ];
        blake3::hash(&parts.concat())
    }
}
