//! What the edits of lots, props and streets have in common.

use std::fmt::Display;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use glam::DVec2;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::MAX_COORDINATE_M;

/// How far an edit may be moved to where it fits, unless it says otherwise.
pub const DEFAULT_NUDGE_M: f64 = 3.0;

/// An edits file. A command gives the types of its own lists, and passes over the others.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entries<Lot = IgnoredAny, Prop = IgnoredAny, Remove = IgnoredAny, Street = IgnoredAny> {
    /// For `bake-buildings`.
    pub lot: Lot,
    /// For `bake-props`.
    pub prop: Prop,
    /// Likewise.
    pub remove: Remove,
    /// For `bake-ground`.
    pub street: Street,
}

/// A point of the world, written as `[x, y, z]` or `[x, z]`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Anchor {
    /// On the map.
    pub place: DVec2,
    /// Its Y.
    pub height_m: Option<f64>,
}

impl TryFrom<Vec<f64>> for Anchor {
    type Error = String;

    fn try_from(numbers: Vec<f64>) -> Result<Self, String> {
        match numbers[..] {
            _ if !numbers.iter().all(|number| number.abs() <= MAX_COORDINATE_M) => {
                Err(format!("a coordinate must be a number within {MAX_COORDINATE_M:e} of zero"))
            }
            [x, z] => Ok(Self { place: DVec2::new(x, -z), height_m: None }),
            [x, y, z] => Ok(Self { place: DVec2::new(x, -z), height_m: Some(y) }),
            _ => Err("give a point of the world, as [x, y, z] or [x, z]".into()),
        }
    }
}

/// What a bake made of something.
#[derive(Clone, Copy, Debug, Eq, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It was generated.
    Placed,
    /// An edit holds where it was made.
    Kept,
    /// It holds nearby.
    Nudged,
    /// It does not hold, and a designer must look.
    Flagged,
}

/// What a report says of an edit.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Outcome {
    /// The file and line.
    pub source: String,
    /// Of the prop, or of the lot that was found.
    pub id: Option<String>,
    /// Whether it holds.
    pub status: Status,
    /// Why it was nudged or flagged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How far it was nudged.
    pub moved_m: f64,
}

/// The end of a bake's summary; empty without edits.
pub fn summary(outcomes: &[Outcome]) -> String {
    let count = |status| outcomes.iter().filter(|outcome| outcome.status == status).count();
    let [kept, nudged, flagged] = [Status::Kept, Status::Nudged, Status::Flagged].map(count);
    if outcomes.is_empty() {
        String::new()
    } else {
        format!("; edits: {kept} kept, {nudged} nudged, {flagged} flagged")
    }
}

/// A key's value, or an error if it is outside its range.
pub fn in_range<T: Copy + Display + PartialOrd>(
    key: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<Option<T>> {
    if let Some(value) = value {
        ensure!(range.contains(&value), "`{key}` is {value}; give a number from {} to {}", range.start(), range.end());
    }
    Ok(value)
}
