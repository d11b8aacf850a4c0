//! What `bake-streets` makes, and the other city commands read.

use foldhash::HashMap;
use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::geojson::Properties;
use crate::plane::{self, Rect, Shape};
use crate::{Area, Face, FaceKind, HeightGrid, Junction, Line, Problem, Road, Side};

/// A city's streets and the ground between them.
#[derive(Default)]
pub struct Layout {
    /// Where the city ends.
    pub boundary: Vec<Shape>,
    /// The longitude and latitude of the map's origin, if the plan was in degrees.
    pub origin: Option<[f64; 2]>,
    /// Whether that is only the plan's middle, so that every place moves when the plan grows.
    pub origin_follows_plan: bool,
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
    /// Edits go by their places, and would come to lie on other things without a word.
    pub fn expect_fixed_origin(&self) -> anyhow::Result<()> {
        match self.origin.filter(|_| self.origin_follows_plan) {
            Some([longitude, latitude]) => anyhow::bail!(
                "edits need a fixed origin, and this layout's moves whenever its plan grows; give bake-streets \
                 --origin {longitude},{latitude}, or its rule `origin = [{longitude}, {latitude}]`"
            ),
            None => Ok(()),
        }
    }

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

    /// The number of the road that a face is or runs along. That of a junction is its dominant one.
    pub fn find_road_of(&self, face: &Face) -> Option<usize> {
        let main = || self.junction(face.junction.as_ref()?).main.first();
        self.find_road(face.road.as_ref().or_else(main)?)
    }

    /// That road itself.
    pub fn road_of(&self, face: &Face) -> Option<&Road> {
        self.find_road_of(face).map(|number| &self.roads[number])
    }

    /// The plan's id of the street that a face is or runs along, or else that of its junction.
    pub fn street_of<'a>(&'a self, face: &'a Face) -> &'a str {
        let street = face.road.as_ref().and_then(|road| self.road(road).streets.first());
        street.or(face.junction.as_ref()).unwrap_or(&face.id)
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
