//! Labels the connected empty regions of each leaf, and the voxels of each gate.

use std::ops::Range;

use bakehouse_geometry::UnionFind;

use super::occluders::OccluderVoxels;
use super::voxel_box::{VoxelBox, face_axes};
use super::voxels::{SIDE, Voxels, runs};

/// The label of a solid voxel.
pub const SOLID: u16 = u16::MAX;
/// Past this many regions in a tile, a leaf's further ones share a label, so that labels stay within 16 bits. That can
/// only let more be seen.
const MAX_REGIONS: usize = 40_000;

/// For each voxel of a tile, the index of its region, or [`SOLID`].
pub struct Labels(Vec<u16>);

impl Default for Labels {
    fn default() -> Self {
        Self(vec![SOLID; SIDE * SIDE * SIDE])
    }
}

impl Labels {
    #[inline]
    pub fn row(&self, y: usize, z: usize) -> &[u16] {
        &self.0[SIDE * (y + SIDE * z)..][..SIDE]
    }

    /// Appends the part within `bounds` of one line of a layer of voxels. The layer is across `axis`; see [`face_axes`].
    pub fn read_line(&self, bounds: VoxelBox, axis: usize, layer: usize, line: usize, labels: &mut Vec<u16>) {
        let (inner, _) = face_axes(axis);
        let along = bounds.min[inner] as usize..bounds.max[inner] as usize;
        match axis {
            0 => labels.extend(along.map(|y| self.0[layer + SIDE * (y + SIDE * line)])),
            1 => labels.extend_from_slice(&self.row(layer, line)[along]),
            _ => labels.extend_from_slice(&self.row(line, layer)[along]),
        }
    }

    #[inline]
    fn fill_run(&mut self, xs: Range<usize>, y: usize, z: usize, label: usize) {
        self.0[SIDE * (y + SIDE * z)..][xs].fill(label as u16);
    }
}

/// Empty voxels that are connected within one leaf, or the voxels of one gate.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub bounds: VoxelBox,
    /// Its number of voxels.
    pub volume: i32,
    /// The tile's own number for the gate whose voxels these are.
    pub gate: Option<u32>,
}

impl Region {
    const EMPTY: Self = Self { bounds: VoxelBox::EMPTY, volume: 0, gate: None };

    #[inline]
    fn add_run(&mut self, xs: Range<usize>, y: usize, z: usize) {
        self.volume += (xs.end - xs.start) as i32;
        self.bounds = self.bounds.union(VoxelBox::of_run(xs, y, z));
    }
}

/// A tile's regions. A region's label is its index.
pub struct Regions {
    pub all: Vec<Region>,
    /// Each leaf of the k-d tree, with the labels of its regions.
    pub of_leaves: Vec<(VoxelBox, Range<usize>)>,
    /// The labels of the gates' regions, which come last.
    pub of_gates: Range<usize>,
}

/// Finds the regions, and overwrites `labels` with each voxel's.
pub fn label_regions(leaves: &[VoxelBox], occluders: &OccluderVoxels, labels: &mut Labels) -> Regions {
    labels.0.fill(SOLID);
    let mut all = Vec::new();
    let mut of_leaves = Vec::with_capacity(leaves.len());
    for &leaf in leaves {
        let first = all.len();
        label_leaf(leaf, &occluders.blocked, labels, &mut all);
        of_leaves.push((leaf, first..all.len()));
    }

    let first_gate = all.len();
    for gate in &occluders.gates {
        let mut region = Region { gate: Some(gate.number), ..Region::EMPTY };
        for &(y, z, row) in &gate.rows {
            for (start, end) in runs(row & !occluders.solid.row(y, z)) {
                region.add_run(start..end, y, z);
                labels.fill_run(start..end, y, z, all.len());
            }
        }
        if region.volume > 0 {
            all.push(region);
        }
    }
    Regions { of_gates: first_gate..all.len(), of_leaves, all }
}

