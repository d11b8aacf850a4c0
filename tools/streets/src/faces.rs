//! Cuts each level into roads, junctions, sidewalks and blocks.
//!
//! Every outline and every mouth is drawn into one triangulation. Each cell of it gets one label, and the faces are
//! traced round the labels, so they tile the boundary and share their vertices whatever the plan was.

use std::collections::BTreeMap;

use bakehouse_city::plane::{self, BoxIndex, Rect, Shape, ShapeIndex, Triangulation};
use bakehouse_city::{Area, Face, FaceKind, Form, Problem, Side, make_unique};
use bakehouse_geometry::UnionFind;
use foldhash::HashMap;
use glam::DVec2;
use rayon::prelude::*;

use crate::districts::Districts;
use crate::junctions::Network;
use crate::outlines::{self, MIN_BLOCK_WIDTH_M, MIN_MEDIAN_M, Outlines, Strips};

/// A road claims a little more than half of any median that was paved over.
const CLAIM_MARGIN_M: f64 = 0.6 * MIN_MEDIAN_M;
const OVERSHOOT_M: f64 = 0.05;
/// A smaller piece of any face joins a neighbour.
const MIN_FACE_M2: f64 = 1.0;
/// A smaller block becomes sidewalk.
const MIN_BLOCK_M2: f64 = 15.0;
/// A sliver may first join another.
const MERGING_PASSES: usize = 3;
/// A road that has less than this share of its ground is flagged.
const MIN_OWN_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
enum Label {
    Road(usize),
    Junction(usize),
    Sidewalk(usize, Side),
    Corners(usize),
    Block,
}

impl Label {
    fn kind(self) -> FaceKind {
        match self {
            Self::Road(_) => FaceKind::Road,
            Self::Junction(_) => FaceKind::Junction,
            Self::Sidewalk(..) | Self::Corners(_) => FaceKind::Sidewalk,
            Self::Block => FaceKind::Block,
        }
    }
}

/// Says what is at a place on one level.
struct Labeller<'a> {
    network: &'a Network,
    level: i32,
    /// The boundary, the unpaved land and the blocks.
    outlines: [ShapeIndex; 3],
    /// The roads of this level, each with the ground that it claims: its own, and a little more.
    claims: Vec<(usize, [Shape; 1])>,
    claimed: ShapeIndex,
    /// The roads with an end on this level.
    near_roads: BoxIndex,
}

impl<'a> Labeller<'a> {
    fn new(network: &'a Network, level: i32, outlines: &Outlines, boundary: &[Shape]) -> Self {
        let own = (0..network.roads.len())
            .filter(|&road| !network.roads[road].inner && network.roads[road].profile.level == level);
        let claim = |road: usize| {
            let [start, end] = outlines::extent(network, road);
            (road, [network.roads[road].strip(start, end, [CLAIM_MARGIN_M; 2])])
        };
        let claims: Vec<(usize, [Shape; 1])> = own.map(claim).collect();
        let bounds = |(road, ends): (&bakehouse_city::Road, &[usize; 2])| {
            let is_near = road.profile.level == level || ends.iter().any(|&node| network.nodes[node].level == level);
            Rect::around(road.line.places().filter(|_| is_near)).grown(road.profile.width_m / 2.0)
        };
        Self {
            network,
            level,
            outlines: [boundary, &outlines.unpaved, &outlines.blocks].map(|shapes| ShapeIndex::new(shapes.chunks(1))),
            claimed: ShapeIndex::new(claims.iter().map(|(_, shapes)| &shapes[..])),
            claims,
            near_roads: BoxIndex::new(network.roads.iter().zip(&network.ends).map(bounds)),
        }
    }

    /// Whether a side of a claim divides paved ground. Most lie on a sidewalk, and would only make more triangles.
    fn crosses_paving(&self, [a, b]: [DVec2; 2]) -> bool {
        const STEP_M: f64 = 10.0;
        let shares = plane::steps(0.0, 1.0, (STEP_M / a.distance(b)).min(0.5));
        shares.map(|share| a.lerp(b, share)).any(|place| !self.outlines[1].contains(place))
    }

    /// The line across each mouth and its sidewalks, and the sides of claims where roads run together.
    fn cuts(&self) -> Vec<[DVec2; 2]> {
        let cuts = self.claims.par_iter().flat_map_iter(|&(index, _)| {
            let road = &self.network.roads[index];
            let beyond = |station: f64, side: Side, beyond_m: f64| {
                road.line.beside(station, side.sign() * (road.half_width_m(station) + beyond_m))
            };
            let reach_m = |side: Side| match road.profile.sidewalks_m[side as usize] {
                0.0 => CLAIM_MARGIN_M + OVERSHOOT_M,
                sidewalk_m => sidewalk_m + MIN_BLOCK_WIDTH_M,
            };
            let [start, end] = outlines::extent(self.network, index);
            let mut cuts =
                Vec::from([start, end].map(|station| Side::BOTH.map(|side| beyond(station, side, reach_m(side)))));
            // The sides run a little past the mouths, to be sure of meeting them.
            let stations = road.curb_stations(start - OVERSHOOT_M, end + OVERSHOOT_M);
            for side in Side::BOTH {
                let edges =
                    stations.array_windows().map(|ends| ends.map(|station| beyond(station, side, CLAIM_MARGIN_M)));
                cuts.extend(edges.filter(|&edge| self.crosses_paving(edge)));
            }
            cuts
        });
        cuts.collect()
    }

