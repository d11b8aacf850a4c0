//! Makes a flood loop, by cross-fading its last frames into its first.

use anyhow::Result;
use bakehouse_frames::Frame;
use bakehouse_geometry::smoothstep;
use glam::Vec3;

use crate::drape::{Gaps, Sheet};
use crate::error::refuse;

/// Why a loop is refused.
pub const ONE_ENDED: &str =
    "some water is at only one end, so the two cannot be blended; choose another --range or --loop";
/// Keeps rounding from adding a frame to a cross-fade that is a whole number of frames long.
const TIME_EPSILON_SECONDS: f64 = 1e-6;

/// The cross-fade of a loop. The first `overlap` frames are blended into the last, and then dropped. The last frame
/// then equals the new first one, and has the same velocity.
#[derive(Clone, Copy, Debug)]
pub struct CrossFade {
    pub overlap: usize,
    /// The simulation's frames, with those that are dropped.
    frame_count: usize,
}

/// One frame of the cross-fade. Both frames count in the whole simulation.
#[derive(Clone, Copy, Debug)]
pub struct FadeStep {
    pub fading_out: usize,
    pub fading_in: usize,
    /// Above 0, and exactly 1 in the last frame.
    pub progress: f32,
}

/// The two sheets that a frame of the cross-fade was blended from: the one that fades out, and the one that fades in.
pub type FadedSheets = [Option<Sheet>; 2];

impl CrossFade {
    /// For a cross-fade that lasts `seconds`.
    pub fn new(frames: &[Frame], seconds: f64) -> Result<Self> {
        let end_seconds = frames[0].seconds + seconds - TIME_EPSILON_SECONDS;
        let overlap = frames.partition_point(|frame| frame.seconds < end_seconds).max(1);
        if overlap * 2 >= frames.len() {
            let length = frames[frames.len() - 1].seconds - frames[0].seconds;
            refuse!("--loop {seconds} blends more than half of the {length:.2} s that there are; shorten it");
        }
        Ok(Self { overlap, frame_count: frames.len() })
    }

    /// The steps that make the last frames of the loop.
    pub fn steps(self) -> impl Iterator<Item = FadeStep> {
        (1..=self.overlap).map(move |step| FadeStep {
            fading_out: self.frame_count - 1 - self.overlap + step,
            fading_in: step,
            progress: smoothstep(0.0, self.overlap as f32, step as f32),
        })
    }

    /// Blends the sheets and drops the first ones. Returns what each step was blended from.
    pub fn close_loop(self, sheets: &mut Vec<Option<Sheet>>) -> Result<Vec<FadedSheets>> {
        let mut originals = Vec::new();
        for FadeStep { fading_out, fading_in, progress } in self.steps() {
            let pair = [sheets[fading_out].take(), sheets[fading_in].clone()];
            sheets[fading_out] = match &pair {
                [Some(from), Some(to)] if from.gaps.empty_bands == to.gaps.empty_bands => {
                    Some(blend_sheets(from, to, progress))
                }
                [None, None] => None,
                _ => refuse!("{ONE_ENDED}"),
            };
            originals.push(pair);
        }
        sheets.drain(..self.overlap);
        Ok(originals)
    }
}

/// Gives exactly `to` when `progress` is one.
fn blend_sheets(from: &Sheet, to: &Sheet, progress: f32) -> Sheet {
    let blend = |from: &[Vec3], to: &[Vec3]| -> Vec<Vec3> {
        from.iter().zip(to).map(|(&from, &to)| to + (from - to) * (1.0 - progress)).collect()
    };
    let gaps = Gaps {
        is_dry: from.gaps.is_dry.iter().zip(&to.gaps.is_dry).map(|(from, to)| from & to).collect(),
        is_pinched: from.gaps.is_pinched || to.gaps.is_pinched,
        ..to.gaps.clone()
    };
    let normals = blend(&from.normals, &to.normals).into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
    Sheet { positions: blend(&from.positions, &to.positions), normals, gaps }
}
