//! Drops the portals that hide nothing, by merging their regions into cells. That can only let more be seen, whereas
//! deleting a link could hide something.

use std::collections::BTreeMap;

use bakehouse_geometry::UnionFind;
use glam::IVec3;

use super::openings::Openings;
use super::regions::Region;

/// Regions merge when this share of their cross-section is open.
const LEAST_OPENNESS: f32 = 0.7;
/// A region is a sliver beside one that has this many times its voxels.
const SLIVER_RATIO: i32 = 16;
/// A region with fewer voxels is a nook, and not worth a cell.
const NOOK_VOXELS: i32 = 400;
/// How much a sliver or a nook may enlarge its neighbour's box.
const MOST_GROWTH: f32 = 1.15;

pub struct Cells {
    pub cells: Vec<Region>,
    /// For each region's label.
    pub cell_of: Vec<u16>,
}

pub fn merge(mut regions: Vec<Region>, openings: &Openings) -> Cells {
    let mut links: Vec<BTreeMap<usize, IVec3>> = vec![BTreeMap::new(); regions.len()];
    for (&(a, b), opening) in openings {
        links[usize::from(a)].insert(b.into(), opening.areas);
        links[usize::from(b)].insert(a.into(), opening.areas);
    }
    let mut sets = UnionFind::new(regions.len());
    // The clearest cases go first, so that a poor merge does not spoil a good one.
    for least_openness in [0.97, 0.85, LEAST_OPENNESS] {
        let mut pending: Vec<usize> = (0..regions.len()).rev().collect();
        while let Some(a) = pending.pop() {
            let scored = links[a].iter().map(|(&b, &areas)| (openness(&regions[a], &regions[b], areas), b));
            let Some((_, b)) = scored.filter(|&(it, _)| it >= least_openness).max_by(|x, y| x.0.total_cmp(&y.0)) else {
                continue;
            };
            let (kept, gone) = (a.min(b), a.max(b));
            sets.join(kept as u32, gone as u32);
            regions[kept].block = regions[kept].block.union(regions[gone].block);
            regions[kept].volume += regions[gone].volume;
            for (other, areas) in std::mem::take(&mut links[gone]) {
                links[other].remove(&gone);
                if other != kept {
                    *links[other].entry(kept).or_default() += areas;
                    *links[kept].entry(other).or_default() += areas;
                }
            }
            pending.push(kept);
        }
    }
    let (mut cells, mut cell_of) = (Vec::new(), Vec::new());
    for (label, root) in sets.into_roots().into_iter().enumerate() {
        cell_of.push(if root as usize == label { cells.len() as u16 } else { cell_of[root as usize] });
        cells.extend((root as usize == label).then_some(regions[label]));
    }
    Cells { cells, cell_of }
}

/// The share of the pair's cross-section that is open. A sliver, such as a doorway's own voxels, is measured against
/// its own cross-section as long as it hardly enlarges its neighbour's box.
fn openness(a: &Region, b: &Region, areas: IVec3) -> f32 {
    if a.gate.is_some() || b.gate.is_some() {
        return 0.0;
    }
    let (small, large) = if a.volume < b.volume { (a, b) } else { (b, a) };
    let (both, share) =
        (a.block.union(b.block), |sections: IVec3| (areas.as_vec3() / sections.as_vec3()).max_element());
    let room = large.block.volume() as f32 * MOST_GROWTH;
    let least = if small.volume < NOOK_VOXELS && both.volume() as f32 <= room.max(4.0 * NOOK_VOXELS as f32) {
        // Nooks go last, each to the neighbour that it is most open to.
        LEAST_OPENNESS + 0.01 * share(small.block.sections())
    } else if small.volume * SLIVER_RATIO <= large.volume && both.volume() as f32 <= room {
        share(small.block.sections()).min(0.84)
    } else {
        0.0
    };
    share(both.sections()).max(least)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tile::block::Block;
    use crate::tile::openings::Opening;

    #[test]
    fn the_halves_of_a_room_merge_but_not_through_a_door_or_with_a_gate() {
        let room = |x: i32| Region {
            block: Block { low: IVec3::X * x, high: IVec3::new(x + 10, 10, 10) },
            volume: 1000,
            gate: None,
        };
        let opening = |faces: i32| Opening { areas: IVec3::X * faces, portals: Vec::new() };
        let openings = Openings::from([((0, 1), opening(100)), ((1, 2), opening(12)), ((2, 3), opening(100))]);
        let merged = merge(vec![room(0), room(10), room(20), Region { gate: Some(0), ..room(30) }], &openings);
        assert_eq!((merged.cell_of, merged.cells[0].block.high.x), (vec![0, 0, 1, 2], 20));
    }
}
