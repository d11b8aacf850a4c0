//! The waivers that hold today.

use jiff::Timestamp;
use jiff::tz::Offset;
use std::collections::BTreeSet;

use crate::budgets::{Budget, Cap};
use crate::limits::Limit;

/// Each waiver, with the files that it matches.
pub struct Waivers<'a>(Vec<(&'a Budget, BTreeSet<String>)>);

impl<'a> Waivers<'a> {
    /// One that has ended, or that matches nothing, becomes a warning.
    pub fn current(written: &'a [Budget], warnings: &mut Vec<String>) -> Self {
        // In UTC, so that a waiver ends at the same moment on every machine.
        let today = Offset::UTC.to_datetime(Timestamp::now()).date();
        let mut waivers = Vec::new();
        for waiver in written {
            let files: BTreeSet<_> =
                waiver.patterns.iter().flat_map(|pattern| pattern.files().unwrap_or_default()).collect();
            match waiver.until.filter(|&last| last < today) {
                Some(last) => warnings.push(format!("{}: this waiver ended on {last}", waiver.place.whole)),
                None if files.is_empty() => {
                    warnings.push(format!("{}: this waiver matches no file", waiver.place.whole))
                }
                None => waivers.push((waiver, files)),
            }
        }
        Self(waivers)
    }

    /// Why a file may have so much, if it may.
    pub fn reason(&self, file: &str, limit: &Limit, actual: u64) -> Option<&'a str> {
        let allows = |cap: &Cap| cap.kind.limit.key == limit.key && actual <= cap.allowed;
        let &(waiver, _) =
            self.0.iter().find(|(waiver, files)| files.contains(file) && waiver.caps.iter().any(allows))?;
        Some(&waiver.reason)
    }
}