    fn beyond_curb_m(&self, road: usize, place: DVec2) -> f64 {
        let road = &self.network.roads[road];
        road.line.nearest(place).1 - road.profile.width_m / 2.0
    }

    fn label(&self, place: DVec2) -> Option<Label> {
        let [boundary, unpaved, blocks] = &self.outlines;
        if !boundary.contains(place) {
            return None;
        }
        let is_paved = !unpaved.contains(place);
        if !is_paved && blocks.contains(place) {
            return (self.level == 0).then_some(Label::Block);
        }
        let claimants = self.claimed.at(place).map(|claim| self.claims[claim].0).filter(|_| is_paved);
        let distance = |&road: &usize| self.beyond_curb_m(road, place);
        if let Some(road) = claimants.min_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.cmp(b))) {
            return Some(Label::Road(road));
        }
        let (road, _) = self.near_roads.nearest(place, |road| distance(&road).max(0.0))?;
        let found = &self.network.roads[road];
        let (station, left_m) = found.line.locate(place);
        let [start, end] = found.mouths();
        let node = &self.network.nodes[self.network.ends[road][usize::from(station > start.midpoint(end))]];
        let has_ground = node.level == self.level && matches!(node.form, Form::Junction | Form::Bend)
            || self.network.junctions[node.junction].radius_m > 0.0;
        let is_alongside =
            !is_paved && !found.inner && (start..=end).contains(&station) && found.profile.level == self.level;
        Some(
            match (
                is_paved,
                is_alongside || !has_ground || is_paved && (start + 1.0..end - 1.0).contains(&station) && !found.inner,
            ) {
                (true, true) => Label::Road(road),
                (true, false) => Label::Junction(node.junction),
                (false, true) => Label::Sidewalk(road, Side::of(left_m)),
                (false, false) => Label::Corners(node.junction),
            },
        )
    }
}

/// The cells of one level, and their labels.
struct Cells {
    mesh: Triangulation,
    labels: Vec<Option<Label>>,
    areas_m2: Vec<f64>,
    /// Two cells, and the length of a side between them.
    borders: Vec<([u32; 2], f64)>,
}

impl Cells {
    fn new(labeller: &Labeller, outlines: &Outlines, boundary: &[Shape]) -> Self {
        let edges = [boundary, &outlines.unpaved, &outlines.blocks]
            .into_iter()
            .flat_map(plane::shape_edges)
            .chain(labeller.cuts());
        let routes = plane::snap_round(&edges.map(|ends| ends.map(plane::to_grid)).collect::<Vec<_>>());
        let pieces = routes.iter().flat_map(|route| route.array_windows().map(|ends| ends.map(plane::from_grid)));
        let mesh = Triangulation::new(&plane::constrained(&pieces.collect::<Vec<_>>()));
        let labels = mesh.insides.par_iter().map(|&inside| labeller.label(inside)).collect();

        let mut areas_m2 = vec![0.0; mesh.insides.len()];
        let mut borders = Vec::new();
        for (triangle, &cell) in mesh.cells.iter().enumerate() {
            areas_m2[cell as usize] += plane::signed_area(&mesh.corners(triangle));
            for ([from, to], beyond) in mesh.sides(triangle) {
                let other = beyond.map(|beyond| mesh.cells[beyond]).filter(|&other| other > cell);
                borders.extend(
                    other.map(|other| ([cell, other], mesh.points[from as usize].distance(mesh.points[to as usize]))),
                );
            }
        }
        Self { mesh, labels, areas_m2, borders }
    }

    /// For each cell, one cell that stands for all those of its label that it is joined to.
    fn pieces(&self) -> Vec<u32> {
        let mut joined = UnionFind::new(self.labels.len());
        let alike = self.borders.iter().filter(|([a, b], _)| self.labels[*a as usize] == self.labels[*b as usize]);
        alike.for_each(|&([a, b], _)| joined.join(a, b));
        joined.into_roots()
    }

