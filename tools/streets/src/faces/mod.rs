//! Cuts each level into roads, junctions, sidewalks and blocks.
//!
//! Every outline and every mouth is drawn into one arrangement. Each cell of it gets one label, and the faces are
//! traced round the labels, so they tile the boundary and share their vertices whatever the plan was.

mod arrangement;
mod cells;
mod labels;

use std::collections::BTreeMap;

use bakehouse_city::plane::{self, Rect, Shape};
use bakehouse_city::{Area, Districts, Face, FaceKind, Problem, Road, make_unique};
use foldhash::HashMap;
use rayon::prelude::*;

use self::cells::{Cells, Piece};
use self::labels::{Label, Labeller};
use crate::junctions::Network;
use crate::outlines::{Outlines, Strips};

/// A sliver may first join another.
const MERGING_PASSES: usize = 3;
/// A road that has less than this share of its ground is flagged.
const MIN_OWN_SHARE: f64 = 0.75;

fn id_of(label: Label, network: &Network) -> String {
    match label {
        Label::Road(road) => network.roads[road].id.clone(),
        Label::Junction(junction) => network.junctions[junction].id.clone(),
        Label::Sidewalk(road, side) => format!("{}/{}", network.roads[road].id, side.name()),
        Label::Corners(junction) => format!("{}/corners", network.junctions[junction].id),
        Label::Block => "block".to_owned(),
    }
}

fn face_of(pieces: &[Piece], level: i32, network: &Network, districts: &Districts) -> Face {
    let Piece { label, beside, inside, .. } = &pieces[0];
    let mut face = Face {
        kind: label.kind(),
        id: id_of(*label, network),
        level,
        road: None,
        junction: None,
        district: None,
        properties: Default::default(),
        shapes: pieces.iter().map(|piece| piece.shape.clone()).collect(),
    };
    match *label {
        Label::Road(road) | Label::Sidewalk(road, _) => {
            let road = &network.roads[road];
            face.road = Some(road.id.clone());
            face.district.clone_from(&road.district);
            face.properties.clone_from(&road.properties);
        }
        Label::Junction(junction) | Label::Corners(junction) => {
            face.junction = Some(network.junctions[junction].id.clone());
            face.district.clone_from(&network.junctions[junction].district);
        }
        Label::Block => {
            let mut beside = beside.clone();
            beside.sort_unstable();
            beside.dedup();
            // A sidewalk along a road has only one block behind it.
            let names = beside.into_iter().map(|label| (!matches!(label, Label::Sidewalk(..)), id_of(label, network)));
            face.id = names.min().map_or(face.id, |(_, id)| format!("{id}/block"));
            face.district = districts.at(*inside).map(|area| area.name().to_owned());
        }
    }
    face
}

pub fn cut(
    network: &Network,
    levels: &BTreeMap<i32, Strips>,
    boundary: &[Shape],
    areas: &[Area],
    problems: &mut Vec<Problem>,
) -> Vec<Face> {
    let districts = Districts::new(areas);
    let cut_level = |(&level, strips): (&i32, &Strips)| {
        let outlines = &Outlines::new(strips, Rect::of_shapes(boundary));
        let mut cells = Cells::new(&Labeller::new(network, level, outlines, boundary), outlines, boundary);
        (0..MERGING_PASSES).for_each(|_| cells.merge_slivers());
        let pieces = cells.trace();
        let faces = pieces.par_chunk_by(|a, b| a.label == b.label && a.label != Label::Block);
        faces.map(|pieces| face_of(pieces, level, network, &districts)).collect::<Vec<Face>>()
    };
    let mut faces: Vec<Face> = levels.par_iter().flat_map_iter(cut_level).collect();
    make_unique(faces.iter_mut().map(|face| &mut face.id));
    faces.par_sort_by(|a, b| (a.level, a.kind, &a.id).cmp(&(b.level, b.kind, &b.id)));
    flag_overlaps(network, &faces, problems);
    faces
}

fn flag_overlaps(network: &Network, faces: &[Face], problems: &mut Vec<Problem>) {
    /// A shorter road may lose much of its ground to the corners at its ends.
    const MIN_LENGTH_M: f64 = 15.0;
    let roads = faces.iter().filter(|face| face.kind == FaceKind::Road);
    let areas_m2: HashMap<&str, f64> = roads.map(|face| (face.id.as_str(), plane::area(&face.shapes))).collect();
    let flag = |road: &Road| {
        let [start, end] = road.mouths();
        let share = areas_m2.get(road.id.as_str()).unwrap_or(&0.0) / plane::area(&[road.strip(start, end, [0.0; 2])]);
        (end - start > MIN_LENGTH_M && share < MIN_OWN_SHARE).then(|| {
            let message = format!(
                "{:.0}% of it lies on another street or beyond the boundary; move it, or narrow it",
                100.0 * (1.0 - share)
            );
            Problem::new(&road.id, road.line.beside(start.midpoint(end), 0.0), message)
        })
    };
    problems.par_extend(network.roads.par_iter().filter(|road| !road.inner).filter_map(flag));
}
