//! One tile, laid out for queries.

use crate::Error;
use crate::batch::{Batch, LANES, pack_portal};
use crate::format::{Cell, Portal, SmallBox, Target};
use crate::records::{IndexLimits, Records, ViewStep, view_list};
use crate::space::SIDES;

/// A loaded tile. Every index in it is in range.
#[derive(Clone, Debug)]
pub struct Tile {
    cells: Vec<LoadedCell>,
    /// For each side, where the portals on that face are. Each names this tile's cell, not the neighbour's.
    entrances: [Contents; SIDES],
    batches: Vec<Batch>,
    view_steps: Vec<ViewStep>,
    view_lists: Vec<u16>,
}

/// A cell, in half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct LoadedCell {
    /// As in [`Cell`].
    pub bounds: SmallBox,
    /// As in [`Cell`].
    pub flags: u32,
    /// As in [`Cell`].
    pub gate: u32,
    pub(crate) contents: Contents,
}

/// Some portals, and then some targets, which fill batches from the start of one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contents {
    first_batch: u32,
    pub portal_count: u32,
    /// Of both.
    pub count: u32,
}

impl Tile {
    pub(crate) fn new(records: Records, limits: &IndexLimits) -> Result<Self, Error> {
        records.validate(limits)?;
        let mut batches = Vec::new();
        let mut append = |portals: &[Portal], targets: &[Target]| {
            let first_batch = batches.len() as u32;
            let packed_targets = targets.iter().map(|target| (target.bounds, target.object));
            Batch::append(&mut batches, portals.iter().map(pack_portal).chain(packed_targets));
            Contents { first_batch, portal_count: portals.len() as u32, count: (portals.len() + targets.len()) as u32 }
        };
        let load = |(index, &Cell { bounds, flags, gate, .. })| LoadedCell {
            bounds,
            flags,
            gate,
            contents: append(records.portals(index), records.targets(index)),
        };
        let cells: Vec<LoadedCell> = records.cells.iter().enumerate().map(load).collect();

        let mut on_sides: [Vec<Portal>; SIDES] = Default::default();
        for cell in 0..cells.len() {
            for portal in records.portals(cell).iter().filter(|portal| portal.side != 0) {
                on_sides[usize::from(portal.side)].push(Portal { cell: cell as u16, ..*portal });
            }
        }
        let entrances = on_sides.map(|portals| append(&portals, &[]));
        batches.shrink_to_fit();
        let Records { view_steps, view_lists, .. } = records;
        Ok(Self { cells, entrances, batches, view_steps, view_lists })
    }

    /// Its cells.
    #[inline]
    pub fn cells(&self) -> &[LoadedCell] {
        &self.cells
    }

    /// The portals that lead out of a cell.
    pub fn portals(&self, cell: usize) -> impl ExactSizeIterator<Item = Portal> {
        let contents = self.cells[cell].contents;
        (0..contents.portal_count as usize)
            .map(move |index| self.batches(contents)[index / LANES].portal(index % LANES))
    }

    /// The portals that lead into the tile through one side.
    #[inline]
    pub(crate) fn entrances(&self, side: usize) -> Contents {
        self.entrances[side]
    }

    #[inline]
    pub(crate) fn batches(&self, contents: Contents) -> &[Batch] {
        &self.batches[contents.first_batch as usize..][..(contents.count as usize).div_ceil(LANES)]
    }

    /// A node of the view tree. The root is the first.
    pub(crate) fn view_step(&self, node: usize) -> ViewStep {
        self.view_steps[node]
    }

    /// The cells of a leaf of the view tree. `NO_CELL` stands for space whose cells were left out.
    pub(crate) fn leaf_cells(&self, list: u32) -> &[u16] {
        view_list(&self.view_lists, list).unwrap_or_default()
    }
}
