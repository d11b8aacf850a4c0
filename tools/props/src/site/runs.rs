//! The lines that props follow: curbs, frontages, centre lines, and the sides of alleys.

use bakehouse_city::plane::{self, Shape};
use bakehouse_city::{Class, Face, FaceIndex, FaceKind, Layout, Line, Road, make_unique};
use glam::DVec2;
use rayon::prelude::*;

use super::buildings::Buildings;
use crate::rules::Surface;

/// What lies so far beyond a sidewalk's edge says which edge it is.
const PROBE_M: f64 = 0.03;
const TOLERANCE_M: f64 = 0.005;
/// A frontage that turns by more, in radians, is two.
const MAX_TURN: f64 = 1.0;

/// Whose a place is, for a rule's filters and counts.
#[derive(Clone, Copy, Default)]
pub struct Owner<'a> {
    /// Of a face, an alley, a park or a building.
    pub id: &'a str,
    pub road: Option<&'a Road>,
    pub level: i32,
}

impl<'a> Owner<'a> {
    pub fn of(layout: &'a Layout, face: &'a Face) -> Self {
        Self { id: &face.id, road: layout.road_of(face), level: face.level }
    }
}

/// The ground that its props stand on is on its left.
pub struct Run<'a> {
    pub id: String,
    pub on: Surface,
    pub owner: Owner<'a>,
    pub line: Line,
    /// Which of its walkway's two sides it is.
    pub side: usize,
    /// Whether it lies between other runs, or closes on itself, and so wants no prop at its ends.
    pub is_link: bool,
}

pub struct Alley<'a> {
    pub owner: Owner<'a>,
    pub line: Line,
    pub half_width_m: f64,
    /// Whether it goes through a building, and so has walls.
    pub is_passage: bool,
}

impl Alley<'_> {
    pub fn shapes(&self) -> Vec<Shape> {
        plane::union(&[self.line.strip(self.line.stations(), |_| [self.half_width_m, -self.half_width_m])])
    }
}

fn edges_of<'a>(layout: &'a Layout, faces: &FaceIndex, face: &'a Face) -> Vec<Run<'a>> {
    let classify =
        |edge: [DVec2; 2]| match faces.kind(edge[0].midpoint(edge[1]) + plane::outward(edge) * PROBE_M, face.level) {
            Some(FaceKind::Sidewalk) => None,
            Some(FaceKind::Road | FaceKind::Junction) => Some(Surface::Curb),
            Some(FaceKind::Block) => Some(Surface::Frontage),
            // A bridge's parapet, or the end of the city.
            None => Some(Surface::Sidewalk),
        };
    let mut runs = Vec::new();
    for ring in face.shapes.iter().flatten() {
        let turns = plane::turns(ring);
        let mut edges: Vec<_> =
            plane::edges(ring).zip(turns).map(|(edge, turn)| (edge, classify(edge), turn.abs() > MAX_TURN)).collect();
        let goes_on =
            |before: &(_, Option<Surface>, bool), after: &(_, Option<Surface>, bool)| before.1 == after.1 && !after.2;
        let start =
            (0..edges.len()).find(|&index| !goes_on(&edges[(index + edges.len() - 1) % edges.len()], &edges[index]));
        edges.rotate_left(start.unwrap_or(0));
        for chain in edges.chunk_by(goes_on) {
            let points: Vec<DVec2> =
                [chain[0].0[0]].into_iter().chain(chain.iter().map(|(edge, ..)| edge[1])).collect();
            let (Some(on), Some(line)) = (chain[0].1, Line::flat(plane::simplified(&points, TOLERANCE_M))) else {
                continue;
            };
            let is_link = face.road.is_none() || start.is_none();
            runs.push(Run {
                id: face.id.clone(),
                on,
                owner: Owner::of(layout, face),
                line,
                side: usize::from(on != Surface::Curb),
                is_link,
            });
        }
    }
    runs.sort_by(|a, b| b.line.length().total_cmp(&a.line.length()));
    for on in [Surface::Curb, Surface::Frontage] {
        make_unique(runs.iter_mut().filter(|run| run.on == on).map(|run| &mut run.id));
    }
    runs
}

fn own_line(road: &Road) -> Option<Line> {
    let [from, to] = road.mouths();
    Line::new(road.line.points_between(from, to)).filter(|_| from < to)
}

pub fn alleys<'a>(layout: &'a Layout, buildings: &'a Buildings) -> Vec<Alley<'a>> {
    let drawn = layout.outer_roads().filter(|road| road.profile.class == Class::Alley).filter_map(|road| {
        let owner = Owner { id: &road.id, road: Some(road), level: road.profile.level };
        Some(Alley { owner, line: own_line(road)?, half_width_m: road.profile.width_m / 2.0, is_passage: false })
    });
    let built = buildings.alleys.iter().filter_map(|(id, alley, is_passage)| {
        let line = Line::flat(alley.line.map(|end| end.0))?;
        Some(Alley {
            owner: Owner { id, ..Owner::default() },
            line,
            half_width_m: alley.width / 2.0,
            is_passage: *is_passage,
        })
    });
    drawn.chain(built).collect()
}

pub fn all<'a>(layout: &'a Layout, faces: &FaceIndex, alleys: &[Alley<'a>]) -> Vec<Run<'a>> {
    let sidewalks = layout.faces.par_iter().filter(|face| face.kind == FaceKind::Sidewalk);
    let mut runs: Vec<Run> = sidewalks.flat_map_iter(|face| edges_of(layout, faces, face)).collect();
    for road in layout.outer_roads() {
        let owner = Owner { id: &road.id, road: Some(road), level: road.profile.level };
        runs.extend(own_line(road).map(|line| Run {
            id: road.id.clone(),
            on: Surface::Road,
            owner,
            line,
            side: 0,
            is_link: false,
        }));
    }
    for alley in alleys {
        for (side, line) in [alley.line.clone(), alley.line.reversed()].into_iter().enumerate() {
            let id = format!("{}/{}", alley.owner.id, ["right", "left"][side]);
            let wall = Line::flat(line.parallel(0.0, line.length(), -alley.half_width_m));
            runs.extend(wall.map(|line| Run {
                id,
                on: Surface::Alley,
                owner: alley.owner,
                line,
                side,
                is_link: false,
            }));
        }
    }
    runs
}
