//! Makes the end of a flood run into its beginning.

use anyhow::Result;
use bakehouse_frames::Frame;
use glam::Vec3;

use crate::layout::Layout;
use crate::limits::refuse;

/// How many frames at the start are spent on the blend.
pub fn overlap(frames: &[Frame], seconds: f64) -> Result<usize> {
    let count = frames.partition_point(|frame| frame.seconds < frames[0].seconds + seconds - 1e-6).max(1);
    if count * 2 >= frames.len() {
        let length = frames[frames.len() - 1].seconds - frames[0].seconds;
        refuse!("--loop {seconds} blends more than half of the {length:.2} s that there are; shorten it");
    }
    Ok(count)
}

/// Fades the last frames into the first, which are then dropped. The last that is left is the first again, and moves
/// as it does.
pub fn blend(draped: &mut Vec<Option<Vec<Vec3>>>, layouts: &mut Vec<Layout>, overlap: usize) -> Result<()> {
    let tail = draped.len() - 1 - overlap;
    let pieces = layouts[0].bands.len();
    let is_steady = |layouts: &[Layout]| {
        layouts.iter().all(|it| it.bands.len() == pieces) && !layouts[1..].iter().any(|it| it.follows_cut)
    };
    if !is_steady(&layouts[..=overlap]) || !is_steady(&layouts[tail..]) {
        refuse!(
            "the water is not in the same pieces at both ends, so they cannot be blended; choose another --range or --loop"
        );
    }
    for step in 1..=overlap {
        let share = step as f32 / overlap as f32;
        let blended = |(from, to): (&Vec<Vec3>, &Vec<Vec3>)| {
            from.iter()
                .zip(to)
                .map(|(&from, &to)| to + (from - to) * (1.0 - share * share * (3.0 - 2.0 * share)))
                .collect()
        };
        draped[tail + step] = draped[tail + step].as_ref().zip(draped[step].as_ref()).map(blended);
    }
    draped.drain(..overlap);
    layouts.drain(..overlap);
    layouts[0].follows_cut = false;
    Ok(())
}
