//! Searches for the chain of empty voxels that the guarantee speaks of.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_tome_query::Space;
use bakehouse_tome_query::format::TILE_SIDE;
use foldhash::HashSet;
use glam::{DVec3, IVec3};

use crate::grid::{Grid, in_grid};
use crate::level::{Blocks, Level};
use crate::reference::Sighting;
use crate::tile::voxels::{TOUCHING, Voxels, rasterise};

/// A voxel is near a point within this of its centre: a little less than the query allows.
const NEAR: f64 = 1.49;
/// So many voxels outside the grid, no voxel near a point is solid.
const CLEARANCE: f64 = 4.0;
/// Voxelised tiles that are kept, at 256 kB each.
const KEPT_TILES: usize = 1024;

pub struct Chains<'a> {
    level: &'a Level,
    grid: Grid,
    occluders: BTreeMap<u32, Vec<u32>>,
    solids: BTreeMap<u32, Voxels>,
}

impl<'a> Chains<'a> {
    pub fn new(level: &'a Level, space: Space) -> Result<Self> {
        let grid = Grid::of(level, space);
        let occluders = grid.sort(level, |triangle| level.surfaces[triangle].blocks != Blocks::Never)?;
        Ok(Self { level, grid, occluders, solids: BTreeMap::new() })
    }

    /// `None` if a chain follows the whole sight line; else the place in the world where the longest one ends.
    pub fn blockage(&mut self, sighting: Sighting) -> Option<[f64; 3]> {
        let [from, to] = [sighting.from, sighting.to].map(|point| in_grid(self.level, &self.grid.space, point));
        let [from, to] = self.within_grid(from, to)?;
        let length = to - from;
        // The last share of the line that is near a voxel, if any is.
        let reach = |voxel: IVec3| {
            let (a, b) =
                ((voxel.as_dvec3() + 0.5 - NEAR - from) / length, (voxel.as_dvec3() + 0.5 + NEAR - from) / length);
            let last = a.max(b).min_element().min(1.0);
            (a.min(b).max_element().max(0.0) <= last).then_some(last)
        };
        let around = (0..27).map(|at| from.floor().as_ivec3() + IVec3::new(at % 3, at / 3 % 3, at / 9) - 1);
        let mut pending: Vec<IVec3> =
            around.filter(|voxel| (voxel.as_dvec3() + 0.5 - from).abs().max_element() <= NEAR).collect();
        let (mut tried, mut farthest) = (HashSet::from_iter(pending.iter().copied()), 0.0f64);
        while let Some(voxel) = pending.pop() {
            let Some(share) = reach(voxel).filter(|_| !self.is_solid(voxel)) else { continue };
            if share >= 1.0 {
                return None;
            }
            farthest = farthest.max(share);
            pending.extend(
                IVec3::AXES
                    .into_iter()
                    .flat_map(|step| [voxel + step, voxel - step])
                    .filter(|&next| tried.insert(next)),
            );
        }
        Some(self.grid.space.to_world(DVec3::into(from + length * farthest)))
    }

    /// The part of a line that passes near the grid. All is empty outside, where a search could run for hours.
    fn within_grid(&self, from: DVec3, to: DVec3) -> Option<[DVec3; 2]> {
        let (low, high) = (DVec3::splat(-CLEARANCE), (self.grid.space.size() * TILE_SIDE).as_dvec3() + CLEARANCE);
        let (a, b) = ((low - from) / (to - from), (high - from) / (to - from));
        let (enters, leaves) = (a.min(b).max_element().max(0.0), a.max(b).min_element().min(1.0));
        (enters <= leaves).then(|| [from.lerp(to, enters), from.lerp(to, leaves)])
    }

    fn is_solid(&mut self, voxel: IVec3) -> bool {
        let (place, within) = (voxel.div_euclid(IVec3::splat(TILE_SIDE)), voxel.rem_euclid(IVec3::splat(TILE_SIDE)));
        let Some((&slot, triangles)) =
            self.grid.space.slot_at(place).and_then(|slot| self.occluders.get_key_value(&slot))
        else {
            return false;
        };
        if self.solids.len() > KEPT_TILES {
            self.solids.clear();
        }
        let solid = self.solids.entry(slot).or_insert_with(|| {
            let (mut solid, corner) = (Voxels::default(), (place * TILE_SIDE).as_vec3());
            for corners in triangles.iter().map(|&triangle| self.grid.corners(self.level, triangle as usize)) {
                // A little more than the builder's, so that rounding cannot open a voxel that it closed.
                rasterise(corners.map(|it| it - corner), TOUCHING + 0.005, |y, z, run| *solid.row_mut(y, z) |= run);
            }
            solid
        });
        solid.row(within.y as usize, within.z as usize) >> within.x & 1 == 1
    }
}
