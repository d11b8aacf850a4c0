//! A plan's polygons.

use anyhow::{Result, bail, ensure};
use bakehouse_files::text;
use serde::{Deserialize, Serialize};

use crate::geojson::{Fields, Properties};
use crate::plane::Shape;
use crate::{FaceKind, MAX_EXTENT_M, MAX_FLOORS};

const DEFAULT_DENT_DEPTH_M: f64 = 0.06;
const MAX_DENT_DEPTH_M: f64 = 20.0;
/// Of a plan's buildings.
pub const MAX_BUILDING_HEIGHT_M: f64 = 1000.0;
/// People for each 100 m².
const MAX_CROWD: f64 = 400.0;

/// What a polygon of a plan is.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AreaKind {
    /// Its name chooses materials, kits and crowds.
    District,
    /// Grass.
    Park,
    /// Paving.
    Plaza,
    /// It lies below the land.
    Water,
    /// A footprint or a block-out volume.
    Building,
    /// It changes the ground.
    Modifier,
    /// Where the city ends.
    Boundary,
}

/// A polygon of a plan.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Area {
    /// What it is.
    pub kind: AreaKind,
    /// The plan's.
    pub id: String,
    /// Its other properties.
    #[serde(flatten)]
    pub properties: Properties,
    /// Its ground.
    #[serde(skip)]
    pub shapes: Vec<Shape>,
}

/// The heights of a footprint or a block-out volume.
#[derive(Clone, Copy, Debug, Default)]
pub struct Volume {
    /// Used where there is no height.
    pub floors: Option<u32>,
    /// From its foot to its eaves.
    pub height_m: Option<f64>,
    /// Of its foot, above the ground.
    pub base_m: f64,
    /// Or else the height of its foot in the world.
    pub elevation_m: Option<f64>,
}

/// What a modifier does.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Leaves the ground out.
    Hole,
    /// Leaves the ground as it is. Walkways go round it, as they do round a hole.
    Obstacle,
    /// Lowers it.
    Dent {
        /// At its deepest.
        depth_m: f64,
    },
    /// Gives it another material.
    Material {
        /// A material's name, or a colour such as `#c03020`.
        name: String,
        /// Only the curbs.
        curbs_only: bool,
        /// Only this kind of ground.
        only: Option<FaceKind>,
    },
}

impl Area {
    /// Its name, or else its id.
    pub fn name(&self) -> &str {
        self.properties.get("name").and_then(|name| name.as_str()).unwrap_or(&self.id)
    }

    /// Fails if a property that some command reads is wrong.
    pub fn check(&self) -> Result<()> {
        match self.kind {
            AreaKind::Modifier => self.effect().and(self.level()).map(drop),
            AreaKind::District | AreaKind::Park | AreaKind::Plaza => self.people().and(self.crowd()).map(drop),
            AreaKind::Building => self.volume().map(drop),
            _ => Ok(()),
        }
    }

    /// What a building's properties say of its height.
    pub fn volume(&self) -> Result<Volume> {
        let mut fields = Fields::of(&self.properties);
        Ok(Volume {
            floors: fields.whole("floors", 1.0..=f64::from(MAX_FLOORS))?.map(|floors| floors as u32),
            height_m: fields.number("height", 0.0..=MAX_BUILDING_HEIGHT_M)?,
            base_m: fields.number("base", -MAX_BUILDING_HEIGHT_M..=MAX_BUILDING_HEIGHT_M)?.unwrap_or(0.0),
            elevation_m: fields.number("elevation", -MAX_EXTENT_M..=MAX_EXTENT_M)?,
        })
    }

    /// Whether it is a modifier that leaves the ground out.
    pub fn is_hole(&self) -> bool {
        self.kind == AreaKind::Modifier && self.effect().is_ok_and(|effect| effect == Effect::Hole)
    }

    /// The level that a modifier works on.
    pub fn level(&self) -> Result<i32> {
        Fields::of(&self.properties).level()
    }

    /// What a modifier does.
    pub fn effect(&self) -> Result<Effect> {
        let mut fields = Fields::of(&self.properties);
        Ok(match fields.word("effect").as_deref() {
            None => bail!("it has no `effect`; give hole, dent, material or obstacle"),
            Some("hole") => Effect::Hole,
            Some("obstacle") => Effect::Obstacle,
            Some("dent") => Effect::Dent {
                depth_m: fields.number("depth", 0.0..=MAX_DENT_DEPTH_M)?.unwrap_or(DEFAULT_DENT_DEPTH_M),
            },
            Some("material") => {
                let Some(name) = fields.text("material") else {
                    bail!("it has no `material`; give a material's name, or a colour such as \"#c03020\"")
                };
                let kinds = [
                    ("curb", FaceKind::Sidewalk),
                    ("sidewalk", FaceKind::Sidewalk),
                    ("road", FaceKind::Road),
                    ("block", FaceKind::Block),
                ];
                let curbs_only = fields.clone().word("on").as_deref() == Some("curb");
                Effect::Material { name, curbs_only, only: fields.choice("on", &kinds)? }
            }
            Some(other) => bail!("{}", text::unknown("effect", other, ["hole", "dent", "material", "obstacle"])),
        })
    }

    /// The share of each kind of person, if it gives any: from `{"tourist": 3, "local": 1}` or `"tourist: 3, local"`.
    pub fn people(&self) -> Result<Option<Vec<(String, f64)>>> {
        let weigh = |entry: &str| match entry.split_once([':', '=']) {
            Some((name, weight)) => (name.trim().to_owned(), weight.trim().parse().ok()),
            None => (entry.trim().to_owned(), Some(1.0)),
        };
        let given: Vec<(String, Option<f64>)> = match self.properties.get("people") {
            None => return Ok(None),
            Some(serde_json::Value::Object(table)) => {
                table.iter().map(|(name, weight)| (name.clone(), weight.as_f64())).collect()
            }
            Some(other) => other.as_str().into_iter().flat_map(|list| list.split(',')).map(weigh).collect(),
        };
        let total: f64 =
            given.iter().map(|(_, weight)| weight.filter(|&weight| weight >= 0.0).unwrap_or(f64::NAN)).sum();
        ensure!(total.is_normal(), "`people` takes names with weights, such as {{\"tourist\": 3, \"local\": 1}}");
        Ok(Some(given.into_iter().map(|(name, weight)| (name, weight.unwrap_or(0.0) / total)).collect()))
    }

    /// People for each 100 m², if it gives a number.
    pub fn crowd(&self) -> Result<Option<f64>> {
        Fields::of(&self.properties).number("crowd", 0.0..=MAX_CROWD)
    }
}
