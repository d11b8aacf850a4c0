//! The cells between all outlines, merged and traced by their labels.

use std::collections::BTreeMap;

use bakehouse_city::FaceKind;
use bakehouse_city::plane::{self, Shape, Triangulation};
use bakehouse_geometry::UnionFind;
use foldhash::HashMap;
use glam::DVec2;
use rayon::prelude::*;

use super::labels::{Label, Labeller};
use crate::outlines::Outlines;

/// A smaller piece of any face joins a neighbour.
const MIN_FACE_M2: f64 = 1.0;
/// A smaller block becomes sidewalk.
const MIN_BLOCK_M2: f64 = 15.0;

/// The cells of one level, and their labels.
pub struct Cells {
    mesh: Triangulation,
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

pub struct Piece {
    pub label: Label,
    pub shape: Shape,
    pub beside: Vec<Label>,
    pub inside: DVec2,
}
