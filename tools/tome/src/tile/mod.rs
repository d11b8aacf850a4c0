//! Bakes one tile from the triangles in it and nothing else, so that it can be cached by them.
//!
//! The tile is cut into convex leaves on the occluders' own planes, so every gap between those is a face between two
//! leaves, however narrow it is. Leaves are then merged into cells, and the faces that remain become portals. This is the
//! cell-and-portal graph of Teller and Séquin, "Visibility Preprocessing for Interactive Walkthroughs" (1991).

mod bsp;
mod cell_tree;
mod cells;
mod cover;
mod faces;
mod input;
mod occluders;
pub mod sides;
mod simplify;
mod splitter;
mod targets;
pub mod view_tree;

use bakehouse_tome_query::format::{NO_GATE, TILE_SIDE};
use glam::DVec3;

pub use self::cells::{MERGE_RULE, PORTAL_SLACK};
pub use self::input::{NO_TARGET, TileBox, TileInput, TileTriangle};
use self::sides::TileSide;
use self::view_tree::ViewTree;
use crate::graph::CellGraph;

/// The lowest and highest corner of a tile.
pub const TILE: [DVec3; 2] = [DVec3::ZERO, DVec3::splat(TILE_SIDE as f64)];

/// Its gates and targets are numbered as in its input.
#[derive(Clone)]
pub struct BakedTile {
    pub graph: CellGraph,
    pub view_tree: ViewTree,
    /// From -X to +Z.
    pub sides: [TileSide; 6],
}

impl BakedTile {
    /// Gives its targets' objects and its gates other numbers.
    pub fn renumber(&mut self, mut object: impl FnMut(u32) -> u32, mut gate: impl FnMut(u32) -> u32) {
        for target in &mut self.graph.targets {
            target.object = object(target.object);
        }
        for cell in self.graph.cells.iter_mut().filter(|cell| cell.gate != NO_GATE) {
            cell.gate = gate(cell.gate);
        }
    }
}

pub fn bake_tile(input: &TileInput) -> BakedTile {
    let (occluders, parts) = occluders::find_occluders(input);
    let bsp = bsp::build_bsp(&occluders, parts, input.tolerance);
    let faces = faces::find_faces(&bsp, &occluders, input.tolerance);
    let (mut cells, cell_of_leaf) = cells::merge_leaves(&faces, &bsp.blocks);
    let portals = cells::find_portals(&faces.inner, &cell_of_leaf, &mut cells, input.tolerance as f32);
    let tree = cell_tree::CellTree::new(&bsp, &cell_of_leaf);
    let targets = targets::assign_targets(input, &tree, cells.len());
    BakedTile {
        view_tree: view_tree::build_view_tree(input, &bsp, &faces.leaves, &cell_of_leaf, &cells),
        sides: std::array::from_fn(|side| TileSide::new(&tree, side)),
        graph: CellGraph { cells, portals, targets },
    }
}
