//! What is refused before any work is done.

use anyhow::Result;
use bakehouse_scene::cache::Frame;

use crate::export::vertex_animation::WIDEST;
use crate::{Settings, foam};

/// Why a simulation that could be read cannot be baked. It does not name the simulation.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(crate) String);

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Refusal(format!($($message)*)).into())
    };
}
pub(crate) use refuse;

/// Joints times frames. Each takes about 100 bytes while baking, and 20 in the file.
const MOST_KEYS: u64 = 30_000_000;
/// Each takes about 4 kB while the file is put together.
const MOST_JOINTS: u64 = 500_000;

pub fn check(frames: &[Frame], settings: &Settings) -> Result<()> {
    let (joints, count) = (settings.patches as u64 * (settings.vertices_each() as u64 + 1), frames.len());
    if joints > MOST_JOINTS {
        refuse!(
            "{joints} joints or vertices are over the limit of {MOST_JOINTS}; lower --patches, --max-joints or --vertices"
        );
    }
    if joints * count as u64 > MOST_KEYS {
        let keys = joints * count as u64;
        refuse!(
            "{joints} joints or vertices in {count} frames are {keys} keys, over the limit of {MOST_KEYS}; lower --patches, --max-joints or --vertices, or bake a shorter --range"
        );
    }
    if settings.foam && (joints as usize).max(count) > foam::LARGEST_SIDE {
        let side = foam::LARGEST_SIDE;
        refuse!(
            "the foam texture would be about {joints} by {count}, over the limit of {side} a side; lower --patches or bake a shorter --range"
        );
    }
    let rows = (joints as usize).div_ceil(WIDEST) * count;
    if settings.vertex_animation && rows > foam::LARGEST_SIDE {
        refuse!(
            "the textures would have {rows} rows, over the limit of {}; lower --vertices or bake a shorter --range",
            foam::LARGEST_SIDE
        );
    }
    let Frame { number, seconds } = frames[0];
    if seconds < 0.0 && settings.loop_seconds.is_none() {
        refuse!(
            "frame {number} would play at {seconds:.3} s, and glTF has no time before zero; raise --time-offset by {:.3} or more",
            -seconds + 5e-4
        );
    }
    if let Some(pair) = frames.windows(2).find(|pair| pair[0].seconds as f32 >= pair[1].seconds as f32) {
        let (number, seconds) = (pair[1].number, pair[1].seconds);
        refuse!(
            "frame {number} plays at {seconds:.0} s, where glTF's times cannot tell it from the one before; bring it nearer zero with --time-offset"
        );
    }
    Ok(())
}
