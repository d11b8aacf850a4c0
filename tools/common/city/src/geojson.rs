//! GeoJSON (RFC 7946) as plans, layouts and modifiers use it. Each feature is converted alone, so that a bad one can be
//! named.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, bail, ensure};
use bakehouse_files::text;
use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use smallvec::SmallVec;

use crate::MAX_COORDINATE_M;
use crate::plane::{Ring, Shape};

/// OpenStreetMap's layers go from -5 to 5.
const MAX_LEVEL: f64 = 9.0;

/// A feature's properties.
pub type Properties = Map<String, Value>;

/// East, north and perhaps a height.
pub type Position = SmallVec<[f64; 4]>;

/// A feature's shape.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "type")]
#[expect(missing_docs, reason = "these are the standard's names")]
pub enum Geometry {
    Point { coordinates: Position },
    MultiPoint { coordinates: Vec<Position> },
    LineString { coordinates: Vec<Position> },
    MultiLineString { coordinates: Vec<Vec<Position>> },
    Polygon { coordinates: Vec<Vec<Position>> },
    MultiPolygon { coordinates: Vec<Vec<Vec<Position>>> },
    GeometryCollection { geometries: Vec<Geometry> },
}

/// A position as a point, whose height is not a number if it has none.
pub fn point(position: &Position) -> Result<DVec3> {
    ensure!(position.len() >= 2, "a position needs two numbers");
    ensure!(
        position.iter().take(3).all(|value| value.abs() <= MAX_COORDINATE_M),
        "a coordinate is beyond {MAX_COORDINATE_M} m; correct it"
    );
    Ok(DVec3::new(position[0], position[1], position.get(2).copied().unwrap_or(f64::NAN)))
}

/// Positions as points.
pub fn points(positions: &[Position]) -> Result<Vec<DVec3>> {
    positions.iter().map(point).collect()
}

impl Geometry {
    /// A polygon, or several.
    pub fn of_shapes(shapes: &[Shape]) -> Self {
        let position = |point: &DVec2| Position::from_slice(&point.to_array().map(crate::rounded));
        let closed = |ring: &Ring| ring.iter().chain(ring.first()).map(position).collect();
        let polygon = |shape: &Shape| shape.iter().map(closed).collect();
        match shapes {
            [only] => Self::Polygon { coordinates: polygon(only) },
            _ => Self::MultiPolygon { coordinates: shapes.iter().map(polygon).collect() },
        }
    }

    /// Its polygons' rings, running as they do in the file.
    pub fn shapes(&self) -> Result<Vec<Shape>> {
        let polygons = match self {
            Self::Polygon { coordinates } => std::slice::from_ref(coordinates),
            Self::MultiPolygon { coordinates } => coordinates,
            _ => bail!("it must be a polygon"),
        };
        let ring = |positions: &Vec<Position>| {
            let mut ring: Ring = points(positions)?.into_iter().map(DVec3::truncate).collect();
            if ring.first() == ring.last() {
                ring.pop();
            }
            ensure!(ring.len() >= 3, "a polygon needs three corners; draw it again, or delete it");
            Ok(ring)
        };
        polygons.iter().filter(|rings| !rings.is_empty()).map(|rings| rings.iter().map(ring).collect()).collect()
    }
}

/// Properties that are being read. What is not taken is left, to be carried through.
///
/// Editors store numbers as text and leave unset fields null or empty, so both are accepted.
#[derive(Clone)]
pub struct Fields(pub Properties);

impl Fields {
    /// A copy to take from.
    pub fn of(properties: &Properties) -> Self {
        Self(properties.clone())
    }

    /// Takes a property as text.
    pub fn text(&mut self, key: &str) -> Option<String> {
        match self.0.shift_remove(key)? {
            Value::Null => None,
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    /// The same in lower case.
    pub fn word(&mut self, key: &str) -> Option<String> {
        self.text(key).map(|text| text.to_lowercase())
    }

    /// Takes a number.
    pub fn number(&mut self, key: &str, range: RangeInclusive<f64>) -> Result<Option<f64>> {
        let parse = |text: String| {
            text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
                anyhow!("`{key}` is `{text:.40}`; give a number from {} to {}", range.start(), range.end())
            })
        };
        self.text(key).map(parse).transpose()
    }

    /// Takes a whole number.
    pub fn whole(&mut self, key: &str, range: RangeInclusive<f64>) -> Result<Option<i32>> {
        let number = self.number(key, range)?;
        ensure!(number.is_none_or(|number| number.fract() == 0.0), "`{key}` must be a whole number");
        Ok(number.map(|number| number as i32))
    }

    /// Takes `level`.
    pub fn level(&mut self) -> Result<i32> {
        Ok(self.whole("level", -MAX_LEVEL..=MAX_LEVEL)?.unwrap_or(0))
    }

    /// Takes one of some words.
    pub fn choice<T: Copy>(&mut self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let choose = |word: String| match choices.iter().find(|(name, _)| *name == word) {
            Some(&(_, value)) => Ok(value),
            None => bail!("{}", text::unknown(key, &word, choices.iter().map(|(name, _)| *name))),
        };
        self.word(key).map(choose).transpose()
    }

    /// Takes true or false.
    pub fn switch(&mut self, key: &str) -> Result<Option<bool>> {
        self.choice(key, &[("true", true), ("false", false), ("yes", true), ("no", false), ("1", true), ("0", false)])
    }
}
