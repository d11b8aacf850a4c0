//! One level's ground as triangles.
//!
//! Every line that needs edges is snapped to one grid together with the tiles' borders, so each tile can be
//! triangulated alone and still meets its neighbours at the same vertices.

mod cover;
mod cuts;
mod meshing;
mod refine;

use std::collections::BTreeMap;

use bakehouse_city::plane::{self, Triangulation};
use foldhash::HashMap;
use glam::DVec2;
use rayon::prelude::*;

use self::cover::{Cover, Overlays};
use crate::site::Site;
use crate::tiling::{Tile, Tiling};

pub struct Surface {
    pub level: i32,
    pub tiles: BTreeMap<Tile, Patch>,
    /// What is on the left of each edge along a tile's border.
    borders: HashMap<[u64; 4], Option<Cover>>,
}

/// One tile of it.
pub struct Patch {
    mesh: Triangulation,
    /// For each cell; nothing for a hole, or beyond the ground.
    covers: Vec<Option<Cover>>,
    is_flat: bool,
}

fn edge_key([from, to]: [DVec2; 2]) -> [u64; 4] {
    [from.x, from.y, to.x, to.y].map(f64::to_bits)
}

impl Patch {
    fn cover(&self, triangle: usize) -> Option<Cover> {
        self.covers[self.mesh.cells[triangle] as usize]
    }

    /// The edges along its border, anticlockwise.
    fn border(&self) -> impl Iterator<Item = ([DVec2; 2], Option<Cover>)> {
        (0..self.mesh.triangles.len()).flat_map(move |triangle| {
            let outer = self.mesh.sides(triangle).into_iter().filter(|(_, beyond)| beyond.is_none());
            outer.map(move |(ends, _)| (ends.map(|vertex| self.mesh.points[vertex as usize]), self.cover(triangle)))
        })
    }
}

impl Surface {
    pub fn new(site: &Site, level: i32, tiling: Tiling) -> Self {
        let (overlays, lines) = rayon::join(|| Overlays::new(site, level), || cuts::of_layout(site, level));
        let patch = |(tile, segments): (Tile, Vec<[DVec2; 2]>)| {
            let is_flat = |rect| level == 0 && site.heights.is_flat(rect) && !site.modifiers.has_dent(rect, level);
            let mut cdt = plane::constrained(&refine::divided(site, level, segments, is_flat));
            let is_flat = is_flat(tiling.rect(tile).grown(1.0));
            if !is_flat {
                refine::add_points(site, level, tiling.rect(tile), &mut cdt);
            }
            let mesh = Triangulation::new(&cdt);
            let covers = mesh.insides.iter().map(|&inside| overlays.cover(site, inside)).collect();
            (tile, Patch { mesh, covers, is_flat })
        };
        let mut tiles: BTreeMap<Tile, Patch> =
            cuts::by_tile(site, lines, &overlays, level, tiling).into_par_iter().map(patch).collect();
        let borders =
            tiles.par_iter().flat_map_iter(|(_, patch)| patch.border()).map(|(ends, cover)| (edge_key(ends), cover));
        let borders = Vec::from_par_iter(borders).into_iter().collect();
        tiles.retain(|_, patch| patch.covers.iter().any(Option::is_some));
        Self { level, tiles, borders }
    }

    /// The length of the tiles' borders at which the neighbour has ground, but not the same edge.
    pub fn crack_length_m(&self, site: &Site) -> f64 {
        let is_crack = |&([from, to], cover): &([DVec2; 2], Option<Cover>)| {
            let beyond = from.midpoint(to) - (to - from).normalize_or_zero().perp() / plane::UNITS_PER_M;
            cover.is_some()
                && !self.borders.contains_key(&edge_key([to, from]))
                && site.faces.find(beyond, self.level).is_some()
        };
        self.tiles.values().flat_map(Patch::border).filter(is_crack).map(|([from, to], _)| from.distance(to)).sum()
    }
}
