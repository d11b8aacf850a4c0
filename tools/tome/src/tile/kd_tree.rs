//! Splits a tile into a k-d tree whose planes lie on its walls. Doorways then lie between leaves and become portals,
//! whereas in a regular grid they would lie inside its boxes.

use super::voxel_box::VoxelBox;
use super::voxels::{SIDE, Voxels, runs};

/// Each leaf may add a region past the limit on those, and labels must stay within 16 bits.
const MAX_LEAVES: usize = 8192;
/// A plane with this many faces between solid and empty is a wall. Fewer would give more and smaller cells.
const WALL_FACES: u32 = 1024;
/// A plane with this many is also a wall if they cover half of its box's cross-section, as in a small room.
const SMALL_WALL_FACES: u32 = 256;
/// A box without a wall is halved if it is longer than this, in voxels, and has at least [`MIN_HALVED_FACES`].
const MAX_UNHALVED_SIDE: i32 = 48;
/// So many faces between solid and empty, on all planes together, suggest a slanted or curved wall.
const MIN_HALVED_FACES: u32 = 2000;

pub enum KdTree<Leaf> {
    Leaf(Leaf),
    /// The children are the parts below and above the plane.
    Split {
        axis: usize,
        plane: i32,
        children: Box<[Self; 2]>,
    },
}

impl<Leaf: Copy> KdTree<Leaf> {
    /// In preorder.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            match node {
                Self::Leaf(leaf) => leaves.push(*leaf),
                Self::Split { children, .. } => pending.extend(children.iter().rev()),
            }
        }
        leaves
    }
}

/// For each axis and plane, the number of faces between a solid and an empty voxel.
type FaceCounts = [[u32; SIDE]; 3];

pub fn split_on_walls(solid: &Voxels) -> KdTree<VoxelBox> {
    let mut leaf_count = 1;
    split_box(VoxelBox::TILE, &mut count_faces(solid, VoxelBox::TILE), solid, &mut leaf_count)
}

/// Overwrites `counts`. They are not copied, since splits may lie hundreds deep on the stack.
fn split_box(bounds: VoxelBox, counts: &mut FaceCounts, solid: &Voxels, leaf_count: &mut usize) -> KdTree<VoxelBox> {
    let Some((axis, plane)) = choose_plane(bounds, counts).filter(|_| *leaf_count < MAX_LEAVES) else {
        return KdTree::Leaf(bounds);
    };
    *leaf_count += 1;

    // Only the smaller part is counted. Subtracting that leaves the counts of the larger one.
    let [below, above] = bounds.split(axis, plane);
    let is_above_smaller = above.volume() < below.volume();
    let mut smaller_counts = count_faces(solid, if is_above_smaller { above } else { below });
    for other_axis in (0..3).filter(|&other_axis| other_axis != axis) {
        for (count, in_smaller) in counts[other_axis].iter_mut().zip(&smaller_counts[other_axis]) {
            *count -= in_smaller;
        }
    }
    let mut below_counts = &mut smaller_counts;
    let mut above_counts = counts;
    if is_above_smaller {
        std::mem::swap(&mut below_counts, &mut above_counts);
    }

    let children =
        [split_box(below, below_counts, solid, leaf_count), split_box(above, above_counts, solid, leaf_count)];
    KdTree::Split { axis, plane, children: Box::new(children) }
}

/// The axis and plane with the most wall; or, where walls are slanted or curved, the middle of a long box.
fn choose_plane(bounds: VoxelBox, counts: &FaceCounts) -> Option<(usize, i32)> {
    let planes = || (0..3).flat_map(|axis| (bounds.min[axis] + 1..bounds.max[axis]).map(move |plane| (axis, plane)));
    let face_count = |&(axis, plane): &(usize, i32)| counts[axis][plane as usize];
    let min_faces = |axis: usize| (bounds.cross_sections()[axis] as u32 / 2).clamp(SMALL_WALL_FACES, WALL_FACES);
    let wall = planes().filter(|plane| face_count(plane) >= min_faces(plane.0)).max_by_key(face_count);
    if wall.is_some() {
        return wall;
    }

    let longest = bounds.size().max_position();
    let is_long = bounds.size()[longest] > MAX_UNHALVED_SIDE;
    let should_halve = is_long && planes().map(|plane| face_count(&plane)).sum::<u32>() >= MIN_HALVED_FACES;
    should_halve.then(|| (longest, bounds.min[longest].midpoint(bounds.max[longest])))
}

/// Counts only on the planes inside the box.
fn count_faces(solid: &Voxels, bounds: VoxelBox) -> FaceCounts {
    let mut counts = [[0; SIDE]; 3];
    let mask = bounds.row_mask();
    let first_y = bounds.min.y as usize;
    let first_z = bounds.min.z as usize;
    for z in first_z..bounds.max.z as usize {
        for y in first_y..bounds.max.y as usize {
            let row = solid.row(y, z);
            for (start, end) in runs((row ^ row << 1) & mask & mask << 1) {
                for count in &mut counts[0][start..end] {
                    *count += 1;
                }
            }

            // The first row along an axis is compared with itself, and so counts nothing.
            let below = solid.row(y.max(first_y + 1) - 1, z);
            let behind = solid.row(y, z.max(first_z + 1) - 1);
            for (axis, plane, previous) in [(1, y, below), (2, z, behind)] {
                let changed = (row ^ previous) & mask;
                if changed != 0 {
                    counts[axis][plane] += changed.count_ones();
                }
            }
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tile::voxels::run_mask;

    #[test]
    fn splits_land_on_both_faces_of_a_wall_and_open_air_is_not_split() {
        let mut solid = Voxels::default();
        assert_eq!(split_on_walls(&solid).leaves(), [VoxelBox::TILE]);

        for (y, z) in VoxelBox::TILE.rows().filter(|&(y, z)| y > 20 || z > 10) {
            *solid.row_mut(y, z) = run_mask(37, 39);
        }
        let spans: Vec<_> = split_on_walls(&solid).leaves().iter().map(|leaf| (leaf.min.x, leaf.max.x)).collect();
        assert_eq!(spans, [(0, 37), (37, 39), (39, 128)]);
    }
}
