//! Coverage masks: sets of pixels, with one bit for each.

use std::ops::Range;

/// Pixels across a query's picture.
pub const WIDTH: usize = 128;
/// Pixels down a query's picture.
pub const HEIGHT: usize = 72;

/// A row of pixels; bit 0 is the leftmost.
pub type Row = u128;

/// For each column, the pixels from that one to the right edge.
static MASKS_FROM: [Row; WIDTH + 1] = {
    let mut table = [0; WIDTH + 1];
    let mut column = 0;
    while column < WIDTH {
        table[column] = Row::MAX << column;
        column += 1;
    }
    table
};

/// The pixels from `start` up to `end`; none if they are the wrong way round.
#[inline(always)]
pub fn span(start: usize, end: usize) -> Row {
    MASKS_FROM[start.min(WIDTH)] & !MASKS_FROM[end.min(WIDTH)]
}

/// The column of each pixel in a row, from the left.
pub fn columns_of(mut pixels: Row) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let column = (pixels != 0).then(|| pixels.trailing_zeros() as usize);
        pixels &= pixels.wrapping_sub(1);
        column
    })
}

/// Rows are processed this many at a time, one in each lane of a SIMD vector of floats.
pub const BAND_ROWS: usize = 4;
const BAND_COUNT: usize = HEIGHT / BAND_ROWS;

/// Some neighbouring rows.
pub type Band = [Row; BAND_ROWS];

/// The pixels of any of a band's rows.
#[inline(always)]
pub fn union_of_rows([a, b, c, d]: Band) -> Row {
    a | b | c | d
}

/// Two bands, combined row by row.
#[inline(always)]
pub fn combine_bands(a: Band, b: Band, combine: impl Fn(Row, Row) -> Row) -> Band {
    [combine(a[0], b[0]), combine(a[1], b[1]), combine(a[2], b[2]), combine(a[3], b[3])]
}

/// A set of pixels. Most sets span a few bands, so the others are neither cleared nor read.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Coverage {
    bands: [Band; BAND_COUNT],
    /// A bit for each band that has pixels. The others are empty, whatever they hold.
    used_bands: u32,
    /// The union of all rows.
    columns: Row,
}

impl Coverage {
    pub const EMPTY: Self = Self { bands: [[0; BAND_ROWS]; BAND_COUNT], used_bands: 0, columns: 0 };
    pub const FULL: Self =
        Self { bands: [[Row::MAX; BAND_ROWS]; BAND_COUNT], used_bands: (1 << BAND_COUNT) - 1, columns: Row::MAX };

    #[inline(always)]
    pub fn clear(&mut self) {
        self.used_bands = 0;
        self.columns = 0;
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.used_bands == 0
    }

    /// The bands that have pixels and hold any of these rows.
    #[inline(always)]
    pub fn bands_within(&self, rows: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let mut remaining =
            self.used_bands & ((1 << rows.end.div_ceil(BAND_ROWS)) - 1) & (u32::MAX << (rows.start / BAND_ROWS));
        std::iter::from_fn(move || {
            let band = (remaining != 0).then(|| remaining.trailing_zeros() as usize);
            remaining &= remaining.wrapping_sub(1);
            band
        })
    }

    #[inline(always)]
    pub fn columns(&self) -> Row {
        self.columns
    }

    /// The columns and then the rows around a set that is not empty, each as a start and an end.
    #[inline]
    pub fn rectangle(&self) -> [u32; 4] {
        let start_band = self.used_bands.trailing_zeros();
        let end_band = u32::BITS - self.used_bands.leading_zeros();
        [
            self.columns.trailing_zeros(),
            Row::BITS - self.columns.leading_zeros(),
            start_band * BAND_ROWS as u32,
            end_band * BAND_ROWS as u32,
        ]
    }

    #[inline(always)]
    pub fn band(&self, band: usize) -> Band {
        if self.used_bands >> band & 1 == 1 { self.bands[band] } else { [0; BAND_ROWS] }
    }

    pub fn row(&self, y: usize) -> Row {
        self.band(y / BAND_ROWS)[y % BAND_ROWS]
    }

    /// Adds pixels, of which there is at least one, to a band.
    #[inline(always)]
    pub fn add(&mut self, band: usize, pixels: Band) {
        self.bands[band] = combine_bands(self.band(band), pixels, |a, b| a | b);
        self.used_bands |= 1 << band;
        self.columns |= union_of_rows(pixels);
    }

    /// Replaces these pixels with those of `other`, and clears `other`.
    #[inline]
    pub fn take(&mut self, other: &mut Self) {
        for band in other.bands_within(0..HEIGHT) {
            self.bands[band] = other.bands[band];
        }
        self.used_bands = other.used_bands;
        self.columns = other.columns;
        other.clear();
    }

    pub fn add_all(&mut self, other: &Self) {
        for band in other.bands_within(0..HEIGHT) {
            self.add(band, other.bands[band]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_cleared_set_held_does_not_come_back() {
        let mut coverage = Coverage::FULL;
        coverage.clear();
        coverage.add(2, [0, span(1, 3), 0, 0]);
        coverage.add(1, [0, span(127, 200), 0, 0]);
        assert_eq!((4..11).map(|y| coverage.row(y)).collect::<Vec<_>>(), [0, 1 << 127, 0, 0, 0, 0b110, 0]);
        assert_eq!(span(5, 2), 0);
    }
}
