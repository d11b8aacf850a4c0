//! The limits on a bake's quality, any of which fails it.

use bakehouse_command::values;
use clap::Args;

use crate::measure::FrameError;
use crate::settings::MAX_LENGTH_M;

/// Each holds for every frame.
#[derive(Args, Clone, Debug, PartialEq)]
#[command(next_help_heading = "Limits that fail the bake", about = None, long_about = None)]
pub struct Gates {
    /// A frame's mean distance from the simulation
    #[arg(long, value_name = "METRES", value_parser = values::between_f32(0.0, MAX_LENGTH_M))]
    max_error: Option<f32>,
    /// The share of a frame's water that is wet in only one picture or shaded 30° wrong, 0 to 1
    #[arg(long, value_name = "FRACTION", value_parser = values::between_f32(0.0, 1.0))]
    max_wrong_pixels: Option<f32>,
    /// The same, seen from 35° to either side
    #[arg(long, value_name = "FRACTION", value_parser = values::between_f32(0.0, 1.0))]
    max_wrong_pixels_aside: Option<f32>,
    /// The pixels of a 320 x 180 picture that look through the water or into it
    #[arg(long, value_name = "N", value_parser = values::count(..))]
    max_hole_pixels: Option<usize>,
    /// The same, seen from 35° to either side
    #[arg(long, value_name = "N", value_parser = values::count(..))]
    max_hole_pixels_aside: Option<usize>,
    /// How far a quarter of the visible water may jump in a frame, as a share of the flood's size, 0 to 1
    #[arg(long, value_name = "FRACTION", value_parser = values::between_f32(0.0, 1.0))]
    max_jolt: Option<f32>,
    /// The same, seen from 35° to either side
    #[arg(long, value_name = "FRACTION", value_parser = values::between_f32(0.0, 1.0))]
    max_jolt_aside: Option<f32>,
}

/// One limit, and the figure that it holds.
struct Gate {
    option: &'static str,
    field: &'static str,
    limit: Option<f32>,
    figure: fn(&FrameError) -> f32,
}

impl Gates {
    pub fn has_limit(&self) -> bool {
        self.list().iter().any(|gate| gate.limit.is_some())
    }

    pub fn needs_views_aside(&self) -> bool {
        self.max_wrong_pixels_aside.is_some() || self.max_hole_pixels_aside.is_some() || self.max_jolt_aside.is_some()
    }

    /// For each limit that is broken, a clause about its worst frame.
    pub fn list_breaches(&self, frames: &[FrameError]) -> Vec<String> {
        let frames: Vec<FrameError> = frames.iter().map(|frame| frame.counted()).collect();
        let describe = |Gate { option, field, limit, figure }: Gate| {
            let limit = limit?;
            let worst =
                frames.iter().filter(|frame| figure(frame) > limit).max_by(|a, b| figure(a).total_cmp(&figure(b)))?;
            Some(format!("frame {} has {field} {}, over {option} {limit}", worst.frame, figure(worst)))
        };
        self.list().into_iter().filter_map(describe).collect()
    }

    fn list(&self) -> [Gate; 7] {
        let gate = |option, field, limit, figure| Gate { option, field, limit, figure };
        let count = |limit: Option<usize>| limit.map(|limit| limit as f32);
        [
            gate("--max-error", "error_m", self.max_error, |frame| frame.error_m),
            gate("--max-wrong-pixels", "wrong_pixels", self.max_wrong_pixels, |frame| frame.flaws.wrong_pixels),
            gate("--max-hole-pixels", "hole_pixels", count(self.max_hole_pixels), |frame| {
                frame.flaws.hole_pixels as f32
            }),
            gate("--max-jolt", "jolt", self.max_jolt, |frame| frame.flaws.jolt),
            gate("--max-wrong-pixels-aside", "aside.wrong_pixels", self.max_wrong_pixels_aside, |frame| {
                frame.aside.unwrap_or_default().wrong_pixels
            }),
            gate("--max-hole-pixels-aside", "aside.hole_pixels", count(self.max_hole_pixels_aside), |frame| {
                frame.aside.unwrap_or_default().hole_pixels as f32
            }),
            gate("--max-jolt-aside", "aside.jolt", self.max_jolt_aside, |frame| frame.aside.unwrap_or_default().jolt),
        ]
    }
}
