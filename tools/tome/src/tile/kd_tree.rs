//! Cuts a tile as a k-d tree, on its walls. Doorways then lie between leaves and become portals, where a regular
//! grid would swallow them.

use super::block::Block;
use super::voxels::{SIDE, Voxels, places};

/// Leaves times the regions in them must stay within 16 bits.
const MOST_LEAVES: usize = 8192;
/// A plane with this many faces between solid and empty is a wall.
const WALL_FACES: u32 = 1024;
/// So is one with this many that shuts off half of its box, as in a small room.
const SMALL_WALL_FACES: u32 = 256;
/// A box that is longer than this, in voxels, is halved if it holds [`CROWDED_FACES`] though no wall.
const LONG_BOX: i32 = 48;
const CROWDED_FACES: u32 = 2000;

pub enum Split {
    Leaf(Block),
    Cut { axis: usize, plane: i32, parts: Box<[Split; 2]> },
}

/// For each axis and plane, the faces between a solid and an empty voxel.
type Transitions = [[u32; SIDE]; 3];

impl Split {
    pub fn of(solid: &Voxels) -> Self {
        Self::within(Block::TILE, &mut transitions(solid, Block::TILE), solid, &mut 1)
    }

    pub fn leaves(&self, leaves: &mut Vec<Block>) {
        match self {
            Self::Leaf(block) => leaves.push(*block),
            Self::Cut { parts, .. } => parts.iter().for_each(|part| part.leaves(leaves)),
        }
    }

    /// Uses up `counts`. They are not copied, since cuts may lie hundreds deep on the stack.
    fn within(block: Block, counts: &mut Transitions, solid: &Voxels, leaves: &mut usize) -> Self {
        let Some((axis, plane)) = choose(block, counts).filter(|_| *leaves < MOST_LEAVES) else {
            return Self::Leaf(block);
        };
        *leaves += 1;
        // Only the smaller part is counted; the other has the rest.
        let blocks = block.cut(axis, plane);
        let smaller = usize::from(blocks[1].volume() < blocks[0].volume());
        let mut counted = transitions(solid, blocks[smaller]);
        for other in (0..3).filter(|&other| other != axis) {
            (0..SIDE).for_each(|at| counts[other][at] -= counted[other][at]);
        }
        let (below, above) = if smaller == 0 { (&mut counted, counts) } else { (counts, &mut counted) };
        let parts = [Self::within(blocks[0], below, solid, leaves), Self::within(blocks[1], above, solid, leaves)];
        Self::Cut { axis, plane, parts: Box::new(parts) }
    }
}

/// The plane with the most wall; or, where walls are slanted or curved, the middle of a long box.
fn choose(block: Block, counts: &Transitions) -> Option<(usize, i32)> {
    let planes = || (0..3).flat_map(|axis| (block.low[axis] + 1..block.high[axis]).map(move |plane| (axis, plane)));
    let count = |&(axis, plane): &(usize, i32)| counts[axis][plane as usize];
    let least = |axis: usize| (block.sections()[axis] as u32 / 2).clamp(SMALL_WALL_FACES, WALL_FACES);
    let wall = planes().filter(|plane| count(plane) >= least(plane.0)).max_by_key(count);
    let longest = block.size().max_position();
    let is_crowded =
        || block.size()[longest] > LONG_BOX && planes().map(|plane| count(&plane)).sum::<u32>() >= CROWDED_FACES;
    wall.or_else(|| is_crowded().then(|| (longest, block.low[longest].midpoint(block.high[longest]))))
}

/// Counts only the planes inside the block.
fn transitions(solid: &Voxels, block: Block) -> Transitions {
    let (mut counts, mask) = ([[0; SIDE]; 3], block.mask());
    let (first_y, first_z) = (block.low.y as usize, block.low.z as usize);
    for z in first_z..block.high.z as usize {
        for y in first_y..block.high.y as usize {
            let row = solid.row(y, z);
            places((row ^ row << 1) & mask & mask << 1).for_each(|x| counts[0][x] += 1);
            for (axis, plane, before) in
                [(1, y, solid.row((y.max(first_y + 1)) - 1, z)), (2, z, solid.row(y, z.max(first_z + 1) - 1))]
            {
                if (row ^ before) & mask != 0 {
                    counts[axis][plane] += ((row ^ before) & mask).count_ones();
                }
            }
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tile::voxels::bits;

    #[test]
    fn cuts_land_on_both_faces_of_a_wall_and_open_air_is_not_cut() {
        let mut solid = Voxels::default();
        assert!(matches!(Split::of(&solid), Split::Leaf(Block::TILE)));
        Block::TILE.rows().filter(|&(y, z)| y > 20 || z > 10).for_each(|(y, z)| *solid.row_mut(y, z) = bits(37, 39));
        let mut leaves = Vec::new();
        Split::of(&solid).leaves(&mut leaves);
        assert_eq!(
            leaves.iter().map(|leaf| (leaf.low.x, leaf.high.x)).collect::<Vec<_>>(),
            [(0, 37), (37, 39), (39, 128)]
        );
    }
}
