//! The pieces of ground that tile a city.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::geojson::Properties;
use crate::plane::{Shape, ShapeIndex};

/// What a piece of ground is.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FaceKind {
    /// Between two junctions, from curb to curb.
    Road,
    /// Where roads meet.
    Junction,
    /// Along one side of a road, or round the corners of a junction.
    Sidewalk,
    /// The land between streets.
    Block,
}

impl FaceKind {
    /// Whether cars drive on it.
    pub fn is_paved(self) -> bool {
        matches!(self, Self::Road | Self::Junction)
    }
}

/// A piece of ground.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Face {
    /// What it is.
    pub kind: FaceKind,
    /// A road's or junction's own; others are made from that of a road or junction beside them.
    pub id: String,
    /// Above zero on a bridge, and below in a tunnel.
    pub level: i32,
    /// The road that it is, or runs along.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub road: Option<String>,
    /// Or else the junction. A block has neither.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub junction: Option<String>,
    /// The name of its district.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub district: Option<String>,
    /// Its street's other properties.
    #[serde(flatten)]
    pub properties: Properties,
    /// Its ground.
    #[serde(skip)]
    pub shapes: Vec<Shape>,
}

/// Finds the ground at a place.
pub struct FaceIndex<'a> {
    faces: &'a [Face],
    /// Each shape alone, since a face's may lie far apart.
    shapes: ShapeIndex,
    owners: Vec<usize>,
}

impl<'a> FaceIndex<'a> {
    /// Of every level.
    pub fn new(faces: &'a [Face]) -> Self {
        let owners = faces.iter().enumerate().flat_map(|(index, face)| face.shapes.iter().map(move |_| index));
        let shapes = ShapeIndex::new(faces.iter().flat_map(|face| face.shapes.chunks(1)));
        Self { faces, shapes, owners: owners.collect() }
    }

    /// The number of the face at a place on one level.
    pub fn find(&self, place: DVec2, level: i32) -> Option<usize> {
        self.shapes.at(place).map(|shape| self.owners[shape]).find(|&face| self.faces[face].level == level)
    }

    /// Its kind.
    pub fn kind(&self, place: DVec2, level: i32) -> Option<FaceKind> {
        self.find(place, level).map(|face| self.faces[face].kind)
    }
}
