//! What `bake-streets` makes, and the other city commands read.

use foldhash::HashMap;
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::geojson::Properties;
use crate::plane::{self, Rect, Shape, ShapeIndex};
use crate::{Area, HeightGrid, Line, Road, Side};

/// A city's streets and the ground between them.
#[derive(Default)]
pub struct Layout {
    /// Where the city ends.
    pub boundary: Vec<Shape>,
    /// The longitude and latitude of the map's origin, if the plan was in degrees.
    pub origin: Option<[f64; 2]>,
    /// Whose data it was made from. Everything that is baked from it repeats this.
    pub credit: Option<String>,
    /// The side that traffic keeps to.
    pub drive_on: Side,
    /// At level 0, these tile the boundary.
    pub faces: Vec<Face>,
    /// In the order of their ids.
    pub roads: Vec<Road>,
    /// In the order of their ids.
    pub junctions: Vec<Junction>,
    /// Where walkers go over roads.
    pub crossings: Vec<Crossing>,
    /// The plan's polygons.
    pub areas: Vec<Area>,
    /// The plan's footpaths.
    pub paths: Vec<Footpath>,
    /// What a designer should look at.
    pub problems: Vec<Problem>,
    /// The land before streets are cut into it. Without it, the land is flat.
    pub land: Option<HeightGrid>,
}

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

/// Where walkers go over a road.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Crossing {
    /// The plan's, or made from its road's.
    pub id: String,
    /// The id of that road.
    pub road: String,
    /// That of the ground under it.
    pub level: i32,
    /// Of its middle, along the road.
    pub station: f64,
    /// Its size along the road.
    #[serde(rename = "width")]
    pub width_m: f64,
    /// Whether it has stripes.
    pub marked: bool,
    /// The junction whose signals it obeys, if it lies before the stop line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub junction: Option<String>,
    /// The plan's other properties.
    #[serde(flatten)]
    pub properties: Properties,
}

impl Crossing {
    /// The stations of its two sides.
    pub fn stations(&self) -> [f64; 2] {
        [self.station - self.width_m / 2.0, self.station + self.width_m / 2.0]
    }

    /// Its outline, from curb to curb.
    pub fn shapes(&self, road: &Road) -> Vec<Shape> {
        let [from, to] = self.stations();
        plane::union(&[road.strip(from, to, [0.0; 2])])
    }
}

/// A way for walkers over the blocks.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Footpath {
    /// The plan's.
    pub id: String,
    /// From side to side.
    #[serde(rename = "width")]
    pub width_m: f64,
    /// The plan's other properties.
    #[serde(flatten)]
    pub properties: Properties,
    /// Its middle.
    #[serde(skip)]
    pub line: Line,
}

/// Something that was baked as well as it could be, and that a designer should look at.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// The id of what it concerns.
    pub id: String,
    /// East and north.
    pub at: [f64; 2],
    /// The cause, and the way out.
    pub message: String,
}

impl Problem {
    /// So many are printed. The report and the preview have all.
    const MAX_WARNINGS: usize = 20;

    /// A problem at a place.
    pub fn new(id: &str, at: DVec2, message: impl Into<String>) -> Self {
        Self { id: id.to_owned(), at: at.to_array().map(crate::rounded), message: message.into() }
    }

    /// A line for each of the first, numbered as the preview marks them.
    pub fn warnings(problems: &[Self]) -> Vec<String> {
        let describe = |(number, Self { id, at: [east, north], message }): (usize, &Self)| {
            format!("problem {number}: `{id}` at {east:.1}, {north:.1}: {message}")
        };
        let more = problems.len().checked_sub(Self::MAX_WARNINGS).filter(|&more| more > 0);
        let more = more.map(|more| format!("and {more} more; --report lists them, and --preview marks them"));
        (1..).zip(problems).take(Self::MAX_WARNINGS).map(describe).chain(more).collect()
    }
}

/// The line across a street where its ground passes from one level to another.
#[derive(Clone, Copy, Debug)]
pub struct Seam {
    /// On the centre line.
    pub centre: DVec2,
    /// From the first level toward the second.
    pub onward: DVec2,
    /// To the back of the sidewalks.
    pub reach_m: f64,
    /// That of the junction, and that of the road.
    pub levels: [i32; 2],
    /// Of the gutters.
    pub height_m: f64,
}

impl Layout {
    /// The rectangle round its boundary.
    pub fn bounds(&self) -> Rect {
        Rect::of_shapes(&self.boundary)
    }

    /// Where a road is in [`Self::roads`].
    pub fn find_road(&self, id: &str) -> Option<usize> {
        self.roads.binary_search_by(|road| road.id.as_str().cmp(id)).ok()
    }

    /// Where a junction is in [`Self::junctions`].
    pub fn find_junction(&self, id: &str) -> Option<usize> {
        self.junctions.binary_search_by(|junction| junction.id.as_str().cmp(id)).ok()
    }

    /// The road that a part of this layout names.
    pub fn road(&self, id: &str) -> &Road {
        &self.roads[self.find_road(id).expect("a layout's ids are checked as it is read")]
    }

    /// The junction that a part of this layout names.
    pub fn junction(&self, id: &str) -> &Junction {
        &self.junctions[self.find_junction(id).expect("a layout's ids are checked as it is read")]
    }

    /// The roads that have ground and lanes of their own.
    pub fn outer_roads(&self) -> impl Iterator<Item = &Road> {
        self.roads.iter().filter(|road| !road.inner)
    }

    /// The level of the ground at a station of a road, which near its ends is that of the junction.
    pub fn level_at(&self, road: &Road, station: f64) -> i32 {
        let [start, end] = road.mouths();
        match station {
            _ if station < start => self.junction(&road.ends[0].junction).level,
            _ if station > end => self.junction(&road.ends[1].junction).level,
            _ => road.profile.level,
        }
    }

    /// Every level that has ground, from the lowest.
    pub fn levels(&self) -> Vec<i32> {
        let levels: std::collections::BTreeSet<i32> = self.faces.iter().map(|face| face.level).collect();
        levels.into_iter().collect()
    }

    /// The ground of some kinds on one level, joined.
    pub fn joined(&self, level: i32, is_wanted: impl Fn(FaceKind) -> bool) -> Vec<Shape> {
        let faces = self.faces.iter().filter(|face| face.level == level && is_wanted(face.kind));
        plane::union(&faces.flat_map(|face| face.shapes.iter().cloned()).collect::<Vec<_>>())
    }

    /// Where bridges and tunnels begin.
    pub fn seams(&self) -> Vec<Seam> {
        let ends = self.outer_roads().flat_map(|road| [(road, 0), (road, 1)]);
        let seams = ends.map(|(road, end)| road.seam(end, self.junction(&road.ends[end].junction).level));
        seams.filter(|seam| seam.levels[0] != seam.levels[1]).collect()
    }

    /// The crossings of each road that has any, by its id.
    pub fn crossings_by_road(&self) -> HashMap<&str, Vec<&Crossing>> {
        let mut by_road = HashMap::<_, Vec<_>>::default();
        self.crossings.iter().for_each(|crossing| by_road.entry(crossing.road.as_str()).or_default().push(crossing));
        by_road
    }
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
