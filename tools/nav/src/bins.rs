//! Sorts triangles into the squares that they can change.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use bakehouse_nav_query::format::MAX_COORDINATE;
use glam::{DVec2, IVec2, Vec3};
use rayon::prelude::*;

use crate::block::BlockBaker;
use crate::lattice::UNITS_PER_CELL;
use crate::level::Role;

/// At the default size, these cover 440 km².
const MAX_TILES: usize = 1 << 16;
/// Here, 32-bit heights are a millimetre apart.
const MAX_HEIGHT_M: f32 = 1e4;

/// Each triangle's box from above, for one agent.
pub struct Bins {
    /// In units, with the margin.
    boxes: Vec<[IVec2; 2]>,
    is_gentle: Vec<bool>,
}

/// A tile or a block, and the triangles that may change it.
pub struct Square {
    /// In its own sides.
    pub place: IVec2,
    pub triangles: Vec<u32>,
}

impl Bins {
    pub fn new(baker: &BlockBaker) -> Self {
        let level = baker.level;
        let margin = f64::from(baker.margin_cells * UNITS_PER_CELL);
        let min_up = baker.agent.min_up();
        let measure = |triangle: usize| {
            let corners = level.mesh.corners(triangle);
            let [a, b, c] = corners.map(|corner| baker.lattice.to_units(corner));
            let limit = DVec2::splat(2.0 * f64::from(MAX_COORDINATE));
            let bounds = [a.min(b).min(c) - margin, a.max(b).max(c) + margin]
                .map(|end| end.clamp(-limit, limit).floor().as_ivec2());
            let [a, b, c] = corners.map(|corner| corner.as_dvec3());
            let is_level_enough = (b - a).cross(c - a).normalize_or_zero().y >= min_up;
            (bounds, is_level_enough && matches!(level.role(triangle as u32), Role::Ground(_)))
        };
        let (boxes, is_gentle) = (0..level.mesh.triangles.len()).into_par_iter().map(measure).unzip();
        Self { boxes, is_gentle }
    }

    /// The tiles with some gentle ground, in the order of the file's directory.
    pub fn tiles(&self, baker: &BlockBaker) -> Result<Vec<Square>> {
        let tile_units = baker.lattice.tile_units();
        let max_units = MAX_COORDINATE / tile_units * tile_units;
        let mut tiles = BTreeMap::new();
        let mut last = None;
        for triangle in (0..self.boxes.len()).filter(|&triangle| self.is_gentle[triangle]) {
            let corners = baker.level.mesh.corners(triangle);
            let [low, high] = self.boxes[triangle];
            if low.min_element() < -max_units
                || high.max_element() >= max_units
                || corners.iter().any(|corner| corner.y.abs() > MAX_HEIGHT_M)
            {
                return Err(too_far(baker, corners, max_units));
            }
            let range = self.range(triangle as u32, tile_units);
            if last.replace(range) == Some(range) {
                continue;
            }
            for place in places(range) {
                tiles.entry(place.to_array()).or_insert_with(Vec::new);
                if tiles.len() > MAX_TILES {
                    let side_m = baker.lattice.tile_m();
                    bail!(
                        "the level is too large for {}: its ground covers more than {MAX_TILES} tiles of \
                         {side_m:.0} m; check --scale, --ignore any vast plane, or bake it in parts",
                        baker.agent
                    );
                }
            }
        }

        for triangle in 0..self.boxes.len() as u32 {
            let [low, high] = self.range(triangle, tile_units);
            let near =
                tiles.range_mut(low.to_array()..=high.to_array()).filter(|([_, z], _)| (low.y..=high.y).contains(z));
            near.for_each(|(_, triangles)| triangles.push(triangle));
        }
        Ok(tiles.into_iter().map(|(place, triangles)| Square { place: place.into(), triangles }).collect())
    }

    /// The parts of a tile that have some gentle ground. There are `count` along each side, of `side` units.
    pub fn blocks(&self, tile: &Square, count: i32, side: i32) -> Vec<Square> {
        let first = tile.place * count;
        let last = first + count - 1;
        let mut blocks: Vec<Square> =
            places([first, last]).map(|place| Square { place, triangles: Vec::new() }).collect();
        for &triangle in &tile.triangles {
            let [low, high] = self.range(triangle, side);
            for offset in places([low.max(first) - first, high.min(last) - first]) {
                blocks[(offset.x * count + offset.y) as usize].triangles.push(triangle);
            }
        }
        blocks.retain(|block| block.triangles.iter().any(|&triangle| self.is_gentle[triangle as usize]));
        blocks
    }

    /// The first and last square that a triangle may change.
    fn range(&self, triangle: u32, side: i32) -> [IVec2; 2] {
        self.boxes[triangle as usize].map(|corner| corner.div_euclid(IVec2::splat(side)))
    }
}

fn places([low, high]: [IVec2; 2]) -> impl Iterator<Item = IVec2> {
    (low.x..=high.x).flat_map(move |x| (low.y..=high.y).map(move |z| IVec2::new(x, z)))
}

fn too_far(baker: &BlockBaker, corners: [Vec3; 3], max_units: i32) -> anyhow::Error {
    let farthest = corners.into_iter().max_by(|one, other| one.length().total_cmp(&other.length())).unwrap_or_default();
    let [x, y, z] = baker.level.to_world(farthest);
    let reach_km = f64::from(max_units) * baker.lattice.unit_m / 1e3;
    anyhow::anyhow!(
        "the level is too large for {}: it has ground at {x:.0},{y:.0},{z:.0}, and the limit is {reach_km:.0} km \
         across and {} km up or down from its middle; check --scale, or --ignore what lies there",
        baker.agent,
        MAX_HEIGHT_M / 1e3
    )
}
