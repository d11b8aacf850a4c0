//! A rules file, as it is written.

use bakehouse_city::models::Facing;
use bakehouse_city::{Class, geojson::Properties};
use serde::Deserialize;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RulesEntry {
    #[serde(default)]
    pub rule: Vec<Spanned<RuleEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RuleEntry {
    pub name: String,
    pub on: Surface,
    pub model: Option<String>,
    /// One at random.
    #[serde(default)]
    pub models: Vec<String>,
    /// Each in turn.
    #[serde(default)]
    pub pattern: Vec<String>,
    pub facing: Option<Facing>,
    pub scale: Option<f64>,
    pub turn: Option<f64>,
    pub lift: Option<f64>,
    pub lean: Option<bool>,
    pub spacing: Option<f64>,
    pub density: Option<f64>,
    pub count: Option<usize>,
    pub per: Option<Per>,
    pub chance: Option<f64>,
    pub apart: Option<f64>,
    pub offset: Option<f64>,
    pub wall_height: Option<f64>,
    pub tag: Option<String>,
    #[serde(default)]
    pub priority: i32,
    #[serde(default)]
    pub districts: Vec<String>,
    #[serde(default)]
    pub streets: Vec<String>,
    #[serde(default)]
    pub classes: Vec<Class>,
    #[serde(default)]
    pub levels: Vec<i32>,
    #[serde(default)]
    pub slots: Vec<SlotEntry>,
    #[serde(default)]
    pub clear: Vec<PatchEntry>,
    #[serde(default)]
    pub modifiers: Vec<ModifierEntry>,
    pub group: Option<GroupEntry>,
    #[serde(default)]
    pub extras: Properties,
}

/// Lengths are in metres, in the prop's own axes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlotEntry {
    pub tag: Option<String>,
    pub at: [f64; 3],
    pub turn: Option<f64>,
    pub room: Option<f64>,
}

/// A rectangle, by its size and its middle along the prop's X and Z.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PatchEntry {
    pub size: [f64; 2],
    #[serde(default)]
    pub at: [f64; 2],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModifierEntry {
    pub effect: String,
    pub size: Option<[f64; 2]>,
    pub at: Option<[f64; 2]>,
    pub material: Option<String>,
    pub on: Option<String>,
    pub depth: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct GroupEntry {
    pub size: Option<usize>,
    pub within: Option<f64>,
    pub height_within: Option<f64>,
    pub area: Option<f64>,
    pub room: Option<f64>,
    pub route: Option<bool>,
    pub spawns: Option<CompanionEntry>,
    pub throwables: Option<CompanionEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompanionEntry {
    pub count: usize,
    pub within: Option<f64>,
    pub model: Option<String>,
    pub facing: Option<Facing>,
    pub scale: Option<f64>,
}

/// What a rule's props stand on.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Surface {
    #[serde(alias = "kerb")]
    Curb,
    Frontage,
    Sidewalk,
    Road,
    Parking,
    Alley,
    Park,
    Plaza,
    Yard,
    Roof,
    Magnet,
}

impl Surface {
    pub fn is_sidewalk(self) -> bool {
        matches!(self, Self::Curb | Self::Frontage | Self::Sidewalk)
    }

    pub fn is_open_land(self) -> bool {
        matches!(self, Self::Park | Self::Plaza | Self::Yard)
    }

    pub fn is_road(self) -> bool {
        matches!(self, Self::Road | Self::Parking)
    }
}

/// What a `count` is for.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Per {
    #[default]
    City,
    District,
    Street,
    /// One side of a road between two junctions, or one alley, park or building.
    #[serde(alias = "building", alias = "alley", alias = "park")]
    Run,
}
