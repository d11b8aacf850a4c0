//! Merges regions into cells, which removes the portals that would hide little. Merging can only let more be seen,
//! whereas deleting a portal could hide something.

use std::collections::BTreeMap;

use bakehouse_geometry::UnionFind;
use glam::IVec3;

use super::adjacency::Adjacency;
use super::input::DIRECTIONS;
use super::occluders::OccluderVoxels;
use super::regions::{Labels, Region};
use super::voxel_box::VoxelBox;
use super::voxels::runs;

/// Regions merge when this share of their cross-section is open. A lower share gives fewer cells, which hide less.
const MIN_OPENNESS: f32 = 0.7;
/// The openness that each pass needs. The clearest cases go first, so that a poor merge does not prevent a good one.
const PASS_OPENNESS: [f32; 3] = [0.97, 0.85, MIN_OPENNESS];
/// A region is a sliver beside one that has this many times its voxels.
const SLIVER_RATIO: i32 = 16;
/// A sliver's openness is held just below that of the second pass, so that it merges only in the last.
const MAX_SLIVER_OPENNESS: f32 = 0.84;
/// A region with fewer voxels than this is tiny, and merges however narrow its opening is.
const TINY_VOXELS: i32 = 400;
/// A tiny region may always merge if the box around the pair has no more voxels than this.
const MAX_TINY_PAIR_VOXELS: f32 = 4.0 * TINY_VOXELS as f32;
/// The weight of a tiny region's own openness. It is enough to choose among neighbours, and too small for an earlier pass.
const TINY_OPENNESS_WEIGHT: f32 = 0.01;
/// The factor by which a sliver or a tiny region may enlarge its neighbour's box.
const MAX_GROWTH: f32 = 1.15;

pub struct Cells {
    /// Each is the union of its regions.
    pub all: Vec<Region>,
    cell_of_region: Vec<u16>,
}

impl Cells {
    /// The cell that holds the region with this label.
    #[inline]
    pub fn cell_of(&self, label: u16) -> u16 {
        self.cell_of_region[usize::from(label)]
    }

    /// For each cell, the share of back faces among the surfaces around it.
    pub fn backface_shares(&self, occluders: &OccluderVoxels, labels: &Labels) -> Vec<f32> {
        let mut face_counts = vec![[0u32; 2]; self.all.len()];
        for (y, z) in VoxelBox::TILE.rows() {
            for direction in 0..DIRECTIONS {
                let Some(fronts_and_backs) = occluders.fronts_and_backs(direction, y, z) else { continue };
                for (side, voxels) in fronts_and_backs.into_iter().enumerate() {
                    for (start, end) in runs(voxels) {
                        for run in labels.row(y, z)[start..end].chunk_by(|a, b| a == b) {
                            face_counts[usize::from(self.cell_of(run[0]))][side] += run.len() as u32;
                        }
                    }
                }
            }
        }
        face_counts.into_iter().map(|[fronts, backs]| backs as f32 / (fronts + backs).max(1) as f32).collect()
    }
}

/// Greedily merges each region with the neighbour that it is most open to.
pub fn merge_regions(regions: &[Region], adjacency: &Adjacency) -> Cells {
    let mut graph = RegionGraph::new(regions, adjacency);
    for min_openness in PASS_OPENNESS {
        let mut pending: Vec<usize> = (0..regions.len()).rev().collect();
        while let Some(region) = pending.pop() {
            if let Some(neighbour) = graph.most_open_neighbour(region, min_openness) {
                pending.push(graph.merge_pair(region, neighbour));
            }
        }
    }
    graph.into_cells()
}

struct RegionGraph {
    regions: Vec<Region>,
    /// For each region, its neighbours, with the number of shared faces that look along each axis.
    neighbours: Vec<BTreeMap<usize, IVec3>>,
    merged: UnionFind,
}

