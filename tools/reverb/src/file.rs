//! The reverb file, which `docs/bake-reverb.md` describes.

use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::i3dl2::I3dl2;

pub const FORMAT_VERSION: u32 = 1;

/// In the order in which zones are tested.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Room,
    Alley,
    Courtyard,
    Street,
    Open,
}

#[derive(Deserialize, Serialize)]
pub struct Document {
    pub reverb_version: u32,
    pub bands_hz: [u32; 3],
    pub fade_m: f64,
    pub zones: Vec<Zone>,
    pub openings: Vec<Opening>,
    pub ambient: Vec<Ambient>,
}

#[derive(Deserialize, Serialize)]
pub struct Zone {
    pub id: String,
    pub kind: Kind,
    pub storey: u8,
    /// A point in its air.
    pub at: [f64; 3],
    pub volume_m3: f64,
    pub rt60_s: [f64; 3],
    pub nonlinearity: f64,
    pub i3dl2: I3dl2,
    pub shapes: Vec<Shape>,
}

/// An upright convex prism.
#[derive(Deserialize, Serialize)]
pub struct Shape {
    /// X and Z, turning from X toward Z.
    pub outline: Vec<[f64; 2]>,
    pub bottom: f64,
    pub top: f64,
}

#[derive(Deserialize, Serialize)]
pub struct Opening {
    /// Indices of zones.
    pub zones: [usize; 2],
    pub area_m2: f64,
    pub at: [f64; 3],
    /// Toward the second zone.
    pub normal: [f64; 3],
    /// Along the level direction in its plane, and along the other one.
    pub size_m: [f64; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<u64>,
}

/// A place for a sound that always plays.
#[derive(Deserialize, Serialize)]
pub struct Ambient {
    pub sound: String,
    pub at: [f64; 3],
    pub radius_m: f64,
    /// The index of the zone that it is in.
    pub zone: usize,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Room, Self::Alley, Self::Courtyard, Self::Street, Self::Open];

    pub fn name(self) -> &'static str {
        ["room", "alley", "courtyard", "street", "open"][self as usize]
    }
}

/// To three decimals.
pub fn rounded(value: impl Into<f64>) -> f64 {
    let [value, ..] = bakehouse_geometry::to_millimetres([value.into(); 3]);
    value
}

impl Document {
    /// Reads a file and checks all of it.
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            reverb_version: Option<u32>,
        }
        let damaged = |error| anyhow!("the file is damaged or cut short: {error}; bake it again");
        match serde_json::from_str::<Version>(text).map_err(damaged)?.reverb_version {
            Some(FORMAT_VERSION) => {}
            Some(version) => bail!(
                "it has format version {version}, and this release reads {FORMAT_VERSION}; bake it again, or upgrade Bakehouse"
            ),
            None => bail!("this is not a reverb file; make one with bake-reverb"),
        }
        let document: Self = serde_json::from_str(text).map_err(damaged)?;
        let count = document.zones.len();
        let has_shapes =
            |zone: &Zone| !zone.shapes.is_empty() && zone.shapes.iter().all(|shape| shape.outline.len() >= 3);
        ensure!(
            count > 0
                && document.fade_m > 0.0
                && document.zones.iter().all(has_shapes)
                && document.openings.iter().flat_map(|opening| opening.zones).all(|zone| zone < count),
            "the file is damaged: a zone is missing, or has no shape; bake it again"
        );
        Ok(document)
    }
}
