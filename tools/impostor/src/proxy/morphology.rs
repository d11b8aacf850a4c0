//! Morphological closing and opening of a binary grid of any dimension.

/// Dilates and then erodes by one cell, which fills gaps of up to two cells.
///
/// Cells are zero or one, and the grid has an empty margin of two. `strides` has the index step of each axis.
pub fn close_gaps(cells: &mut [u8], strides: &[usize]) {
    filter_each_axis(cells, strides, |a, b, c| a | b | c);
    filter_each_axis(cells, strides, |a, b, c| a & b & c);
}

/// Erodes and then dilates by `radius` cells, which removes what is less than twice that and one cell thick.
pub fn open(cells: &mut [u8], strides: &[usize], radius: usize) {
    (0..radius).for_each(|_| filter_each_axis(cells, strides, |a, b, c| a & b & c));
    (0..radius).for_each(|_| filter_each_axis(cells, strides, |a, b, c| a | b | c));
}

/// Combines each cell with its two neighbours, along one axis after another.
fn filter_each_axis(cells: &mut [u8], strides: &[usize], combine: impl Fn(u8, u8, u8) -> u8) {
    let mut before = cells.to_vec();
    for &stride in strides {
        before.copy_from_slice(cells);
        let windows = before.iter().zip(&before[stride..]).zip(&before[2 * stride..]);
        for (cell, ((&previous, &own), &next)) in cells[stride..].iter_mut().zip(windows) {
            *cell = combine(previous, own, next);
        }
    }
}
