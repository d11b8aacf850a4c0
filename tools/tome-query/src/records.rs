//! One tile's records, read and checked.

use std::ops::Range;

use crate::Error;
use crate::error::ensure;
use crate::format::{
    Cell, MAX_SHARED_ENTRIES, MAX_VIEW_TREE_DEPTH, NO_CELL, NO_GATE, Portal, SmallBox, Target, ViewNode, ViewPlane,
    take_records,
};
use crate::space::SIDES;

/// A tile as it was read, of whichever version.
#[derive(Clone, Debug)]
pub struct Records {
    pub cells: Vec<Cell>,
    pub portals: Vec<Portal>,
    pub targets: Vec<Target>,
    pub view_steps: Vec<ViewStep>,
    pub view_lists: Vec<u16>,
}

/// A node of the view tree, which finds the cells at a point.
#[derive(Clone, Copy, Debug)]
pub enum ViewStep {
    /// The node below the plane is the next one.
    Split { plane: ViewPlane, upper: u32 },
    /// Where its list starts.
    Leaf(u32),
}

/// What a tile's indices must stay below.
pub struct IndexLimits {
    /// The number of cells in this tile, then in the one on each side.
    pub cells: [u32; SIDES],
    pub objects: usize,
    pub gates: usize,
}

impl Records {
    pub fn read(mut bytes: &[u8]) -> Result<Self, Error> {
        let bytes = &mut bytes;
        let [cell_count, portal_count, target_count, plane_count, node_count, list_count] =
            take_records::<[u32; 6]>(bytes, 1)?[0];
        let cells = take_records(bytes, cell_count)?;
        let portals = take_records(bytes, portal_count)?;
        let targets = take_records(bytes, target_count)?;
        let planes: Vec<ViewPlane> = take_records(bytes, plane_count)?;
        let unpack = |ViewNode { plane, next }| match plane {
            ViewNode::LEAF => Some(ViewStep::Leaf(next.into())),
            _ => Some(ViewStep::Split { plane: *planes.get(usize::from(plane))?, upper: next.into() }),
        };
        let view_steps = take_records(bytes, node_count)?.into_iter().map(unpack).collect::<Option<_>>();
        let view_steps = view_steps.ok_or(Error::Damaged("a tile's view tree"))?;
        Ok(Self { cells, portals, targets, view_steps, view_lists: take_records(bytes, list_count)? })
    }

    pub fn portals(&self, cell: usize) -> &[Portal] {
        &self.portals[self.record_range(cell, |cell| cell.portal_end)]
    }

    pub fn targets(&self, cell: usize) -> &[Target] {
        &self.targets[self.record_range(cell, |cell| cell.target_end)]
    }

    /// A cell's portals or targets start where those of the cell before it end.
    fn record_range(&self, cell: usize, end_of: impl Fn(&Cell) -> u32) -> Range<usize> {
        let start = cell.checked_sub(1).map_or(0, |previous| end_of(&self.cells[previous]));
        start as usize..end_of(&self.cells[cell]) as usize
    }

    pub fn validate(&self, limits: &IndexLimits) -> Result<(), Error> {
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

        ensure(self.has_short_lists() && self.subtree_end(0, 0) == Some(self.view_steps.len()), "a tile's view tree")
    }

    /// If every leaf could name one long list, loading and seeding would take time in the square of the tile's size.
    fn has_short_lists(&self) -> bool {
        let unshared_entries = |step: &ViewStep| match *step {
            ViewStep::Leaf(list) => {
                view_list(&self.view_lists, list).map_or(0, <[u16]>::len).saturating_sub(MAX_SHARED_ENTRIES)
            }
            ViewStep::Split { .. } => 0,
        };
        self.view_steps.iter().map(unshared_entries).try_fold(self.view_lists.len(), usize::checked_sub).is_some()
    }

    /// The index after a subtree's last node. `None` unless its nodes are in preorder and list only cells that exist.
    fn subtree_end(&self, node: usize, depth: usize) -> Option<usize> {
        if depth >= MAX_VIEW_TREE_DEPTH {
            return None;
        }
        match *self.view_steps.get(node)? {
            ViewStep::Split { upper, .. } => {
                let lower_end = self.subtree_end(node + 1, depth + 1)?;
                if lower_end == upper as usize { self.subtree_end(lower_end, depth + 1) } else { None }
            }
            ViewStep::Leaf(list) => {
                let is_valid = |&cell: &u16| cell == NO_CELL || usize::from(cell) < self.cells.len();
                view_list(&self.view_lists, list)?.iter().all(is_valid).then_some(node + 1)
            }
        }
    }
}

fn is_valid_box([min, max]: SmallBox) -> bool {
    (0..3).all(|axis| min[axis] <= max[axis])
}

pub fn view_list(lists: &[u16], start: u32) -> Option<&[u16]> {
    let (&count, cells) = lists.get(start as usize..)?.split_first()?;
    cells.get(..count.into())
}
