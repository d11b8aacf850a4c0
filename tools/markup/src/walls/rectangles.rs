//! Covers the marked cells of a grid with rectangles.

use std::ops::Range;

/// Columns, then rows.
pub type Rectangle = [Range<usize>; 2];

/// From the first row up, each cell that is left starts the largest rectangle that it can, if any has the least size.
pub fn cover(mut is_free: Vec<bool>, columns: usize, [min_width, min_height]: [usize; 2]) -> Vec<Rectangle> {
    let mut rectangles = Vec::new();
    for first in 0..is_free.len() {
        let [column, row] = [first % columns, first / columns];
        let mut width = columns - column;
        let widths = is_free[first - column..].chunks(columns).map(|cells| {
            width = cells[column..column + width].iter().take_while(|&&is_free| is_free).count();
            width
        });
        let sizes =
            widths.take_while(|&width| width >= min_width.max(1)).zip(1..).filter(|&(_, height)| height >= min_height);
        if let Some((width, height)) = sizes.max_by_key(|(width, height)| width * height) {
            (row..row + height).for_each(|row| is_free[row * columns + column..][..width].fill(false));
            rectangles.push([column..column + width, row..row + height]);
        }
    }
    rectangles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wall_with_a_door_is_covered_beside_it_and_over_it() {
        let cells =
            ["##.###", "##.###", "######", "######"].concat().chars().map(|cell| cell == '#').collect::<Vec<_>>();
        assert_eq!(cover(cells.clone(), 6, [2, 2]), [[0..2, 0..4], [3..6, 0..4]]);
        assert_eq!(cover(cells, 6, [4, 2]), [[0..6, 2..4]]);
    }
}