impl RegionGraph {
    fn new(regions: &[Region], adjacency: &Adjacency) -> Self {
        let mut neighbours = vec![BTreeMap::new(); regions.len()];
        for (&(first, second), faces) in adjacency {
            neighbours[usize::from(first)].insert(second.into(), faces.areas);
            neighbours[usize::from(second)].insert(first.into(), faces.areas);
        }
        Self { regions: regions.to_vec(), neighbours, merged: UnionFind::new(regions.len()) }
    }

    fn most_open_neighbour(&self, region: usize, min_openness: f32) -> Option<usize> {
        let score =
            |(&other, &areas): (&usize, &IVec3)| (other, openness(&self.regions[region], &self.regions[other], areas));
        let candidates = self.neighbours[region].iter().map(score).filter(|&(_, openness)| openness >= min_openness);
        candidates.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(other, _)| other)
    }

    /// Returns the lower of the two, which stands for both from now on.
    fn merge_pair(&mut self, first: usize, second: usize) -> usize {
        let kept = first.min(second);
        let removed = first.max(second);
        self.merged.join(kept as u32, removed as u32);
        self.regions[kept].bounds = self.regions[kept].bounds.union(self.regions[removed].bounds);
        self.regions[kept].volume += self.regions[removed].volume;

        for (other, areas) in std::mem::take(&mut self.neighbours[removed]) {
            self.neighbours[other].remove(&removed);
            if other != kept {
                *self.neighbours[other].entry(kept).or_default() += areas;
                *self.neighbours[kept].entry(other).or_default() += areas;
            }
        }
        kept
    }

    fn into_cells(self) -> Cells {
        let mut all = Vec::new();
        let mut cell_of_region = Vec::new();
        for (region, root) in self.merged.into_roots().into_iter().enumerate() {
            if root as usize == region {
                cell_of_region.push(all.len() as u16);
                all.push(self.regions[region]);
            } else {
                cell_of_region.push(cell_of_region[root as usize]);
            }
        }
        Cells { all, cell_of_region }
    }
}

/// The share of the pair's cross-section that is open. A sliver, such as a doorway's own voxels, is measured against
/// its own cross-section as long as it hardly enlarges its neighbour's box.
fn openness(first: &Region, second: &Region, shared_areas: IVec3) -> f32 {
    if first.gate.is_some() || second.gate.is_some() {
        return 0.0;
    }
    let small = if first.volume < second.volume { first } else { second };
    let large = if first.volume < second.volume { second } else { first };
    let pair = first.bounds.union(second.bounds);
    let open_share = |bounds: VoxelBox| (shared_areas.as_vec3() / bounds.cross_sections().as_vec3()).max_element();

    let pair_voxels = pair.volume() as f32;
    let max_pair_voxels = large.bounds.volume() as f32 * MAX_GROWTH;
    let small_openness = if small.volume < TINY_VOXELS && pair_voxels <= max_pair_voxels.max(MAX_TINY_PAIR_VOXELS) {
        // Tiny regions merge in the last pass, each with the neighbour that it is most open to.
        MIN_OPENNESS + TINY_OPENNESS_WEIGHT * open_share(small.bounds)
    } else if small.volume * SLIVER_RATIO <= large.volume && pair_voxels <= max_pair_voxels {
        open_share(small.bounds).min(MAX_SLIVER_OPENNESS)
    } else {
        0.0
    };
    open_share(pair).max(small_openness)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tile::adjacency::SharedFaces;

    #[test]
    fn the_halves_of_a_room_merge_but_not_through_a_door_or_with_a_gate() {
        let room = |x: i32| Region {
            bounds: VoxelBox { min: IVec3::X * x, max: IVec3::new(x + 10, 10, 10) },
            volume: 1000,
            gate: None,
        };
        let opening = |faces: i32| SharedFaces { areas: IVec3::X * faces, portals: Vec::new() };
        let adjacency = Adjacency::from([((0, 1), opening(100)), ((1, 2), opening(12)), ((2, 3), opening(100))]);
        let cells = merge_regions(&[room(0), room(10), room(20), Region { gate: Some(0), ..room(30) }], &adjacency);
        assert_eq!(cells.cell_of_region, [0, 0, 1, 2]);
        assert_eq!(cells.all[0].bounds.max.x, 20);
    }
}
