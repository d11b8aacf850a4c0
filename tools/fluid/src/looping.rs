//! Makes a flood loop, by cross-fading its last frames into its first.

use anyhow::Result;
use bakehouse_frames::Frame;
use glam::Vec3;

use crate::error::refuse;
use crate::layout::Layout;
use crate::raycast::CastSurface;

/// Keeps rounding from adding a frame to a cross-fade that is a whole number of frames long.
const TIME_EPSILON_SECONDS: f64 = 1e-6;

/// How many frames at the start are spent on a cross-fade of `loop_seconds`; `None` without a loop.
pub fn count_overlap(frames: &[Frame], loop_seconds: Option<f64>) -> Result<Option<usize>> {
    let Some(seconds) = loop_seconds else { return Ok(None) };
    let end_seconds = frames[0].seconds + seconds - TIME_EPSILON_SECONDS;
    let overlap = frames.partition_point(|frame| frame.seconds < end_seconds).max(1);
    if overlap * 2 >= frames.len() {
        let length = frames[frames.len() - 1].seconds - frames[0].seconds;
        refuse!("--loop {seconds} blends more than half of the {length:.2} s that there are; shorten it");
    }
    Ok(Some(overlap))
}

/// Cross-fades the last `overlap` frames into the first, which are then dropped. The last frame then equals the new
/// first one, and has the same velocity. Without an overlap the surface stays as it is.
pub fn close_loop(surface: CastSurface<'_>, overlap: Option<usize>) -> Result<CastSurface<'_>> {
    let Some(overlap) = overlap else { return Ok(surface) };
    let CastSurface { source, projection, mut layouts, mut positions } = surface;
    let fade_start = positions.len() - 1 - overlap;
    let piece_count = layouts[0].bands.len();
    if !keeps_pieces(&layouts[..=overlap], piece_count) || !keeps_pieces(&layouts[fade_start..], piece_count) {
        refuse!(
            "the water is not in the same pieces at both ends, so they cannot be blended; choose another --range or \
             --loop"
        );
    }

    for step in 1..=overlap {
        let pair = positions[fade_start + step].as_ref().zip(positions[step].as_ref());
        positions[fade_start + step] = pair.map(|(from, to)| cross_fade(from, to, step as f32 / overlap as f32));
    }

    positions.drain(..overlap);
    layouts.drain(..overlap);
    layouts[0].follows_cut = false;
    Ok(CastSurface { source: source.into_loop(overlap), projection: projection.into_loop(overlap), layouts, positions })
}

/// Whether these frames all have `piece_count` pieces, with no cut between them.
fn keeps_pieces(layouts: &[Layout], piece_count: usize) -> bool {
    layouts.iter().all(|layout| layout.bands.len() == piece_count)
        && !layouts[1..].iter().any(|layout| layout.follows_cut)
}

/// Interpolates with a smoothstep, and gives exactly `to` when `progress` is one.
fn cross_fade(from: &[Vec3], to: &[Vec3], progress: f32) -> Vec<Vec3> {
    let smoothstep = progress * progress * (3.0 - 2.0 * progress);
    from.iter().zip(to).map(|(&from, &to)| to + (from - to) * (1.0 - smoothstep)).collect()
}
