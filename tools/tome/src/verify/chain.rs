//! Searches for a chain of empty voxels along a sight line. Where there is one, the tome must report the object.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_tome_query::Space;
use bakehouse_tome_query::format::TILE_SIDE;
use foldhash::HashSet;
use glam::{DVec3, IVec3};

use crate::grid::{Grid, TileBin, to_grid};
use crate::ground_truth::SightLine;
use crate::level::Level;
use crate::tile::voxels::{SOLID_HALF_SIDE, Voxels, rasterise};

/// A chain's voxels have their centres within this many voxels of the line on each axis, which is a little less than
/// the query allows.
const MAX_CHAIN_DISTANCE: f64 = 1.49;
/// A little more than the builder's half side, so that rounding cannot open a voxel that the builder closed.
const VERIFIED_HALF_SIDE: f64 = SOLID_HALF_SIDE + 0.005;
/// This many voxels outside the grid, no voxel of a chain can be solid.
const GRID_CLEARANCE: f64 = 4.0;
/// Voxelised tiles that are kept for later searches, at 256 kB each.
const MAX_CACHED_TILES: usize = 1024;

pub struct ChainSearch<'a> {
    level: &'a Level,
    grid: Grid,
    /// In the order of their slots.
    occluder_bins: Vec<TileBin>,
    /// The solid voxels of recently used tiles, by slot.
    voxelised: BTreeMap<u32, Voxels>,
}

impl<'a> ChainSearch<'a> {
    pub fn new(level: &'a Level, space: Space) -> Result<Self> {
        let grid = Grid::new(level, space);
        let occluder_bins = grid.bin_triangles(level, level.occluder_triangles())?;
        Ok(Self { level, grid, occluder_bins, voxelised: BTreeMap::new() })
    }

    /// `None` if a chain follows the whole sight line; else the point in the world where the longest one ends.
    pub fn find_blockage(&mut self, line: SightLine) -> Option<[f64; 3]> {
        let [from, to] = [line.from, line.to].map(|point| to_grid(self.level, &self.grid.space, point));
        let [from, to] = self.clip_to_grid(from, to)?;

        // Flood fill from the voxels around the start, through the empty voxels that are near the line.
        let centre_of = |voxel: IVec3| voxel.as_dvec3() + 0.5;
        let is_near_start = |&voxel: &IVec3| (centre_of(voxel) - from).abs().max_element() <= MAX_CHAIN_DISTANCE;
        let offsets = (0..27).map(|index| IVec3::new(index % 3, index / 3 % 3, index / 9) - 1);
        let mut pending: Vec<IVec3> =
            offsets.map(|offset| from.floor().as_ivec3() + offset).filter(is_near_start).collect();
        let mut visited: HashSet<IVec3> = pending.iter().copied().collect();
        let mut max_progress = 0.0f64;
        while let Some(voxel) = pending.pop() {
            let centre = centre_of(voxel);
            let near_part = clip_segment(from, to, centre - MAX_CHAIN_DISTANCE, centre + MAX_CHAIN_DISTANCE);
            let Some([_, progress]) = near_part.filter(|_| !self.is_solid(voxel)) else { continue };
            if progress >= 1.0 {
                return None;
            }
            max_progress = max_progress.max(progress);
            let neighbours = IVec3::AXES.into_iter().flat_map(|step| [voxel + step, voxel - step]);
            pending.extend(neighbours.filter(|&next| visited.insert(next)));
        }
        Some(self.grid.space.to_world((from + (to - from) * max_progress).into()))
    }

    /// The part of a line that passes near the grid. All is empty outside, where a search could run for hours.
    fn clip_to_grid(&self, from: DVec3, to: DVec3) -> Option<[DVec3; 2]> {
        let min = DVec3::splat(-GRID_CLEARANCE);
        let max = (self.grid.space.size() * TILE_SIDE).as_dvec3() + GRID_CLEARANCE;
        Some(clip_segment(from, to, min, max)?.map(|share| from.lerp(to, share)))
    }

    fn is_solid(&mut self, voxel: IVec3) -> bool {
        let tile_coords = voxel.div_euclid(IVec3::splat(TILE_SIDE));
        let Some(slot) = self.grid.space.slot_at(tile_coords) else { return false };
        let Ok(bin) = self.occluder_bins.binary_search_by_key(&slot, |bin| bin.slot) else { return false };
        if self.voxelised.len() > MAX_CACHED_TILES {
            self.voxelised.clear();
        }

        let tile_corner = tile_coords * TILE_SIDE;
        let solid = self.voxelised.entry(slot).or_insert_with(|| {
            let mut solid = Voxels::default();
            for &triangle in &self.occluder_bins[bin].triangles {
                let corners =
                    self.grid.corners(self.level, triangle as usize).map(|corner| corner - tile_corner.as_vec3());
                rasterise(corners, VERIFIED_HALF_SIDE, |y, z, run| *solid.row_mut(y, z) |= run);
            }
            solid
        });
        let IVec3 { x, y, z } = voxel - tile_corner;
        solid.row(y as usize, z as usize) >> x & 1 == 1
    }
}

/// The shares of a segment's length at which it enters and leaves a box, by the slab test. `None` if it misses.
fn clip_segment(from: DVec3, to: DVec3, min: DVec3, max: DVec3) -> Option<[f64; 2]> {
    let to_min = (min - from) / (to - from);
    let to_max = (max - from) / (to - from);
    let enters = to_min.min(to_max).max_element().max(0.0);
    let leaves = to_min.max(to_max).min_element().min(1.0);
    (enters <= leaves).then_some([enters, leaves])
}