    /// Gives each small piece the label of the larger neighbour that it borders most, and stays paved or not if it can.
    fn merge_slivers(&mut self) {
        let pieces = self.pieces();
        let mut areas_m2 = vec![0.0; pieces.len()];
        pieces.iter().zip(&self.areas_m2).for_each(|(&piece, area_m2)| areas_m2[piece as usize] += area_m2);
        let mut lengths_m = BTreeMap::<(u32, Label), f64>::new();
        for &([a, b], length_m) in &self.borders {
            for [own, other] in [[a, b], [b, a]].map(|cells| cells.map(|cell| pieces[cell as usize] as usize)) {
                let Some((label, beyond)) = self.labels[own].zip(self.labels[other]).filter(|_| own != other) else {
                    continue;
                };
                let is_island =
                    label == Label::Block && beyond.kind() == FaceKind::Sidewalk && areas_m2[own] < MIN_BLOCK_M2;
                if is_island || areas_m2[own] < MIN_FACE_M2 && areas_m2[other] > areas_m2[own] {
                    *lengths_m.entry((own as u32, beyond)).or_default() += length_m;
                }
            }
        }
        let mut best = HashMap::<u32, ((bool, f64), Label)>::default();
        for ((piece, label), length_m) in lengths_m {
            let is_alike =
                self.labels[piece as usize].is_some_and(|own| own.kind().is_paved() == label.kind().is_paved());
            let entry = best.entry(piece).or_insert(((is_alike, length_m), label));
            if (is_alike, length_m) > entry.0 {
                *entry = ((is_alike, length_m), label);
            }
        }
        for (label, piece) in self.labels.iter_mut().zip(pieces) {
            *label = best.get(&piece).map(|&(_, label)| label).or(*label);
        }
    }

    /// Each piece, with its label and the labels beside it.
    fn trace(&self) -> Vec<Piece> {
        let pieces = self.pieces();
        let mut sides = BTreeMap::<u32, (Vec<[u32; 2]>, Vec<Label>)>::new();
        for (triangle, &cell) in
            self.mesh.cells.iter().enumerate().filter(|(_, cell)| self.labels[**cell as usize].is_some())
        {
            for (ends, beyond) in self.mesh.sides(triangle) {
                let label = beyond.and_then(|beyond| self.labels[self.mesh.cells[beyond] as usize]);
                if label != self.labels[cell as usize] {
                    let entry = sides.entry(pieces[cell as usize]).or_default();
                    entry.0.push(ends);
                    entry.1.extend(label);
                }
            }
        }
        let mut largest: Vec<usize> = (0..pieces.len()).collect();
        for (cell, &piece) in pieces.iter().enumerate() {
            if self.areas_m2[cell] > self.areas_m2[largest[piece as usize]] {
                largest[piece as usize] = cell;
            }
        }
        let trace = |(piece, (sides, beside)): (u32, (Vec<[u32; 2]>, Vec<Label>))| {
            let shape = plane::trace_rings(&sides, |vertex| self.mesh.points[vertex as usize]);
            Some(Piece {
                label: self.labels[piece as usize]?,
                shape,
                beside,
                inside: self.mesh.insides[largest[piece as usize]],
            })
        };
        let mut traced: Vec<Piece> = sides.into_par_iter().filter_map(trace).collect();
        let first = |piece: &Piece| plane::to_grid(piece.shape[0][0]).to_array();
        traced.sort_by_key(|piece| (piece.label, first(piece)));
        traced
    }
}

struct Piece {
    label: Label,
    shape: Shape,
    beside: Vec<Label>,
    inside: DVec2,
}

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
            face.district = districts.at(*inside);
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
        let faces = pieces.chunk_by(|a, b| a.label == b.label && a.label != Label::Block);
        faces.map(|pieces| face_of(pieces, level, network, &districts)).collect::<Vec<Face>>()
    };
    let mut faces: Vec<Face> = levels.par_iter().flat_map_iter(cut_level).collect();
    make_unique(faces.iter_mut().map(|face| &mut face.id));
    faces.sort_by(|a, b| (a.level, a.kind, &a.id).cmp(&(b.level, b.kind, &b.id)));
    flag_overlaps(network, &faces, problems);
    faces
}

fn flag_overlaps(network: &Network, faces: &[Face], problems: &mut Vec<Problem>) {
    /// A shorter road may lose much of its ground to the corners at its ends.
    const MIN_LENGTH_M: f64 = 15.0;
    let roads = faces.iter().filter(|face| face.kind == FaceKind::Road);
    let areas_m2: HashMap<&str, f64> = roads.map(|face| (face.id.as_str(), plane::area(&face.shapes))).collect();
    for road in network.roads.iter().filter(|road| !road.inner) {
        let [start, end] = road.mouths();
        let share = areas_m2.get(road.id.as_str()).unwrap_or(&0.0) / plane::area(&[road.strip(start, end, [0.0; 2])]);
        if end - start > MIN_LENGTH_M && share < MIN_OWN_SHARE {
            let message = format!(
                "{:.0}% of it lies on another street or beyond the boundary; move it, or narrow it",
                100.0 * (1.0 - share)
            );
            problems.push(Problem::new(&road.id, road.line.beside(start.midpoint(end), 0.0), message));
        }
    }
}
