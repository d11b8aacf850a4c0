//! Labels the connected empty regions of each leaf, and the voxels of each gate.

use bakehouse_geometry::UnionFind;

use super::block::Block;
use super::openings::axes_along;
use super::voxels::{Row, SIDE, Voxels, runs};

/// The label of a solid voxel.
pub const SOLID: u16 = u16::MAX;
/// Past this many regions, a leaf's are taken as one, which can only let more be seen.
const MOST_REGIONS: usize = 40_000;

/// A number for each voxel of a tile.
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

    /// Appends one line of a block's layer of voxels. The layer is across `axis`; see [`axes_along`].
    pub fn read_line(&self, block: Block, axis: usize, layer: usize, line: usize, labels: &mut Vec<u16>) {
        let inner = axes_along(axis).0;
        let along = block.low[inner] as usize..block.high[inner] as usize;
        match axis {
            0 => labels.extend(along.map(|y| self.0[layer + SIDE * (y + SIDE * line)])),
            1 => labels.extend_from_slice(&self.row(layer, line)[along]),
            _ => labels.extend_from_slice(&self.row(line, layer)[along]),
        }
    }

    pub fn clear(&mut self) {
        self.0.fill(SOLID);
    }

    #[inline]
    fn fill(&mut self, start: usize, end: usize, y: usize, z: usize, label: u16) {
        self.0[SIDE * (y + SIDE * z)..][start..end].fill(label);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub block: Block,
    /// In voxels.
    pub volume: i32,
    /// The tile's own number for the gate whose voxels these are.
    pub gate: Option<u32>,
}

impl Region {
    const NEW: Self = Self { block: Block::NONE, volume: 0, gate: None };

    #[inline]
    fn take(&mut self, label: usize, (start, end): (usize, usize), y: usize, z: usize, labels: &mut Labels) {
        (self.block, self.volume) =
            (self.block.union(Block::run(start, end, y, z)), self.volume + (end - start) as i32);
        labels.fill(start, end, y, z, label as u16);
    }
}

/// Adds a leaf's regions. Voxels are connected through faces, never through what is `blocked`.
pub fn label_leaf(leaf: Block, blocked: &Voxels, labels: &mut Labels, regions: &mut Vec<Region>) {
    let (mask, height) = (leaf.mask(), leaf.size().y as usize);
    // Cuts follow walls, so most leaves are all air or all wall.
    let first_row = blocked.row(leaf.low.y as usize, leaf.low.z as usize) & mask;
    if (first_row == 0 || first_row == mask) && leaf.rows().all(|(y, z)| blocked.row(y, z) & mask == first_row) {
        if first_row == 0 {
            let (start, end) = (leaf.low.x as usize, leaf.high.x as usize);
            leaf.rows().for_each(|(y, z)| labels.fill(start, end, y, z, regions.len() as u16));
            regions.push(Region { block: leaf, volume: leaf.volume(), gate: None });
        }
        return;
    }
    // Each row's runs, with the set that each is in.
    let (mut sets, mut found, mut row_ends) = (UnionFind::default(), Vec::<(u8, u8, u32)>::new(), vec![0]);
    for (y, z) in leaf.rows() {
        let row = row_ends.len() - 1;
        let earlier = |is_inside: bool, back: usize| {
            if is_inside { row_ends[row - back]..row_ends[row - back + 1] } else { 0..0 }
        };
        let beside = [earlier(y > leaf.low.y as usize, 1), earlier(z > leaf.low.z as usize, height)];
        for (start, end) in runs(!blocked.row(y, z) & mask) {
            let mut own = None;
            for &(other_start, other_end, set) in beside.iter().flat_map(|range| &found[range.clone()]) {
                if usize::from(other_start) < end && start < usize::from(other_end) && *own.get_or_insert(set) != set {
                    sets.join(own.unwrap_or(set), set);
                }
            }
            found.push((start as u8, end as u8, own.unwrap_or_else(|| sets.add())));
        }
        row_ends.push(found.len());
    }
    let (mut label_of, first) = (sets.into_roots(), regions.len());
    for set in 0..label_of.len() {
        let root = label_of[set] as usize;
        if root == set && (regions.len() < MOST_REGIONS || regions.len() == first) {
            regions.push(Region::NEW);
        }
        label_of[set] = if root == set { regions.len() as u32 - 1 } else { label_of[root] };
    }
    for ((y, z), ends) in leaf.rows().zip(row_ends.windows(2)) {
        for &(start, end, set) in &found[ends[0]..ends[1]] {
            let label = label_of[set as usize] as usize;
            regions[label].take(label, (start.into(), end.into()), y, z, labels);
        }
    }
}

/// Adds one region for a gate's voxels, if there are any.
pub fn label_gate(
    gate: u32,
    rows: impl Iterator<Item = (usize, usize, Row)>,
    labels: &mut Labels,
    regions: &mut Vec<Region>,
) {
    let mut region = Region { gate: Some(gate), ..Region::NEW };
    rows.for_each(|(y, z, row)| runs(row).for_each(|run| region.take(regions.len(), run, y, z, labels)));
    regions.extend((region.volume > 0).then_some(region));
}

#[cfg(test)]
mod tests {
    use glam::IVec3;

    use super::*;

    #[test]
    fn a_staircase_of_voxels_parts_two_regions_until_one_is_missing() {
        let leaf = Block { low: IVec3::ZERO, high: IVec3::new(5, 5, 2) };
        let count = |missing: usize| {
            let (mut blocked, mut regions) = (Voxels::default(), Vec::new());
            leaf.rows().filter(|&(y, z)| y + 5 * z != missing).for_each(|(y, z)| *blocked.row_mut(y, z) = 1 << y);
            label_leaf(leaf, &blocked, &mut Labels::default(), &mut regions);
            regions.iter().map(|region| region.volume).collect::<Vec<_>>()
        };
        assert_eq!((count(99), count(7)), (vec![20, 20], vec![41]));
    }
}
