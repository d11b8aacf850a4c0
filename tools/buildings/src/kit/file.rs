//! A kit's file, as it is written.

use std::collections::BTreeMap;

use bakehouse_city::models::Facing;
use serde::{Deserialize, Serialize};
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KitEntry {
    pub name: Option<String>,
    pub facing: Option<Facing>,
    pub scale: Option<f64>,
    #[serde(default)]
    pub module: Vec<Spanned<ModuleEntry>>,
    #[serde(default)]
    pub style: Vec<Spanned<StyleEntry>>,
    #[serde(default)]
    pub district: Vec<Spanned<DistrictEntry>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModuleEntry {
    pub model: String,
    pub name: Option<String>,
    #[serde(default)]
    pub role: Role,
    pub floor: Option<Floor>,
    pub side: Option<Exposure>,
    pub cell: Option<[f64; 2]>,
    /// Where its wall's surface is, along the facing.
    pub face: Option<f64>,
    pub weight: Option<f64>,
    pub facing: Option<Facing>,
    pub scale: Option<f64>,
    #[serde(default)]
    pub inserts: Vec<InsertEntry>,
    #[serde(default)]
    pub magnets: Vec<MagnetEntry>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InsertEntry {
    pub model: String,
    #[serde(default)]
    pub at: [f64; 3],
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MagnetEntry {
    pub tag: String,
    pub at: [f64; 3],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct StyleEntry {
    pub name: String,
    pub like: Option<String>,
    #[serde(default)]
    pub swap: BTreeMap<String, String>,
    #[serde(default)]
    pub without: Vec<String>,
    #[serde(default)]
    pub materials: BTreeMap<String, String>,
    pub backs: Option<Vec<String>>,
    pub roofs: Option<Vec<RoofForm>>,
    pub pitch: Option<f64>,
    pub parapet: Option<f64>,
    pub columns: Option<Columns>,
    pub weight: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct DistrictEntry {
    pub name: Option<String>,
    pub styles: Option<Vec<String>>,
    pub floors: Option<[u32; 2]>,
    pub lot_width: Option<[f64; 2]>,
    pub lot_depth: Option<[f64; 2]>,
    pub garden_depth: Option<f64>,
    pub gardens: Option<f64>,
    pub alleys: Option<f64>,
    pub overpasses: Option<f64>,
    pub passages: Option<f64>,
    pub shops: Option<f64>,
}

/// What a module is for.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    #[serde(alias = "window")]
    Wall,
    Door,
    Shop,
    Passage,
    Column,
    Corner,
    InnerCorner,
    Cornice,
    Roof,
    Fence,
    /// A slice of a wall, for what whole modules leave over.
    #[serde(skip_deserializing)]
    Filler,
}

impl Role {
    /// Whether it takes a whole bay of a floor.
    pub fn is_panel(self) -> bool {
        matches!(self, Self::Wall | Self::Door | Self::Shop | Self::Passage)
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Floor {
    Basement,
    Ground,
    Upper,
    Top,
}

/// What a side of a building looks at.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Exposure {
    Front,
    Back,
    /// The way through it.
    Interior,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RoofForm {
    Flat,
    #[serde(alias = "gabled")]
    Pitched,
    Hipped,
}

/// Where a front has columns.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Columns {
    /// Only where walls would not fit without them.
    Fill,
    Ends,
    /// At the ends, and between all walls.
    Bays,
}
