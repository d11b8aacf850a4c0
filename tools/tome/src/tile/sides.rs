//! Which cells lie where on one side of a tile, to be matched with the next tile.

use bakehouse_tome_query::Plane;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec2};

use super::TILE;
use super::cell_tree::CellTree;
use crate::polygon::Polygon;

/// Convex patches that together cover the side.
#[derive(Clone, Default)]
pub struct TileSide {
    pub patches: Vec<Patch>,
    /// Along the two axes after the side's own, anticlockwise.
    pub corners: Vec<Vec2>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Patch {
    pub cell: u32,
    /// Where its corners end; they start where the last patch's end.
    pub corner_end: u32,
}

impl TileSide {
    /// `side` counts from -X to +Z.
    pub fn new(tree: &CellTree, side: usize) -> Self {
        let mut patches = Self::default();
        let face = Polygon::across(Plane::around(TILE)[side], TILE);
        tree.distribute(&face, &mut |cell, patch| patches.add_patch(cell, patch, side / 2));
        patches
    }

    /// A side that is all one cell.
    pub fn whole(cell: u16) -> Self {
        let mut side = Self::default();
        side.add_patch(cell, &Polygon::across(Plane::across(2, 0.0), TILE), 2);
        side
    }

    /// Each patch's cell and corners.
    pub fn polygons(&self) -> impl Iterator<Item = (u16, &[Vec2])> {
        let starts = [0].into_iter().chain(self.patches.iter().map(|patch| patch.corner_end));
        starts
            .zip(&self.patches)
            .map(|(start, patch)| (patch.cell as u16, &self.corners[start as usize..patch.corner_end as usize]))
    }

    fn add_patch(&mut self, cell: u16, face: &Polygon, axis: usize) {
        let flatten = |corner: &DVec3| Vec2::new(corner[(axis + 1) % 3] as f32, corner[(axis + 2) % 3] as f32);
        self.corners.extend(face.corners().iter().map(flatten));
        self.patches.push(Patch { cell: cell.into(), corner_end: self.corners.len() as u32 });
    }
}
