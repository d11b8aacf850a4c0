//! Puts footprints on a page, the largest first, each in the highest place that it fits.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use glam::UVec2;

use super::{Footprint, Group, Placement, Slot};

/// Smaller footprints are tried only upright and on their side.
const CELLS_WORTH_ALL_TURNS: usize = 40;

struct Grid {
    side: usize,
    /// For each cell, how many in a row are free from it on; or, negated, how many are taken.
    runs: Vec<i16>,
    /// For each row, its longest free run.
    longest: Vec<usize>,
    /// The row that each footprint was last found room in. Nothing above that has become free since.
    known: HashMap<Footprint, usize>,
}

pub(super) fn pack(
    groups: &[Group],
    shaped: impl Fn(&Group, u8) -> (Placement, Footprint),
    side: usize,
    turns: u8,
) -> Option<Vec<Slot>> {
    let mut order: Vec<(&Group, (Placement, Footprint))> =
        groups.iter().map(|group| (group, shaped(group, 0))).collect();
    order.sort_by_cached_key(|(_, (_, footprint))| {
        Reverse(footprint.size().max_element() as usize * footprint.texels().isqrt())
    });
    let mut grid = Grid::new(side);
    let place = |(group, upright): (&Group, (Placement, Footprint))| {
        let cell = upright.1.cell;
        let turns = if upright.1.texels() < CELLS_WORTH_ALL_TURNS * cell * cell { turns.min(2) } else { turns };
        let mut best: Option<(usize, UVec2, (Placement, Footprint))> = None;
        for shape in std::iter::once(upright).chain((1..turns).map(|turns| shaped(group, turns))) {
            if let Some(at) = grid.find(&shape.1, best.as_ref().map_or(side, |best| best.0 - 1)) {
                best = Some((at.y as usize + shape.1.rows.len(), at, shape));
            }
        }
        let (_, at, (placement, footprint)) = best?;
        grid.take(&footprint, at);
        Some(Slot { charts: group.charts.clone(), corner: at * cell as u32, placement, footprint })
    };
    order.into_iter().map(place).collect()
}

impl Grid {
    fn new(side: usize) -> Self {
        let runs = (0..side * side).map(|at| (side - at % side) as i16).collect();
        Self { side, runs, longest: vec![side; side], known: HashMap::new() }
    }

    /// The first place where it fits above row `end`.
    fn find(&mut self, footprint: &Footprint, end: usize) -> Option<UVec2> {
        let (last_x, last_y) =
            (self.side.checked_sub(footprint.width_in_cells())?, end.checked_sub(footprint.rows.len())?);
        let first_y = self.known.get(footprint).copied().unwrap_or(0);
        let has_room =
            |&y: &usize| footprint.rows.iter().zip(&self.longest[y..]).all(|(row, &longest)| row.len() <= longest);
        let found = (first_y..=last_y).filter(has_room).find_map(|y| Some((self.slide(footprint, y, last_x)?, y)));
        self.known.insert(footprint.clone(), found.map_or(first_y.max(last_y + 1), |(_, y)| y));
        found.map(|(x, y)| UVec2::new(x as u32, y as u32))
    }

    fn slide(&self, footprint: &Footprint, y: usize, last_x: usize) -> Option<usize> {
        let (mut x, mut row, mut clear_rows) = (0, 0, 0);
        while clear_rows < footprint.rows.len() {
            let cells = &footprint.rows[row];
            let run = self.runs[(y + row) * self.side + x + cells.start];
            if run >= cells.len() as i16 {
                (row, clear_rows) = (if row + 1 == footprint.rows.len() { 0 } else { row + 1 }, clear_rows + 1);
            } else {
                (x, clear_rows) = (x + usize::from(run.unsigned_abs()), 0);
                if x > last_x {
                    return None;
                }
            }
        }
        Some(x)
    }

    fn take(&mut self, footprint: &Footprint, at: UVec2) {
        for (y, cells) in (at.y as usize..).zip(&footprint.rows) {
            let row = &mut self.runs[y * self.side..][..self.side];
            row[at.x as usize..][cells.clone()].fill(-1);
            for x in (0..(at.x as usize + cells.end).min(self.side - 1)).rev() {
                row[x] = row[x].signum() + if (row[x] > 0) == (row[x + 1] > 0) { row[x + 1] } else { 0 };
            }
            self.longest[y] = row.iter().fold(0, |most, &run| most.max(run)) as usize;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_footprints_never_share_a_cell_and_fill_most_of_the_page() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut grid, mut taken) = (Grid::new(64), std::collections::HashSet::new());
        for largest in (1..=12).rev().flat_map(|largest| [largest; 30]) {
            let rows = (0..random.usize(1..=largest))
                .map(|row| row / 3..row / 3 + random.usize(largest.div_ceil(2)..=largest))
                .collect();
            let footprint = Footprint { rows, cell: 1 };
            let Some(at) = grid.find(&footprint, 64) else { continue };
            grid.take(&footprint, at);
            for (y, row) in (at.y..).zip(footprint.rows) {
                assert!(row.map(|x| x as u32 + at.x).all(|x| x < 64 && y < 64 && taken.insert((x, y))));
            }
        }
        assert!(taken.len() > 64 * 64 * 3 / 4, "{}", taken.len());
    }
}
