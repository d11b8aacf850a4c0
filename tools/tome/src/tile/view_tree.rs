//! Builds the k-d tree that finds a camera's cells. A query also tests each cell's box, so the tree need only separate
//! cells whose boxes overlap. A leaf that lists too many cells is safe, and only lets more be seen.

use std::ops::Range;

use bakehouse_tome_query::format::{MAX_SHARED_ENTRIES, ViewNode, ViewStep};

use super::kd_tree::KdTree;
use super::merge::Cells;
use super::regions::{Labels, Regions, SOLID};
use super::voxel_box::VoxelBox;

/// A leaf with more cells than this is split even if their boxes are apart. Longer lists make the tree smaller, and a
/// query's first step slower.
const MAX_LIST_LENGTH: usize = 12;
/// A leaf with no side longer than this, in voxels, is never split.
const MIN_LEAF_SIDE: i32 = 8;
/// Boxes that overlap by no more than this many voxels count as apart, since a query grows each by a voxel anyway.
const MAX_IGNORED_OVERLAP: i32 = 2;

/// Each leaf lists its cells in rising order.
type ViewTree = KdTree<Vec<u16>>;

/// The tree's nodes and lists, as the file stores them. It starts from the tree that made the regions.
pub fn build_view_tree(
    region_tree: &KdTree<VoxelBox>,
    regions: &Regions,
    labels: &Labels,
    cells: &Cells,
    view_volumes: &[VoxelBox],
) -> (Vec<u32>, Vec<u16>) {
    let mut builder = ViewTreeBuilder { regions, labels, cells, view_volumes, next_leaf: 0 };
    let tree = builder.convert_subtree(region_tree, VoxelBox::TILE);

    let mut nodes = Vec::new();
    let mut lists = Vec::new();
    flatten_tree(&tree, &mut nodes, &mut lists);
    (nodes, lists)
}

struct ViewTreeBuilder<'a> {
    regions: &'a Regions,
    labels: &'a Labels,
    cells: &'a Cells,
    /// Where cameras may be. Nothing is split outside these.
    view_volumes: &'a [VoxelBox],
    /// An index into [`Regions::of_leaves`], which is in preorder.
    next_leaf: usize,
}

impl ViewTreeBuilder<'_> {
    fn convert_subtree(&mut self, subtree: &KdTree<VoxelBox>, bounds: VoxelBox) -> ViewTree {
        match *subtree {
            KdTree::Leaf(_) => {
                let (_, labels) = self.regions.of_leaves[self.next_leaf].clone();
                self.next_leaf += 1;
                self.refine_leaf(bounds, self.candidate_cells(bounds, labels))
            }
            KdTree::Split { axis, plane, ref children } => {
                let halves = bounds.split(axis, plane);
                let children = [0, 1].map(|side| self.convert_subtree(&children[side], halves[side]));
                self.join_children(bounds, axis, plane, children)
            }
        }
    }

    /// The cells of a leaf's own regions, and of the gates whose boxes reach into it.
    fn candidate_cells(&self, leaf: VoxelBox, own_labels: Range<usize>) -> Vec<u16> {
        let cells = own_labels.chain(self.regions.of_gates.clone()).map(|label| self.cells.cell_of(label as u16));
        sorted_unique(cells.filter(|&cell| self.cell_bounds(cell).intersection(leaf).volume() > 0).collect())
    }

    /// Halves a leaf until the boxes of its cells are apart.
    fn refine_leaf(&self, bounds: VoxelBox, cells: Vec<u16>) -> ViewTree {
        let axis = bounds.size().max_position();
        if bounds.size()[axis] <= MIN_LEAF_SIDE || self.can_be_leaf(bounds, &cells) {
            return KdTree::Leaf(cells);
        }
        let plane = bounds.min[axis].midpoint(bounds.max[axis]);
        let children = bounds.split(axis, plane).map(|half| self.refine_leaf(half, self.cells_with_voxels_in(half)));
        self.join_children(bounds, axis, plane, children)
    }

    /// A split, or one leaf if that serves as well.
    fn join_children(&self, bounds: VoxelBox, axis: usize, plane: i32, children: [ViewTree; 2]) -> ViewTree {
        if let [KdTree::Leaf(below), KdTree::Leaf(above)] = &children {
            let both = sorted_unique([&below[..], &above[..]].concat());
            if below == above || self.can_be_leaf(bounds, &both) {
                return KdTree::Leaf(both);
            }
        }
        KdTree::Split { axis, plane, children: Box::new(children) }
    }

    fn can_be_leaf(&self, bounds: VoxelBox, cells: &[u16]) -> bool {
        if self.view_volumes.iter().all(|volume| volume.intersection(bounds).volume() == 0) {
            return true;
        }
        let overlap = |a: u16, b: u16| {
            let shared = self.cell_bounds(a).intersection(self.cell_bounds(b)).intersection(bounds);
            shared.size().min_element() > MAX_IGNORED_OVERLAP
        };
        let overlaps_earlier = |index: usize| cells[..index].iter().any(|&other| overlap(cells[index], other));
        cells.len() <= MAX_LIST_LENGTH && !(0..cells.len()).any(overlaps_earlier)
    }

    fn cell_bounds(&self, cell: u16) -> VoxelBox {
        self.cells.all[usize::from(cell)].bounds
    }

    fn cells_with_voxels_in(&self, bounds: VoxelBox) -> Vec<u16> {
        let mut labels = Vec::new();
        let mut previous_row = &[][..];
        for (y, z) in bounds.rows() {
            let row = &self.labels.row(y, z)[bounds.min.x as usize..bounds.max.x as usize];
            if row == previous_row {
                continue;
            }
            for run in row.chunk_by(|a, b| a == b) {
                if run[0] != SOLID && !labels.contains(&run[0]) {
                    labels.push(run[0]);
                }
            }
            previous_row = row;
        }
        sorted_unique(labels.into_iter().map(|label| self.cells.cell_of(label)).collect())
    }
}

fn sorted_unique(mut cells: Vec<u16>) -> Vec<u16> {
    cells.sort_unstable();
    cells.dedup();
    cells
}

/// Appends the nodes in preorder.
fn flatten_tree(tree: &ViewTree, nodes: &mut Vec<u32>, lists: &mut Vec<u16>) {
    match *tree {
        KdTree::Leaf(ref cells) => nodes.push(ViewNode::new(ViewStep::Leaf(store_list(cells, lists))).0),
        KdTree::Split { axis, plane, ref children } => {
            // The node is filled in once the index of its upper child is known.
            let index = nodes.len();
            nodes.push(0);
            flatten_tree(&children[0], nodes, lists);
            nodes[index] = ViewNode::new(ViewStep::Split { axis, plane: plane as u8, upper: nodes.len() }).0;
            flatten_tree(&children[1], nodes, lists);
        }
    }
}

/// Returns where the list starts. Neighbouring leaves often have the same one, so a recent copy is shared.
fn store_list(cells: &[u16], lists: &mut Vec<u16>) -> usize {
    let list = [&[cells.len() as u16][..], cells].concat();
    let recent = lists.len().saturating_sub(MAX_SHARED_ENTRIES);
    if let Some(offset) = lists[recent..].windows(list.len()).position(|stored| stored == list) {
        return recent + offset;
    }
    let start = lists.len();
    lists.extend(list);
    start
}
