//! Packs footprints onto one page: the largest first, each in the highest place where it fits.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use glam::UVec2;

use super::footprint::Footprint;
use super::group::{ChartGroup, SizedChart};
use super::layout::Allocation;
use crate::settings::Settings;

/// Footprints with fewer cells are nearly rectangles, so a half turn gains nothing and only two rotations are tried.
const MIN_CELLS_FOR_FOUR_ROTATIONS: usize = 40;

/// Which cells of a page are taken.
struct OccupancyGrid {
    /// In cells.
    side: usize,
    /// For each cell, the length of the run of free cells that starts there; or, negated, that of taken cells.
    runs: Vec<i16>,
    /// For each row, its longest run of free cells.
    longest_free_runs: Vec<usize>,
    /// For each footprint, the row where its last search ended. No cell above that has become free since.
    first_rows: HashMap<Footprint, usize>,
}

/// Places every group at one density on a page of `side` texels, or returns `None` if they do not fit.
pub fn pack_groups(
    groups: &[ChartGroup],
    density_scale: f32,
    side: usize,
    settings: &Settings,
) -> Option<Vec<Allocation>> {
    let mut upright: Vec<(&ChartGroup, SizedChart)> =
        groups.iter().map(|group| (group, group.rasterize(density_scale, 0, settings))).collect();
    if upright.iter().map(|(_, chart)| chart.footprint.texel_count()).sum::<usize>() > side * side {
        return None;
    }
    // Long footprints are as hard to place as large ones, so the order counts both.
    upright.sort_by_cached_key(|(_, SizedChart { footprint, .. })| {
        Reverse(footprint.size().max_element() as usize * footprint.texel_count().isqrt())
    });

    let cell_size = settings.cell_size();
    let mut grid = OccupancyGrid::new(side / cell_size);
    let mut allocations = Vec::with_capacity(groups.len());
    for (group, chart) in upright {
        let rotations = rotation_count(&chart.footprint, settings);
        let rotated = (1..rotations).map(|quarter_turns| group.rasterize(density_scale, quarter_turns, settings));
        let (cell, SizedChart { transform, footprint }) =
            grid.find_best_rotation(std::iter::once(chart).chain(rotated))?;
        grid.occupy(&footprint, cell);
        let origin = cell * cell_size as u32;
        allocations.push(Allocation { charts: group.charts.clone(), origin, transform, footprint });
    }
    Some(allocations)
}

fn rotation_count(upright: &Footprint, settings: &Settings) -> u8 {
    if settings.octahedral_grid().is_some() {
        // The octahedral shader expects its frames upright.
        1
    } else if upright.cell_count() < MIN_CELLS_FOR_FOUR_ROTATIONS {
        2
    } else {
        4
    }
}

impl OccupancyGrid {
    fn new(side: usize) -> Self {
        let runs = (0..side * side).map(|cell| (side - cell % side) as i16).collect();
        Self { side, runs, longest_free_runs: vec![side; side], first_rows: HashMap::new() }
    }

    /// The first of the rotations whose bottom row can lie highest, and the cell of its top left.
    fn find_best_rotation(&mut self, rotations: impl Iterator<Item = SizedChart>) -> Option<(UVec2, SizedChart)> {
        let mut best = None;
        let mut end_row = self.side;
        for chart in rotations {
            if let Some(cell) = self.find_position(&chart.footprint, end_row) {
                end_row = cell.y as usize + chart.footprint.rows.len() - 1;
                best = Some((cell, chart));
            }
        }
        best
    }

    /// The first cell, row by row, at which a footprint fits wholly above `end_row`.
    fn find_position(&mut self, footprint: &Footprint, end_row: usize) -> Option<UVec2> {
        let max_x = self.side.checked_sub(footprint.width_in_cells())?;
        let max_y = end_row.checked_sub(footprint.rows.len())?;
        let min_y = self.first_rows.get(footprint).copied().unwrap_or(0);
        let has_long_runs = |&y: &usize| {
            footprint.rows.iter().zip(&self.longest_free_runs[y..]).all(|(row, &longest)| row.len() <= longest)
        };
        let found =
            (min_y..=max_y).filter(has_long_runs).find_map(|y| Some((self.find_column(footprint, y, max_x)?, y)));
        self.first_rows.insert(footprint.clone(), found.map_or(min_y.max(max_y + 1), |(_, y)| y));
        found.map(|(x, y)| UVec2::new(x as u32, y as u32))
    }

    /// The first column at which a footprint fits with its top at row `y`. A blocked row skips a whole run of cells,
    /// and is the first to be tested again.
    fn find_column(&self, footprint: &Footprint, y: usize, max_x: usize) -> Option<usize> {
        let mut x = 0;
        let mut row = 0;
        let mut clear_rows = 0;
        while clear_rows < footprint.rows.len() {
            let cells = &footprint.rows[row];
            let run = self.runs[(y + row) * self.side + x + cells.start];
            if run >= cells.len() as i16 {
                row = if row + 1 == footprint.rows.len() { 0 } else { row + 1 };
                clear_rows += 1;
            } else {
                x += usize::from(run.unsigned_abs());
                clear_rows = 0;
                if x > max_x {
                    return None;
                }
            }
        }
        Some(x)
    }

    fn occupy(&mut self, footprint: &Footprint, top_left: UVec2) {
        let left = top_left.x as usize;
        for (y, cells) in (top_left.y as usize..).zip(&footprint.rows) {
            let runs = &mut self.runs[y * self.side..][..self.side];
            runs[left..][cells.clone()].fill(-1);
            for x in (0..(left + cells.end).min(self.side - 1)).rev() {
                let continues_run = (runs[x] > 0) == (runs[x + 1] > 0);
                runs[x] = runs[x].signum() + if continues_run { runs[x + 1] } else { 0 };
            }
            self.longest_free_runs[y] = runs.iter().fold(0, |longest, &run| longest.max(run)) as usize;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn random_footprints_never_share_a_cell_and_fill_most_of_the_page() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut grid = OccupancyGrid::new(64);
        let mut taken = HashSet::new();
        for max_side in (1..=12).rev().flat_map(|max_side| [max_side; 30]) {
            let rows = (0..random.usize(1..=max_side))
                .map(|row| row / 3..row / 3 + random.usize(max_side.div_ceil(2)..=max_side))
                .collect();
            let footprint = Footprint { rows, cell_size: 1 };
            let Some(top_left) = grid.find_position(&footprint, 64) else { continue };
            grid.occupy(&footprint, top_left);
            for (y, row) in (top_left.y..).zip(footprint.rows) {
                assert!(row.map(|x| x as u32 + top_left.x).all(|x| x < 64 && y < 64 && taken.insert((x, y))));
            }
        }
        assert!(taken.len() > 64 * 64 * 3 / 4, "{}", taken.len());
    }
}
