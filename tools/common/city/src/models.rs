//! Models that a TOML file names: a kit's modules, and props.

use std::f64::consts::FRAC_PI_2;

use anyhow::Result;
use bakehouse_files::{Inputs, TomlFile};
use bakehouse_model::{Library, Prefab};
use glam::{DMat4, DQuat, DVec2, DVec3};
use serde::Deserialize;

use crate::edits::in_range;
use crate::plane;

/// The side of a model that looks at the street.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Facing {
    #[default]
    #[serde(rename = "+z", alias = "+Z", alias = "z", alias = "Z")]
    PlusZ,
    #[serde(rename = "+x", alias = "+X", alias = "x", alias = "X")]
    PlusX,
    #[serde(rename = "-z", alias = "-Z")]
    MinusZ,
    #[serde(rename = "-x", alias = "-X")]
    MinusX,
}

impl Facing {
    /// Each a quarter turn about +Y from the one before.
    pub const ALL: [Self; 4] = [Self::PlusZ, Self::PlusX, Self::MinusZ, Self::MinusX];

    /// As files spell it.
    pub fn name(self) -> &'static str {
        ["+z", "+x", "-z", "-x"][self as usize]
    }

    /// Turns this side to +Z, exactly.
    pub fn to_front(self) -> DMat4 {
        let turn = DMat4::from_rotation_y(-FRAC_PI_2 * f64::from(self as u8));
        DMat4::from_cols_array(&turn.to_cols_array().map(f64::round))
    }
}

/// Scales a model to metres, and turns its front to +Z.
pub fn to_metres(facing: Option<Facing>, scale: Option<f64>) -> Result<DMat4> {
    let scale = in_range("scale", scale, 1e-4..=1e4)?.unwrap_or(1.0);
    Ok(facing.unwrap_or_default().to_front() * DMat4::from_scale(DVec3::splat(scale)))
}

/// Reads the model that a file names.
pub fn read<'a>(file: &TomlFile, written: &str, library: &'a mut Library, inputs: &Inputs) -> Result<&'a Prefab> {
    library.read(&file.locate(written, inputs), inputs)
}

/// Turns +Z to a direction on the map.
pub fn turned_to(facing: DVec2) -> DQuat {
    DQuat::from_rotation_y(plane::heading(facing.perp()))
}
