//! What `bake-buildings` writes in extras, and `bake-props` reads there.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::rounded;

/// A place on the map, written as the world's `[x, z]`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Place(pub DVec2);

impl From<[f64; 2]> for Place {
    fn from([x, z]: [f64; 2]) -> Self {
        Self(DVec2::new(x, -z))
    }
}

impl From<Place> for [f64; 2] {
    fn from(Place(place): Place) -> Self {
        [place.x, -place.y].map(rounded)
    }
}

/// The extras of a building's node.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct BuildingRecord {
    /// Its lot's, or the plan's.
    pub id: String,
    /// Its outline.
    pub footprint: Vec<Place>,
    /// The height of its ground floor.
    pub base: f64,
    /// From there to the eaves.
    pub height: f64,
    /// The holes in its footprint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub courtyards: Vec<Vec<Place>>,
    /// Its front garden.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub garden: Vec<Place>,
    /// The two ends of each doorway and gate, with the outside on the right as seen from above.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doors: Vec<[Place; 2]>,
    /// The way through it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passage: Option<AlleyRecord>,
}

impl BuildingRecord {
    /// A plan's properties of these names are not carried into the extras, where they would be misread.
    pub const KEYS: [&str; 6] = ["courtyards", "garden", "doors", "passage", "alley", "module"];
}

/// A straight way between walls.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct AlleyRecord {
    /// Its middle, from the street.
    pub line: [Place; 2],
    /// In metres.
    pub width: f64,
}

/// An entry of a mesh's `extras.magnets`, in the mesh's space.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Magnet {
    /// What may stand there.
    pub tag: String,
    /// Where a prop's origin goes.
    pub at: [f64; 3],
    /// Where its +Z points.
    pub facing: [f64; 3],
}

impl Magnet {
    /// To the millimetre.
    pub fn new(tag: &str, at: DVec3, facing: DVec3) -> Self {
        let facing = facing.with_y(0.0).normalize_or(DVec3::Z);
        Self { tag: tag.to_owned(), at: at.to_array().map(rounded), facing: facing.to_array().map(rounded) }
    }
}