/// Adds a leaf's regions, by two-pass connected-component labelling of runs.
fn label_leaf(leaf: VoxelBox, blocked: &Voxels, labels: &mut Labels, regions: &mut Vec<Region>) {
    // Splits follow walls, so most leaves are all empty or all solid.
    let mask = leaf.row_mask();
    let first_row = blocked.row(leaf.min.y as usize, leaf.min.z as usize) & mask;
    if (first_row == 0 || first_row == mask) && leaf.rows().all(|(y, z)| blocked.row(y, z) & mask == first_row) {
        if first_row == 0 {
            for (y, z) in leaf.rows() {
                labels.fill_run(leaf.min.x as usize..leaf.max.x as usize, y, z, regions.len());
            }
            regions.push(Region { bounds: leaf, volume: leaf.volume(), gate: None });
        }
        return;
    }

    let ConnectedRuns { runs, row_starts, sets } = connect_runs(leaf, blocked);
    let first_region = regions.len();
    // A set's root is never above it, so roots can be replaced by labels in place.
    let mut label_of_set = sets.into_roots();
    for set in 0..label_of_set.len() {
        let root = label_of_set[set] as usize;
        if root == set && (regions.len() < MAX_REGIONS || regions.len() == first_region) {
            regions.push(Region::EMPTY);
        }
        label_of_set[set] = if root == set { regions.len() as u32 - 1 } else { label_of_set[root] };
    }

    for ((y, z), starts) in leaf.rows().zip(row_starts.windows(2)) {
        for run in &runs[starts[0]..starts[1]] {
            let label = label_of_set[run.set as usize] as usize;
            let xs = usize::from(run.start)..usize::from(run.end);
            regions[label].add_run(xs.clone(), y, z);
            labels.fill_run(xs, y, z, label);
        }
    }
}

/// Empty voxels next to each other in one row.
struct EmptyRun {
    start: u8,
    end: u8,
    set: u32,
}

struct ConnectedRuns {
    runs: Vec<EmptyRun>,
    /// For each row the index of its first run, and then the number of runs.
    row_starts: Vec<usize>,
    sets: UnionFind,
}

/// Finds a leaf's empty runs, and joins the sets of those that share a face.
fn connect_runs(leaf: VoxelBox, blocked: &Voxels) -> ConnectedRuns {
    let mask = leaf.row_mask();
    let rows_per_layer = leaf.size().y as usize;
    let mut found: Vec<EmptyRun> = Vec::new();
    let mut row_starts = vec![0];
    let mut sets = UnionFind::default();
    for (row, (y, z)) in leaf.rows().enumerate() {
        let runs_of = |row: usize| row_starts[row]..row_starts[row + 1];
        let below = if y > leaf.min.y as usize { runs_of(row - 1) } else { 0..0 };
        let behind = if z > leaf.min.z as usize { runs_of(row - rows_per_layer) } else { 0..0 };
        for (start, end) in runs(!blocked.row(y, z) & mask) {
            let mut own_set = None;
            for other in found[below.clone()].iter().chain(&found[behind.clone()]) {
                if usize::from(other.start) < end && start < usize::from(other.end) {
                    let set = *own_set.get_or_insert(other.set);
                    if set != other.set {
                        sets.join(set, other.set);
                    }
                }
            }
            found.push(EmptyRun { start: start as u8, end: end as u8, set: own_set.unwrap_or_else(|| sets.add()) });
        }
        row_starts.push(found.len());
    }
    ConnectedRuns { runs: found, row_starts, sets }
}

#[cfg(test)]
mod tests {
    use glam::IVec3;

    use super::*;

    #[test]
    fn a_staircase_of_voxels_separates_two_regions_until_one_is_missing() {
        let leaf = VoxelBox { min: IVec3::ZERO, max: IVec3::new(5, 5, 2) };
        let volumes = |missing_row: Option<(usize, usize)>| {
            let mut blocked = Voxels::default();
            for (y, z) in leaf.rows().filter(|&row| Some(row) != missing_row) {
                *blocked.row_mut(y, z) = 1 << y;
            }
            let mut regions = Vec::new();
            label_leaf(leaf, &blocked, &mut Labels::default(), &mut regions);
            regions.iter().map(|region| region.volume).collect::<Vec<_>>()
        };
        assert_eq!(volumes(None), [20, 20]);
        assert_eq!(volumes(Some((2, 1))), [41]);
    }
}
