//! A tile's BSP tree, down to where all leaves are of one cell.

use bakehouse_tome_query::Plane;

use super::bsp::{Bsp, Node};
use crate::polygon::Polygon;

pub struct CellTree<'a> {
    bsp: &'a Bsp,
    /// For each node, the cell of all leaves under it, if they have the same.
    only_cells: Vec<Option<u16>>,
}

pub enum Step {
    /// With the node above the plane. The one below it is the next.
    Split(Plane, usize),
    Cell(u16),
}

impl<'a> CellTree<'a> {
    pub fn new(bsp: &'a Bsp, cell_of_leaf: &[u16]) -> Self {
        let mut only_cells = vec![None; bsp.nodes.len()];
        for (index, node) in bsp.nodes.iter().enumerate().rev() {
            only_cells[index] = match *node {
                Node::Leaf(leaf) => Some(cell_of_leaf[leaf as usize]),
                Node::Split { upper, .. } => {
                    only_cells[index + 1].filter(|&cell| only_cells[upper as usize] == Some(cell))
                }
            };
        }
        Self { bsp, only_cells }
    }

    #[inline]
    pub fn step(&self, node: usize) -> Step {
        match (self.only_cells[node], &self.bsp.nodes[node]) {
            (None, &Node::Split { plane, upper, .. }) => Step::Split(plane, upper as usize),
            (cell, _) => Step::Cell(cell.unwrap_or_default()),
        }
    }

    /// Visits each cell with convex parts of a polygon that lie in it.
    pub fn distribute(&self, polygon: &Polygon, visit: &mut impl FnMut(u16, &Polygon)) {
        self.bsp.distribute_until(0, polygon, &|node| self.only_cells[node], visit);
    }
}
