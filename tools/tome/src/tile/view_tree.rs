//! The tree that finds a camera's cells: the tile's BSP tree, without the splits that few cameras gain from. A leaf that
//! lists too many cells is safe, and only lets more be seen.
//!
//! It is pruned as in Breiman et al., "Classification and Regression Trees" (1984): once within the tile, and again when
//! it is known which cells are left out.

use bakehouse_tome_query::format::{MAX_SHARED_ENTRIES, NO_CELL, ViewNode, ViewPlane};
use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::bsp::{Bsp, Node};
use super::input::TileInput;
use crate::graph::Cell;

/// A split is kept if it spares this many voxels of space from frustum culling. Fewer make the tome larger; more give
/// that to more cameras that stand close to a curved surface.
const VOXELS_PER_SPLIT: f32 = 20.0;
/// The weight of space that gets several cells, which costs a camera far less than getting none.
const SEVERAL_CELLS_WEIGHT: f32 = 0.07;
/// The weight of space behind single-sided surfaces, where few cameras are.
const BEHIND_WEIGHT: f32 = 0.05;

/// As the file stores it, with 16-bit indices.
#[derive(Clone, Default)]
pub struct ViewTree {
    pub planes: Vec<ViewPlane>,
    pub nodes: Vec<ViewNode>,
    pub lists: Vec<u16>,
    /// For each node, its voxels by how likely a camera is to be in each. The file has no need of these.
    pub weights: Vec<f32>,
}

/// In rising order.
type CellList = SmallVec<[u16; 8]>;

/// A node of a tree that is to be pruned. The lower child of a split is the next node.
enum Source {
    Split { plane: ViewPlane, upper: usize },
    Leaf { cells: CellList, weight: f32 },
}

struct Pruned {
    split: Option<(ViewPlane, Box<[Self; 2]>)>,
    cells: CellList,
    weight: f32,
    /// The weight of the space whose cell it does not tell, and the price of its splits.
    cost: f32,
}

pub fn build_view_tree(
    input: &TileInput,
    bsp: &Bsp,
    leaves: &[Cell],
    cell_of_leaf: &[u16],
    cells: &[Cell],
) -> ViewTree {
    let source = |node: usize| match bsp.nodes[node] {
        Node::Split { plane, upper, .. } => Source::Split {
            plane: ViewPlane { normal: plane.normal.as_vec3().into(), offset: plane.offset as f32 },
            upper: upper as usize,
        },
        Node::Leaf(leaf) => {
            let Cell { bounds, volume, .. } = leaves[leaf as usize];
            let cell = cell_of_leaf[leaf as usize];
            let is_in_view = input.view_volumes.iter().any(|volume| volume.overlaps(bounds));
            let share = if cells[usize::from(cell)].is_behind(input.backface_threshold) { BEHIND_WEIGHT } else { 1.0 };
            Source::Leaf { cells: smallvec![cell], weight: if is_in_view { volume.max(0.0) * share } else { 0.0 } }
        }
    };
    // Any cell may yet be left out.
    ViewTree::pruned(&source, 1.0)
}

impl ViewTree {
    /// A tree that knows no cell, for a tile that cameras are not looked up in.
    pub fn unknown() -> Self {
        Self::pruned(&|_| Source::Leaf { cells: smallvec![NO_CELL], weight: 0.0 }, 1.0)
    }

    /// With new numbers for the cells, of which [`NO_CELL`] is for one that is left out.
    pub fn renumbered(&self, numbers: &[u16]) -> Self {
        let source = |node: usize| {
            let ViewNode { plane, next } = self.nodes[node];
            let next = usize::from(next);
            if plane != ViewNode::LEAF {
                return Source::Split { plane: self.planes[usize::from(plane)], upper: next };
            }
            let old_cells = &self.lists[next + 1..][..self.lists[next].into()];
            let cells = tidy(old_cells.iter().map(|&cell| numbers[usize::from(cell)]).collect());
            Source::Leaf { weight: if cells[..] == [NO_CELL] { 0.0 } else { self.weights[node] }, cells }
        };
        Self::pruned(&source, SEVERAL_CELLS_WEIGHT)
    }

    /// Splits cost more until the indices fit.
    fn pruned(source: &impl Fn(usize) -> Source, several_cells_weight: f32) -> Self {
        let mut split_price = VOXELS_PER_SPLIT;
        loop {
            let mut tree = Self::default();
            if tree.append(&prune(source, 0, split_price, several_cells_weight), &mut HashMap::default()).is_some() {
                return tree;
            }
            split_price *= 2.0;
        }
    }

    /// Appends the nodes in preorder. `None` if an index would not fit.
    fn append(&mut self, tree: &Pruned, plane_numbers: &mut HashMap<[u32; 4], usize>) -> Option<()> {
        self.weights.push(tree.weight);
        let Some((plane, children)) = &tree.split else {
            let next = self.store_list(&tree.cells).try_into().ok()?;
            self.nodes.push(ViewNode { plane: ViewNode::LEAF, next });
            return Some(());
        };
        let number = *plane_numbers.entry(bytemuck::cast(*plane)).or_insert_with(|| {
            self.planes.push(*plane);
            self.planes.len() - 1
        });
        let index = self.nodes.len();
        // There are fewer planes than nodes, so if those fit, these do.
        self.nodes.push(ViewNode { plane: number as u16, next: 0 });
        self.append(&children[0], plane_numbers)?;
        self.nodes[index].next = self.nodes.len().try_into().ok()?;
        self.append(&children[1], plane_numbers)
    }

    /// Returns where the list starts. Neighbouring leaves often have the same one, so a recent copy is shared.
    fn store_list(&mut self, cells: &[u16]) -> usize {
        let count = cells.len() as u16;
        let recent = self.lists.len().saturating_sub(MAX_SHARED_ENTRIES);
        let is_copy = |stored: &[u16]| stored[0] == count && stored[1..] == *cells;
        if let Some(offset) = self.lists[recent..].windows(cells.len() + 1).rposition(is_copy) {
            return recent + offset;
        }
        let start = self.lists.len();
        self.lists.push(count);
        self.lists.extend_from_slice(cells);
        start
    }
}

fn prune(source: &impl Fn(usize) -> Source, node: usize, split_price: f32, several_cells_weight: f32) -> Pruned {
    let leaf = |cells: CellList, weight: f32| {
        let share = if cells[..] == [NO_CELL] {
            1.0
        } else if cells.len() > 1 {
            several_cells_weight
        } else {
            0.0
        };
        Pruned { split: None, cells, weight, cost: weight * share }
    };
    let (plane, upper) = match source(node) {
        Source::Split { plane, upper } => (plane, upper),
        Source::Leaf { cells, weight } => return leaf(cells, weight),
    };
    let [below, above] = [node + 1, upper].map(|child| prune(source, child, split_price, several_cells_weight));
    let joined = leaf(tidy(below.cells.iter().chain(&above.cells).copied().collect()), below.weight + above.weight);
    let cost = below.cost + above.cost + split_price;
    if joined.cost <= cost { joined } else { Pruned { split: Some((plane, Box::new([below, above]))), cost, ..joined } }
}

/// A list that has [`NO_CELL`] needs no other.
fn tidy(mut cells: CellList) -> CellList {
    cells.sort();
    cells.dedup();
    if cells.last() == Some(&NO_CELL) { smallvec![NO_CELL] } else { cells }
}
