//! Tells which cells are too small to hide anything, and lead to or from one neighbour only.

use super::Cell;

/// A neighbour is the only one if it has this share of the area that leads out of a cell, or into it. Seams have the rest.
const MIN_ONLY_SHARE: f32 = 0.95;
/// No more than this may be open both ways to any other cell, or sight lines would get on into a larger solid.
const MAX_OTHER_OPEN_AREA: f32 = 0.01;
/// A larger cell may hide something, as a wardrobe does.
const MAX_VOXELS: f32 = 1000.0;
/// A cell with less boundary than this is a speck, such as crossing triangles leave, and merges whichever way they face.
const MAX_SPECK_AREA: f32 = 50.0;

/// The ways into and out of one cell.
#[derive(Clone, Copy, Default)]
pub struct Ways {
    /// Of all that lead both ways.
    pub open_area: f32,
    exits: Tally,
    entrances: Tally,
}

/// The ways in one direction.
#[derive(Clone, Copy, Default)]
struct Tally {
    one_way_area: f32,
    /// The neighbour with the most area, that of its ways in this direction only, and that of its ways in both.
    widest: Option<(u32, f32, f32)>,
}

impl Tally {
    fn add(&mut self, neighbour: u32, one_way_area: f32, open_area: f32) {
        self.one_way_area += one_way_area;
        if one_way_area + open_area > self.widest.map_or(0.0, |(_, one_way, open)| one_way + open) {
            self.widest = Some((neighbour, one_way_area, open_area));
        }
    }

    /// `all_open_area` is that of the cell's ways in both directions.
    fn only_neighbour(self, all_open_area: f32) -> Option<u32> {
        let (neighbour, one_way_area, open_area) = self.widest?;
        (one_way_area >= MIN_ONLY_SHARE * self.one_way_area && all_open_area - open_area <= MAX_OTHER_OPEN_AREA)
            .then_some(neighbour)
    }
}

impl Ways {
    pub fn add(&mut self, neighbour: u32, open_area: f32, exit_area: f32, entrance_area: f32) {
        self.open_area += open_area;
        self.exits.add(neighbour, exit_area, open_area);
        self.entrances.add(neighbour, entrance_area, open_area);
    }

    /// The neighbour that this cell should merge with.
    pub fn only_neighbour(&self, cell: &Cell) -> Option<u32> {
        if cell.volume > MAX_VOXELS {
            return None;
        }
        let is_speck = cell.boundary_areas.element_sum() < MAX_SPECK_AREA;
        let downstream = self.exits.only_neighbour(self.open_area).filter(|_| is_speck || cell.has_mostly_backs());
        downstream.or_else(|| self.entrances.only_neighbour(self.open_area).filter(|_| is_speck))
    }
}
