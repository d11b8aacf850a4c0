//! Makes lanes, turns, signals, parking places, walkways and spawn volumes from a city's layout.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod curve;
mod junctions;
mod lanes;
mod opendrive;
mod parking;
mod preview;
mod report;
mod settings;
mod signals;
mod spawns;
mod turns;
mod walkways;

use anyhow::Result;
use bakehouse_city::plane::ShapeIndex;
use bakehouse_city::{Area, FaceIndex, FaceKind, Heights, Layout, Problem, in_world, rounded};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::text;
use glam::{DVec2, DVec3};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::junctions::JunctionTraffic;
use crate::lanes::Lane;
use crate::report::Report;
pub use crate::settings::Settings;

/// Rises whenever the same layout would give other traffic.
pub const OUTPUT_VERSION: u32 = 1;
const FILE_VERSION: u32 = 1;

/// A layout, ready for questions about places.
struct City<'a> {
    layout: &'a Layout,
    heights: Heights<'a>,
    faces: FaceIndex<'a>,
    /// The plan's holes, and the level of each.
    holes: ShapeIndex,
    hole_levels: Vec<i32>,
}

impl City<'_> {
    fn is_paved(&self, place: DVec2, levels: &[i32]) -> bool {
        levels.iter().any(|&level| self.faces.kind(place, level).is_some_and(FaceKind::is_paved))
    }

    fn is_hole(&self, place: DVec2, levels: &[i32]) -> bool {
        self.holes.at(place).any(|hole| levels.contains(&self.hole_levels[hole]))
    }

    /// On the first of some levels that has road at a place.
    fn on_turn(&self, place: DVec2, levels: &[i32]) -> DVec3 {
        let found = levels.iter().find(|&&level| levels.len() == 1 || self.is_paved(place, &[level]));
        self.on_road(place, *found.unwrap_or(&levels[0]))
    }

    fn on_road(&self, place: DVec2, level: i32) -> DVec3 {
        place.extend(self.heights.paved(place, level))
    }
}

/// East, north and height, as a file has it.
fn world_point(point: DVec3) -> [f64; 3] {
    in_world(point.truncate(), point.z).to_array().map(rounded)
}

fn world_points<S: Serializer>(points: &[DVec3], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(points.iter().copied().map(world_point))
}

/// A finished bake.
pub struct BakedTraffic<'a> {
    city: City<'a>,
    /// Those along roads, then the turns.
    lanes: Vec<Lane>,
    /// One for each of the layout's junctions.
    junctions: Vec<JunctionTraffic>,
    parking: Vec<parking::Place>,
    walkways: Vec<walkways::Walkway>,
    spawns: Vec<spawns::Volume>,
    problems: Vec<Problem>,
}

/// Makes all that moves on a layout follow it.
pub fn bake<'a>(layout: &'a Layout, settings: &Settings, stages: &Stages) -> Result<BakedTraffic<'a>> {
    let (heights, faces) =
        stages.run("prepare", || rayon::join(|| Heights::new(layout), || FaceIndex::new(&layout.faces)));
    let holes = || layout.areas.iter().filter(|area| area.is_hole());
    let hole_levels = holes().map(Area::level).collect::<Result<_>>()?;
    let city =
        City { layout, heights, faces, holes: ShapeIndex::new(holes().map(|area| &area.shapes[..])), hole_levels };
    let crossings = layout.crossings_by_road();
    let junction = |index: usize| Ok(JunctionTraffic::new(&city, &layout.junctions[index], &crossings, settings));
    let for_cars = || {
        let junctions = stages.each("junctions", layout.junctions.len(), junction)?;
        let lanes = stages.run("lanes", || lanes::all(&city, &junctions));
        let parking = stages.run("parking", || parking::places(&city));
        let problems = stages.run("check", || lanes.par_iter().filter_map(|lane| lane.problem(&city)).collect());
        anyhow::Ok((junctions, lanes, parking, problems))
    };
    let for_people =
        || (stages.run("walkways", || walkways::lay(&city)), stages.run("spawns", || spawns::volumes(&city)));
    // Each has parts that only one thread can do.
    let ((walkways, spawns), cars) = rayon::join(for_people, for_cars);
    let (junctions, lanes, parking, problems) = cars?;
    let spawns = spawns?;
    Ok(BakedTraffic { city, lanes, junctions, parking, walkways, spawns, problems })
}

impl BakedTraffic<'_> {
    /// The pieces of the traffic file, which has a line for each entry.
    pub fn to_json(&self) -> Result<Vec<String>> {
        fn list<T: Serialize + Sync>(name: &str, entries: &[T]) -> Result<Vec<String>> {
            let lines = entries.par_iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
            Ok([format!(",\n\"{name}\":")].into_iter().chain(text::json_lines(lines)).collect())
        }
        let layout = self.city.layout;
        let head =
            serde_json::json!({"traffic_version": FILE_VERSION, "drive_on": layout.drive_on, "credit": layout.credit})
                .to_string();
        let lists = [
            list("lanes", &self.lanes)?,
            list(
                "junctions",
                &self.junctions.iter().filter(|junction| !junction.turns.is_empty()).collect::<Vec<_>>(),
            )?,
            list("parking", &self.parking)?,
            list("walkways", &self.walkways)?,
            list("spawns", &self.spawns)?,
            list("problems", &self.problems)?,
        ];
        Ok([head[..head.len() - 1].to_owned()]
            .into_iter()
            .chain(lists.into_iter().flatten())
            .chain(["}\n".to_owned()])
            .collect())
    }

    /// The same lanes as the pieces of an OpenDRIVE 1.7 file.
    pub fn to_opendrive(&self) -> Result<Vec<Vec<u8>>> {
        opendrive::write(self)
    }
}

impl Baked for BakedTraffic<'_> {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        Problem::warnings(&self.problems)
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let signals = self.junctions.iter().filter(|junction| !junction.phases.is_empty()).count();
        [
            (self.lanes.len(), "lane", "lanes"),
            (signals, "signal", "signals"),
            (self.parking.len(), "parking place", "parking places"),
            (self.walkways.len(), "walkway", "walkways"),
        ]
        .map(|(count, one, many)| text::counted(count, one, many))
        .join(", ")
    }
}
