//! Lays ground out as the file has it: zones, and tiles of triangles with convex polygons over them.

use std::collections::BTreeSet;

use bakehouse_geometry::UnionFind;
use bakehouse_nav_query::format::{self, MAX_CORNERS, MAX_SHORT_INDEXED, PolygonId, put_list};
use glam::IVec2;
use rayon::prelude::*;

use crate::agent::Agent;
use crate::label::Label;
use crate::lattice::Lattice;
use crate::surface::{DecimationLimits, MergeLimits, NO_FACE, Surface, Vertex};
use crate::tiles::Spot;

/// The polygons only have to tell storeys apart, so each of their two errors in height may be this share of an agent's.
const POLYGON_HEIGHT_SHARE: f32 = 0.2;
/// Vertices that only give an outline its height were rounded to the lattice.
const POLYGON_OUTLINE_UNITS: f64 = 1.0;
/// Queries look for the triangles up to eight units from a polygon.
const POLYGON_INWARD_UNITS: f64 = 4.0;

pub struct Layout {
    pub lattice: Lattice,
    pub surface: Surface<Spot>,
    /// A zone is ground that is joined and has one label.
    pub zone_of_face: Vec<u32>,
    pub zone_labels: Vec<Label>,
    /// The zones that share an edge, each pair in both orders.
    pub borders: BTreeSet<[u32; 2]>,
    pub tiles: Vec<Tile>,
}

pub struct Tile {
    pub place: IVec2,
    /// Labelled by zone.
    pub surface: Surface<u32>,
    pub polygon_zones: Vec<u32>,
    pub bytes: Vec<u8>,
}

impl Layout {
    pub fn new(surface: Surface<Spot>, lattice: Lattice, agent: &Agent) -> Self {
        let neighbours = surface.neighbours();
        let (zone_of_face, zone_count) = surface.components(&neighbours, |one, other| one.label == other.label);
        let mut zone_labels = vec![Label::of_area(0); zone_count];
        let mut borders = BTreeSet::new();
        for ((face, across), &zone) in surface.faces.iter().zip(&neighbours).zip(&zone_of_face) {
            zone_labels[zone as usize] = face.label.label;
            let others = across.iter().filter(|&&other| other != NO_FACE).map(|&other| zone_of_face[other as usize]);
            borders.extend(others.filter(|&other| other != zone).map(|other| [zone, other]));
        }

        let mut first = 0;
        let ranges: Vec<_> = (surface.faces.chunk_by(|one, other| one.label.tile == other.label.tile))
            .map(|faces| {
                first += faces.len();
                first - faces.len()..first
            })
            .collect();
        let lay_out = |range: std::ops::Range<usize>| {
            let part = surface.part(range.clone()).relabel(|index, _| zone_of_face[range.start + index]);
            Tile::new(surface.faces[range.start].label.tile, part, lattice, agent)
        };
        let tiles = ranges.into_par_iter().map(lay_out).collect();
        Self { lattice, surface, zone_of_face, zone_labels, borders, tiles }
    }

    /// An island is known by one of its zones.
    pub fn island_of_zone(&self) -> Vec<u32> {
        let mut islands = UnionFind::new(self.zone_labels.len());
        for &[one, other] in &self.borders {
            islands.join(one, other);
        }
        islands.into_roots()
    }

    pub fn island_count(&self) -> usize {
        self.island_of_zone().into_iter().zip(0..).filter(|(island, zone)| island == zone).count()
    }

    pub fn zone_of(&self, polygon: PolygonId) -> u32 {
        self.tiles[polygon.tile as usize].polygon_zones[polygon.index as usize]
    }
}

impl Tile {
    fn new(place: IVec2, surface: Surface<u32>, lattice: Lattice, agent: &Agent) -> Self {
        let tile_units = lattice.tile_units();
        let height_m = POLYGON_HEIGHT_SHARE * agent.height_m;
        let mut plan = surface.clone();
        plan.decimate(&DecimationLimits {
            outline_units: POLYGON_OUTLINE_UNITS,
            inward_units: POLYGON_INWARD_UNITS,
            height_m,
            tile_units,
            keeps_border_vertices: true,
        });
        let polygons = plan.convex_polygons(&MergeLimits { max_corners: MAX_CORNERS, max_warp_m: height_m.into() });

        let stored = |vertex: &Vertex| format::Vertex {
            point: (vertex.point - place * tile_units).as_u16vec2().into(),
            height: vertex.height,
        };
        let polygon_zones: Vec<u32> = polygons.iter().map(|polygon| polygon.label).collect();
        let mut bytes = Vec::new();
        put_list(&mut bytes, &surface.vertices.iter().map(stored).collect::<Vec<_>>());
        put_indices(&mut bytes, surface.faces.iter().flat_map(|face| face.corners), surface.vertices.len());
        put_list(&mut bytes, &polygon_zones);
        put_list(&mut bytes, &polygons.iter().map(|polygon| polygon.corners.len() as u8).collect::<Vec<_>>());
        let corners = polygons.iter().flat_map(|polygon| &polygon.corners).copied();
        put_indices(&mut bytes, corners, surface.vertices.len());
        Self { place, surface, polygon_zones, bytes }
    }

    /// Its lowest and highest vertex.
    pub fn heights(&self) -> [f32; 2] {
        let heights = || self.surface.vertices.iter().map(|vertex| vertex.height);
        [heights().fold(f32::INFINITY, f32::min), heights().fold(f32::NEG_INFINITY, f32::max)]
    }
}

fn put_indices(bytes: &mut Vec<u8>, indices: impl Iterator<Item = u32>, vertex_count: usize) {
    if vertex_count <= MAX_SHORT_INDEXED {
        put_list(bytes, &indices.map(|index| index as u16).collect::<Vec<_>>());
    } else {
        put_list(bytes, &indices.collect::<Vec<_>>());
    }
}
