//! One tile's cells, read and checked.

use std::ops::Range;

use glam::Vec3A;

use crate::Error;
use crate::error::ensure;
use crate::format::{
    Cell, MAX_SHARED_ENTRIES, NO_CELL, NO_GATE, Portal, SmallBox, TILE_SIDE, Target, ViewNode, ViewStep, take_records,
};

/// Each split takes at least one voxel off a side of the tile.
const MAX_VIEW_TREE_DEPTH: usize = 3 * TILE_SIDE as usize;
/// A target's box reaches a voxel outside the tile, and is stored with one added to each plane.
const MAX_PLANE: i32 = TILE_SIDE + 2;

/// A loaded tile. Every index in it is in range.
#[derive(Clone, Debug)]
pub struct Tile {
    cells: Vec<Cell>,
    portals: Vec<Portal>,
    targets: Vec<Target>,
    view_nodes: Vec<ViewNode>,
    view_lists: Vec<u16>,
    /// The portals on the tile's faces, sorted by side. Each names this tile's cell, not the neighbour's.
    entrances: Vec<Portal>,
}

/// What a tile's indices must stay below.
pub(crate) struct IndexLimits {
    /// The number of cells in this tile, then in the one on each side.
    pub cells: [u32; 7],
    pub objects: usize,
    pub gates: usize,
}

impl Tile {
    pub(crate) fn read(mut bytes: &[u8], limits: &IndexLimits) -> Result<Self, Error> {
        let bytes = &mut bytes;
        let [cell_count, portal_count, target_count, node_count, list_count] = take_records::<[u32; 5]>(bytes, 1)?[0];
        let mut tile = Self {
            cells: take_records(bytes, cell_count)?,
            portals: take_records(bytes, portal_count)?,
            targets: take_records(bytes, target_count)?,
            view_nodes: take_records(bytes, node_count)?,
            view_lists: take_records(bytes, list_count)?,
            entrances: Vec::new(),
        };
        tile.validate(limits)?;

        let entrances_of = |cell: usize| {
            let on_faces = tile.portals(cell).iter().filter(|portal| portal.side != 0);
            on_faces.map(move |&portal| Portal { cell: cell as u16, ..portal })
        };
        tile.entrances = (0..tile.cells.len()).flat_map(entrances_of).collect();
        tile.entrances.sort_by_key(|portal| portal.side);
        Ok(tile)
    }

    /// Its cells.
    #[inline]
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The portals that lead out of a cell.
    #[inline]
    pub fn portals(&self, cell: usize) -> &[Portal] {
        &self.portals[self.record_range(cell, |cell| cell.portal_end)]
    }

    /// The parts of objects that may be seen from within a cell.
    #[inline]
    pub fn targets(&self, cell: usize) -> &[Target] {
        &self.targets[self.record_range(cell, |cell| cell.target_end)]
    }

    /// The portals that lead into the tile through one side.
    pub(crate) fn entrances(&self, side: usize) -> &[Portal] {
        let start = |side: usize| self.entrances.partition_point(|portal| usize::from(portal.side) < side);
        &self.entrances[start(side)..start(side + 1)]
    }

    /// Visits each cell under a node of the view tree that may have a voxel in a box, some more than once.
    pub(crate) fn visit_cells(&self, node: usize, min: Vec3A, max: Vec3A, visit: &mut dyn FnMut(usize)) {
        match self.view_nodes[node].step() {
            ViewStep::Split { axis, plane, upper } => {
                if min[axis] <= f32::from(plane) {
                    self.visit_cells(node + 1, min, max, visit);
                }
                if max[axis] >= f32::from(plane) {
                    self.visit_cells(upper, min, max, visit);
                }
            }
            ViewStep::Leaf(list) => {
                for &cell in self.view_list(list).unwrap_or_default() {
                    visit(cell.into());
                }
            }
        }
    }

    fn view_list(&self, start: usize) -> Option<&[u16]> {
        let (&count, cells) = self.view_lists.get(start..)?.split_first()?;
        cells.get(..count.into())
    }

    /// A cell's portals or targets start where those of the cell before it end.
    #[inline]
    fn record_range(&self, cell: usize, end_of: impl Fn(&Cell) -> u32) -> Range<usize> {
        let start = cell.checked_sub(1).map_or(0, |previous| end_of(&self.cells[previous]));
        start as usize..end_of(&self.cells[cell]) as usize
    }

    fn validate(&self, limits: &IndexLimits) -> Result<(), Error> {
        let is_valid_cell = |(index, cell): (usize, &Cell)| {
            is_valid_box(cell.bounds)
                && (cell.gate == NO_GATE || (cell.gate as usize) < limits.gates)
                && self.portals.get(self.record_range(index, |cell| cell.portal_end)).is_some()
                && self.targets.get(self.record_range(index, |cell| cell.target_end)).is_some()
        };
        let has_stated_cells = self.cells.len() == limits.cells[0] as usize;
        ensure(has_stated_cells && self.cells.iter().enumerate().all(is_valid_cell), "a tile's cells")?;

        let is_valid_portal = |portal: &Portal| {
            let Some(&cell_count) = limits.cells.get(usize::from(portal.side)) else { return false };
            let leads_to_open_tile = portal.cell == NO_CELL && portal.side != 0;
            is_valid_box(portal.bounds) && (u32::from(portal.cell) < cell_count || leads_to_open_tile)
        };
        ensure(self.portals.iter().all(is_valid_portal), "a tile's portals")?;

        let is_valid_target =
            |target: &Target| is_valid_box(target.bounds) && (target.object as usize) < limits.objects;
        ensure(self.targets.iter().all(is_valid_target), "a tile's targets")?;

        ensure(self.has_short_lists() && self.subtree_end(0, 0) == Some(self.view_nodes.len()), "a tile's view tree")
    }

    /// If every leaf could name one long list, loading and seeding would take time in the square of the tile's size.
    fn has_short_lists(&self) -> bool {
        let unshared_entries = |node: &ViewNode| match node.step() {
            ViewStep::Leaf(list) => self.view_list(list).map_or(0, <[u16]>::len).saturating_sub(MAX_SHARED_ENTRIES),
            ViewStep::Split { .. } => 0,
        };
        self.view_nodes.iter().map(unshared_entries).try_fold(self.view_lists.len(), usize::checked_sub).is_some()
    }

    /// The index after a subtree's last node. `None` unless its nodes are in preorder and list only cells that exist.
    fn subtree_end(&self, node: usize, depth: usize) -> Option<usize> {
        if depth >= MAX_VIEW_TREE_DEPTH {
            return None;
        }
        match self.view_nodes.get(node)?.step() {
            ViewStep::Split { upper, .. } => {
                let lower_end = self.subtree_end(node + 1, depth + 1)?;
                if lower_end == upper { self.subtree_end(upper, depth + 1) } else { None }
            }
            ViewStep::Leaf(list) => {
                self.view_list(list)?.iter().all(|&cell| usize::from(cell) < self.cells.len()).then_some(node + 1)
            }
        }
    }
}

fn is_valid_box([min, max]: SmallBox) -> bool {
    (0..3).all(|axis| min[axis] <= max[axis] && i32::from(max[axis]) <= MAX_PLANE)
}
