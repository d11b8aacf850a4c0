//! The cells of one tile with their portals and targets, in voxels from the tile's corner.

pub mod coarsen;
mod dead_ends;
pub mod link;
pub mod merge;
pub mod portals;
pub mod prune;

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::TilePlace;
use bakehouse_tome_query::format::{NO_CELL, NO_GATE};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use self::merge::cross_sections;
use self::portals::{Opening, gather_portals};
use crate::tile::view_tree::ViewTree;

/// The most cells of a tile. Past it the rest are one, which can only let more be seen.
pub const MAX_TILE_CELLS: usize = NO_CELL as usize - 1;
/// An axis counts as having at least this share of the surfaces along another, so that a seam alone decides nothing.
const MIN_AXIS_SHARE: f32 = 0.05;

#[derive(Clone, Default)]
pub struct CellGraph {
    pub cells: Vec<Cell>,
    pub portals: Vec<Portal>,
    pub targets: Vec<Target>,
}

/// A tile whose gates and targets are numbered as the level's.
pub struct PlacedTile {
    pub place: TilePlace,
    pub graph: CellGraph,
    pub view_tree: ViewTree,
    /// The cells that only doubtful cameras see, as `prune` calls them.
    pub doubtful_cells: Vec<u16>,
}

/// Connected empty space. Its areas are as seen along each axis.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    pub bounds: Bounds,
    pub volume: f32,
    /// Of all of its boundary, open or not.
    pub boundary_areas: Vec3,
    /// Of the surfaces whose front is seen from within it.
    pub front_areas: Vec3,
    /// Of those that it lies behind, and that hide nothing from there.
    pub back_areas: Vec3,
    /// The gate that keeps sight lines out of it while it is closed, or [`NO_GATE`]. Such a cell has no volume.
    pub gate: u32,
}

/// A way from one cell into another.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Portal {
    pub bounds: Bounds,
    /// Of the part that sight lines may pass both ways, as seen along each axis.
    pub open_areas: Vec3,
    pub from: u16,
    /// [`NO_CELL`] where there is no tile.
    pub to: u16,
    /// As in the file.
    pub side: u16,
    /// As in the file.
    pub facing: u16,
}

/// The part of an object that may be seen from within one cell.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Target {
    pub bounds: Bounds,
    pub cell: u32,
    pub object: u32,
}

impl CellGraph {
    /// With a new number for each cell. Those that get the same become one, and those that get [`NO_CELL`] are left out.
    /// `number_beyond` gives the new number of the cell that a portal leads to. The portals of a cell that was several are
    /// gathered with this `slack`.
    pub fn renumbered(&self, numbers: &[u16], number_beyond: impl Fn(&Portal) -> u16, slack: f32) -> Self {
        let mut cells: Vec<Cell> = Vec::new();
        let mut was_several = vec![false; numbers.len()];
        for (cell, &number) in self.cells.iter().zip(numbers).filter(|&(_, &number)| number != NO_CELL) {
            if let Some(merged) = cells.get_mut(usize::from(number)) {
                merged.absorb(cell, Vec3::ZERO);
                was_several[usize::from(number)] = true;
            } else {
                cells.push(*cell);
            }
        }

        let renumber =
            |portal: &Portal| Portal { from: numbers[usize::from(portal.from)], to: number_beyond(portal), ..*portal };
        let portals = self.portals.iter().map(renumber).filter(|portal| portal.from != NO_CELL && portal.leaves_cell());
        let (loose, unchanged): (Vec<_>, Vec<_>) = portals.partition(|portal| was_several[usize::from(portal.from)]);
        let renumber = |target: &Target| Target { cell: numbers[target.cell as usize].into(), ..*target };
        let targets = self.targets.iter().map(renumber).filter(|target| target.cell != u32::from(NO_CELL)).collect();
        let mut graph = Self::gather(cells, loose, targets, slack);
        graph.portals.extend(unchanged);
        graph
    }

    /// From the portals and targets that cells had before they were merged, with the numbers of the merged ones.
    pub fn gather(cells: Vec<Cell>, portals: Vec<Portal>, mut targets: Vec<Target>, slack: f32) -> Self {
        let between_cells = portals.into_iter().filter(Portal::leaves_cell);
        let openings =
            between_cells.map(|portal| Opening { portal, area: cross_sections(portal.bounds).max_element() });
        targets.sort_by_key(|target| (target.cell, target.object));
        targets.dedup_by(|target, kept| {
            let is_same = (target.cell, target.object) == (kept.cell, kept.object);
            if is_same {
                kept.bounds = kept.bounds.union(target.bounds);
            }
            is_same
        });
        Self { cells, portals: gather_portals(openings.collect(), 0.0, slack), targets }
    }
}

impl Cell {
    pub const EMPTY: Self = Self {
        bounds: Bounds::EMPTY,
        volume: 0.0,
        boundary_areas: Vec3::ZERO,
        front_areas: Vec3::ZERO,
        back_areas: Vec3::ZERO,
        gate: NO_GATE,
    };

    /// Takes in another cell, with which it shares faces of these areas.
    pub fn absorb(&mut self, other: &Self, shared_areas: Vec3) {
        if self.gate != other.gate {
            self.gate = NO_GATE;
        }
        self.bounds = self.bounds.union(other.bounds);
        self.volume += other.volume;
        self.boundary_areas += other.boundary_areas - 2.0 * shared_areas;
        self.front_areas += other.front_areas;
        self.back_areas += other.back_areas;
    }

    pub fn has_mostly_backs(&self) -> bool {
        self.back_areas.element_sum() > self.front_areas.element_sum()
    }

    /// Whether back faces have more than this share of its surfaces along some axis. One axis is enough, since where
    /// solids overlap the faces of each lie within the other.
    pub fn is_behind(&self, backface_threshold: f32) -> bool {
        let areas = self.front_areas + self.back_areas;
        self.back_areas.cmpgt(areas.max(Vec3::splat(areas.max_element() * MIN_AXIS_SHARE)) * backface_threshold).any()
    }
}

impl Portal {
    /// It does not once the cells on its two sides are merged.
    fn leaves_cell(&self) -> bool {
        self.side != 0 || self.from != self.to
    }

    pub fn is_two_way(&self) -> bool {
        self.open_areas != Vec3::ZERO
    }
}
