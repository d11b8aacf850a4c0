//! The limits on tracing the paint's borders, and the error for passing them.

use std::fmt;

/// The most points on all borders together. That many take about 2 GB to trace and simplify.
pub const MAX_BORDER_POINTS: usize = 8_000_000;
/// The most triangles that subdivision may add along the borders, which bounds its memory.
pub const MAX_ADDED_TRIANGLES: usize = 6_000_000;

/// The paint has more border than can be traced at this tolerance.
#[derive(Debug)]
pub struct ToleranceTooFine {
    pub tolerance_m: f64,
}

impl fmt::Display for ToleranceTooFine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "at a tolerance of {} m the paint's borders would take over {} million points; blur the paint if it is \
             noise, raise --tolerance, or bake the ground in parts",
            self.tolerance_m,
            MAX_BORDER_POINTS / 1_000_000
        )
    }
}

impl std::error::Error for ToleranceTooFine {}
