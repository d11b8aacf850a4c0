//! What is too large to bake.

use anyhow::Result;

use crate::export::vertex_animation;
use crate::settings::{MAX_VERTICES, Settings};

/// Why a simulation that could be read cannot be baked. It does not name the simulation.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(crate) String);

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::limits::Refusal(format!($($message)*)).into())
    };
}
pub(crate) use refuse;

/// Vertices times frames. Each takes about 100 bytes while baking, and 20 in the file.
const MOST_KEYS: u64 = 30_000_000;
/// The widest and tallest texture that desktop GPUs take.
const LARGEST_SIDE: usize = 16_384;

pub fn check(frames: usize, settings: &Settings) -> Result<()> {
    let vertices = settings.patches() * settings.vertices_each();
    let fewer = if settings.vertices().is_some() { "lower --vertices" } else { "lower --patches or --max-joints" };
    if vertices > MAX_VERTICES {
        refuse!("{vertices} vertices are over the limit of {MAX_VERTICES}; {fewer}");
    }
    let keys = vertices as u64 * frames as u64;
    if keys > MOST_KEYS {
        refuse!(
            "{vertices} vertices in {frames} frames are {keys} keys, over the limit of {MOST_KEYS}; {fewer}, or bake a \
             shorter --range"
        );
    }
    if settings.foam_texture && vertices.max(frames) > LARGEST_SIDE {
        let way_out = if vertices > LARGEST_SIDE { fewer } else { "bake a shorter --range" };
        refuse!(
            "the foam texture would be about {vertices} by {frames}, over the limit of {LARGEST_SIDE} a side; {way_out}"
        );
    }
    if settings.vertex_animation {
        check_vertex_textures(vertices, frames)?;
    }
    Ok(())
}

/// There are more keys than frames where the water splits or joins, which is known only late.
pub fn check_vertex_textures(vertices: usize, keys: usize) -> Result<()> {
    let rows = vertex_animation::rows_a_key(vertices) * keys;
    if rows > LARGEST_SIDE {
        refuse!(
            "the textures would have {rows} rows, over the limit of {LARGEST_SIDE}; lower --vertices or bake a shorter \
             --range"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bake_that_just_reaches_a_limit_is_not_refused() {
        let settings = |vertices, foam_texture| Settings {
            patches: 1,
            vertices: Some(vertices),
            foam_texture,
            ..bakehouse_command::defaults()
        };
        assert!(check(60, &settings(500_000, false)).is_ok() && check(61, &settings(500_000, false)).is_err());
        assert!(check(2, &settings(16_384, true)).is_ok() && check(2, &settings(16_385, true)).is_err());
        assert!(check_vertex_textures(4096, 16_384).is_ok() && check_vertex_textures(4097, 8193).is_err());
    }
}
