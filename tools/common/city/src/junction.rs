//! Junctions, and the ways through them.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::Road;

/// What happens where roads end.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Three or more meet.
    #[default]
    Junction,
    /// Two meet at a corner.
    Bend,
    /// One goes straight on as another, with no ground between them.
    Joint,
    /// One stops.
    DeadEnd,
    /// One leaves the city.
    Exit,
}

/// Who goes first at a junction.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    /// Nobody has to wait.
    #[default]
    None,
    /// Traffic gives way to that on the main road.
    Yield,
    /// Everybody stops.
    Stop,
    /// Traffic lights.
    Signals,
}

/// A place where roads end.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Junction {
    /// The ids of its streets, joined by `+`.
    pub id: String,
    /// Its middle.
    #[serde(skip)]
    pub at: DVec2,
    /// What kind of place it is.
    pub form: Form,
    /// That of its ground.
    pub level: i32,
    /// Who goes first.
    pub control: Control,
    /// The radius of a dead end's turning circle; else zero.
    #[serde(rename = "radius")]
    pub radius_m: f64,
    /// The ids of the one or two roads of its dominant street.
    pub main: Vec<String>,
    /// The name of its district.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub district: Option<String>,
    /// Every way through it.
    pub turns: Vec<Turn>,
}

impl Junction {
    /// Whether traffic that arrives on a road waits for that on the main one.
    pub fn gives_way(&self, road: &Road) -> bool {
        !road.profile.roundabout && !self.main.contains(&road.id)
    }
}

/// A road's id, and a lane's number as [`crate::Profile::lane_m`] counts them.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct LaneId(pub String, pub i8);

impl LaneId {
    /// Which end of its road it leads to.
    pub fn last_end(&self) -> usize {
        usize::from(self.1 > 0)
    }
}

/// Which way a driver steers.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Direction {
    Left,
    Straight,
    Right,
    UTurn,
}

/// A way through a junction, from one lane to another.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Turn {
    /// The lane that arrives.
    pub from: LaneId,
    /// The lane that leaves.
    pub to: LaneId,
    /// As an arrow on the road shows it.
    pub direction: Direction,
    /// The lanes of the junction's inner roads that it follows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<LaneId>,
}
