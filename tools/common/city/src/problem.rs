//! What is flagged for a designer.

use glam::DVec2;
use serde::{Deserialize, Serialize};

/// Something that was baked as well as it could be, and that a designer should look at.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Problem {
    /// The id of what it concerns.
    pub id: String,
    /// East and north.
    pub at: [f64; 2],
    /// The cause, and the way out.
    pub message: String,
}

impl Problem {
    /// So many are printed. The report and the preview have all.
    const MAX_WARNINGS: usize = 20;

    /// A problem at a place.
    pub fn new(id: &str, at: DVec2, message: impl Into<String>) -> Self {
        Self { id: id.to_owned(), at: at.to_array().map(crate::rounded), message: message.into() }
    }

    /// A line for each of the first, numbered as the preview marks them.
    pub fn warnings(problems: &[Self]) -> Vec<String> {
        let describe = |(number, Self { id, at: [east, north], message }): (usize, &Self)| {
            format!("problem {number}: `{id}` at {east:.1} east, {north:.1} north: {message}")
        };
        let more = problems.len().checked_sub(Self::MAX_WARNINGS).filter(|&more| more > 0);
        let more = more.map(|more| format!("and {more} more; --report lists them, and --preview marks them"));
        (1..).zip(problems).take(Self::MAX_WARNINGS).map(describe).chain(more).collect()
    }
}
