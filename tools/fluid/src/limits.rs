//! Refuses a bake whose output would be too large.

use anyhow::Result;

use crate::error::refuse;
use crate::flow_map::TILE_TEXELS;
use crate::settings::{MAX_VERTICES, Settings};

/// Vertices times frames. Each takes about 100 bytes while baking, and 20 in the file.
const MAX_KEYS: u64 = 30_000_000;
/// A frame's most triangles times the frames. Each takes about 90 bytes while baking, and 26 in the file.
const MAX_CLIP_TRIANGLES: u64 = 60_000_000;
/// Their atlas then has half the texels of the largest texture, which leaves room for any shape of tile.
const MAX_FLOW_TILES: usize = MAX_TEXTURE_SIDE * MAX_TEXTURE_SIDE / TILE_TEXELS / 2;
/// In texels: the widest and tallest texture that desktop GPUs take.
const MAX_TEXTURE_SIDE: usize = 16_384;
/// In texels. A key of a vertex animation that has more vertices takes several rows.
pub const MAX_VERTEX_TEXTURE_WIDTH: usize = 4096;

/// Checks what is known before any frame is read.
pub fn check_output_size(frames: usize, settings: &Settings) -> Result<()> {
    let triangles = settings.mesh_triangles();
    let fewer = if settings.remesh.is_some() { "lower --remesh" } else { "lower --splash" };
    if triangles as u64 * frames as u64 > MAX_CLIP_TRIANGLES {
        refuse!(
            "{triangles} triangles in each of {frames} frames are over the limit of {MAX_CLIP_TRIANGLES} in all; {fewer}, \
             or bake a shorter --range"
        );
    }
    if settings.flow_map && frames > MAX_FLOW_TILES {
        refuse!("a flow map holds {MAX_FLOW_TILES} frames, and there are {frames}; bake a shorter --range");
    }
    match settings.remesh {
        Some(_) if settings.vertex_animation => check_vertex_textures(3 * triangles, frames, fewer),
        Some(_) => Ok(()),
        None => check_sheet_size(frames, settings),
    }
}

fn check_sheet_size(frames: usize, settings: &Settings) -> Result<()> {
    let vertices = settings.patch_count() * settings.vertices_per_patch();
    let fewer =
        if settings.total_vertices().is_some() { "lower --vertices" } else { "lower --patches or --max-joints" };
    if vertices > MAX_VERTICES {
        refuse!("{vertices} vertices are over the limit of {MAX_VERTICES}; {fewer}");
    }
    let keys = vertices as u64 * frames as u64;
    if keys > MAX_KEYS {
        refuse!(
            "{vertices} vertices in {frames} frames are {keys} keys, over the limit of {MAX_KEYS}; {fewer}, or bake a \
             shorter --range"
        );
    }
    if settings.foam_texture && vertices.max(frames) > MAX_TEXTURE_SIDE {
        let way_out = if vertices > MAX_TEXTURE_SIDE { fewer } else { "bake a shorter --range" };
        refuse!(
            "the foam texture would be about {vertices} by {frames}, over the limit of {MAX_TEXTURE_SIDE} a side; \
             {way_out}"
        );
    }
    if settings.vertex_animation {
        check_vertex_textures(vertices, frames, fewer)?;
    }
    Ok(())
}

/// Checks the height of a vertex animation's textures. It is called again once the keys are known, since there are
/// more keys than frames where the water appears or vanishes.
pub fn check_vertex_textures(vertices: usize, keys: usize, fewer: &str) -> Result<()> {
    let rows = texture_rows_per_key(vertices) * keys;
    if rows > MAX_TEXTURE_SIDE {
        refuse!(
            "the textures would have {rows} rows, over the limit of {MAX_TEXTURE_SIDE}; {fewer} or bake a \
             shorter --range"
        );
    }
    Ok(())
}

/// The rows that one key takes in a vertex animation's textures.
pub fn texture_rows_per_key(vertices: usize) -> usize {
    vertices.div_ceil(MAX_VERTEX_TEXTURE_WIDTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bake_that_just_reaches_a_limit_is_not_refused() {
        let settings = |vertices, foam_texture| Settings {
            patches: Some(1),
            vertices: Some(vertices),
            foam_texture,
            ..bakehouse_command::defaults()
        };
        assert!(check_output_size(60, &settings(500_000, false)).is_ok());
        assert!(check_output_size(61, &settings(500_000, false)).is_err());
        assert!(check_output_size(2, &settings(16_384, true)).is_ok());
        assert!(check_output_size(2, &settings(16_385, true)).is_err());
        assert!(check_vertex_textures(4096, 16_384, "").is_ok());
        assert!(check_vertex_textures(4097, 8193, "").is_err());
    }
}
