//! What `--report` says of a layout.

use bakehouse_city::{FaceKind, Form, Layout, Problem, plane, rounded};
use bakehouse_files::text;
use serde::Serialize;

#[derive(Serialize)]
pub struct Report<'a> {
    street_km: f64,
    roads: usize,
    junctions: usize,
    dead_ends: usize,
    blocks: usize,
    crossings: usize,
    turns: usize,
    bridges: usize,
    tunnels: usize,
    road_m2: f64,
    junction_m2: f64,
    sidewalk_m2: f64,
    block_m2: f64,
    /// The boundary's area less that of the four at level 0.
    untiled_m2: f64,
    steepest_grade_percent: f64,
    origin: Option<[f64; 2]>,
    credit: Option<&'a str>,
    problems: &'a [Problem],
}

impl<'a> Report<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let faces = |kind| layout.faces.iter().filter(move |face| face.kind == kind && face.level == 0);
        let areas_m2 = [FaceKind::Road, FaceKind::Junction, FaceKind::Sidewalk, FaceKind::Block]
            .map(|kind| faces(kind).map(|face| plane::area(&face.shapes)).sum::<f64>());
        let [road_m2, junction_m2, sidewalk_m2, block_m2] = areas_m2.map(rounded);
        let count = |form| layout.junctions.iter().filter(|junction| junction.form == form).count();
        let grades = layout.roads.iter().map(|road| crate::heights::steepest(&road.line).0);
        Self {
            street_km: street_km(layout),
            roads: layout.outer_roads().count(),
            junctions: count(Form::Junction),
            dead_ends: count(Form::DeadEnd),
            blocks: faces(FaceKind::Block).count(),
            crossings: layout.crossings.len(),
            turns: layout.junctions.iter().map(|junction| junction.turns.len()).sum(),
            bridges: layout.outer_roads().filter(|road| road.profile.level > 0).count(),
            tunnels: layout.outer_roads().filter(|road| road.profile.level < 0).count(),
            road_m2,
            junction_m2,
            sidewalk_m2,
            block_m2,
            untiled_m2: rounded(plane::area(&layout.boundary) - areas_m2.iter().sum::<f64>()),
            steepest_grade_percent: rounded(100.0 * grades.fold(0.0, f64::max)),
            origin: layout.origin,
            credit: layout.credit.as_deref(),
            problems: &layout.problems,
        }
    }
}

pub fn summary(layout: &Layout) -> String {
    let junctions = layout.junctions.iter().filter(|junction| junction.form == Form::Junction).count();
    let blocks = layout.faces.iter().filter(|face| face.kind == FaceKind::Block).count();
    format!(
        "{:.1} km of streets, {}, {}, {}",
        street_km(layout),
        text::counted(junctions, "junction", "junctions"),
        text::counted(blocks, "block", "blocks"),
        text::counted(layout.problems.len(), "problem", "problems")
    )
}

fn street_km(layout: &Layout) -> f64 {
    rounded(layout.roads.iter().map(|road| road.line.length()).sum::<f64>() / 1000.0)
}
