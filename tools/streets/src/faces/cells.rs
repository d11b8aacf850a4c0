//! The cells between all outlines, merged and traced by their labels.

use std::collections::BTreeMap;

use bakehouse_city::FaceKind;
use bakehouse_city::plane::{self, Shape};
use bakehouse_geometry::UnionFind;
use foldhash::HashMap;
use glam::DVec2;
use rayon::prelude::*;

use super::arrangement::Arrangement;
use super::labels::{Label, Labeller};
use crate::outlines::Outlines;

/// A smaller piece of any face joins a neighbour.
const MIN_FACE_M2: f64 = 1.0;
/// A smaller block becomes sidewalk.
const MIN_BLOCK_M2: f64 = 15.0;
/// Cells differ much in size, so each thread takes only a few at a time.
const CELLS_PER_TASK: usize = 64;

/// The cells of one level, and their labels.
pub struct Cells {
    arrangement: Arrangement,
    /// A point well inside each.
    insides: Vec<DVec2>,
    labels: Vec<Option<Label>>,
    areas_m2: Vec<f64>,
    /// Two cells, and the length of a side between them.
    borders: Vec<([u32; 2], f64)>,
}

impl Cells {
    pub fn new(labeller: &Labeller, outlines: &Outlines, boundary: &[Shape]) -> Self {
        let edges = [boundary, &outlines.unpaved, &outlines.blocks]
            .into_iter()
            .flat_map(plane::shape_edges)
            .chain(labeller.cuts());
        let routes = plane::snap_round(&edges.map(|ends| ends.map(plane::to_grid)).collect::<Vec<_>>());
        let pieces = routes.into_par_iter().flat_map_iter(|route| Vec::from_iter(route.array_windows().copied()));
        let arrangement = Arrangement::new(&pieces.collect::<Vec<_>>());
        let describe = |cell: usize| {
            let inside = arrangement.inside(cell);
            (inside, (labeller.label(inside), arrangement.area_m2(cell)))
        };
        let (insides, (labels, areas_m2)) =
            (0..arrangement.cells.len()).into_par_iter().with_max_len(CELLS_PER_TASK).map(describe).unzip();
        let border = |(edge, cells): (usize, &[Option<u32>; 2])| {
            let [from, to] = arrangement.segment(2 * edge as u32);
            (cells[0] != cells[1]).then_some(([cells[0]?, cells[1]?], from.distance(to)))
        };
        let borders = arrangement.cell_of.as_chunks().0.par_iter().enumerate().filter_map(border).collect();
        Self { arrangement, insides, labels, areas_m2, borders }
    }

    /// For each cell, one cell that stands for all those of its label that it is joined to.
    fn pieces(&self) -> Vec<u32> {
        let mut joined = UnionFind::new(self.labels.len());
        let alike = self.borders.iter().filter(|([a, b], _)| self.labels[*a as usize] == self.labels[*b as usize]);
        alike.for_each(|&([a, b], _)| joined.join(a, b));
        joined.into_roots()
    }

    /// Gives each small piece the label of the larger neighbour that it borders most, and stays paved or not if it can.
    pub fn merge_slivers(&mut self) {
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
    pub fn trace(&self) -> Vec<Piece> {
        let pieces = self.pieces();
        let mut members: Vec<usize> = (0..pieces.len()).filter(|&cell| self.labels[cell].is_some()).collect();
        members.sort_by_key(|&cell| pieces[cell]);
        let trace = |cells: &[usize]| {
            let label = self.labels[cells[0]]?;
            let halves = cells.iter().flat_map(|&cell| self.arrangement.cells[cell].iter().flatten().copied());
            let beyond = |half: u32| self.labels[self.arrangement.cell_of[half as usize ^ 1]? as usize];
            let outer: Vec<u32> = halves.filter(|&half| beyond(half) != Some(label)).collect();
            let sides: Vec<[u32; 2]> = outer.iter().map(|&half| self.arrangement.ends(half)).collect();
            let largest = *cells.iter().max_by(|&&a, &&b| self.areas_m2[a].total_cmp(&self.areas_m2[b]))?;
            Some(Piece {
                label,
                shape: plane::trace_rings(&sides, |vertex| self.arrangement.points[vertex as usize]),
                beside: outer.into_iter().filter_map(beyond).collect(),
                inside: self.insides[largest],
            })
        };
        let mut traced: Vec<Piece> = members.par_chunk_by(|&a, &b| pieces[a] == pieces[b]).filter_map(trace).collect();
        let first = |piece: &Piece| plane::to_grid(piece.shape[0][0]).to_array();
        traced.par_sort_by_cached_key(|piece| (piece.label, first(piece)));
        traced
    }
}

pub struct Piece {
    pub label: Label,
    pub shape: Shape,
    pub beside: Vec<Label>,
    pub inside: DVec2,
}
