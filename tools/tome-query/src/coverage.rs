//! Sets of pixels, one bit each.

use std::ops::Range;

/// Pixels across a query's picture.
pub const WIDTH: usize = 128;
/// Pixels down a query's picture.
pub const HEIGHT: usize = 72;

/// A row of pixels; bit 0 is the leftmost.
pub type Row = u128;

/// The bits from each place on.
static FROM: [Row; WIDTH + 1] = {
    let (mut table, mut place) = ([0; WIDTH + 1], 0);
    while place < WIDTH {
        table[place] = Row::MAX << place;
        place += 1;
    }
    table
};

/// The pixels from `start` up to `end`; none if they are the wrong way round.
#[inline(always)]
pub fn span(start: usize, end: usize) -> Row {
    FROM[start.min(WIDTH)] & !FROM[end.min(WIDTH)]
}

/// Rows are worked on this many at a time, which is a vector of floats.
pub const BAND: usize = 4;
const BANDS: usize = HEIGHT / BAND;

/// Some neighbouring rows.
pub type Band = [Row; BAND];

/// The pixels of any of a band's rows.
#[inline(always)]
pub fn flattened([a, b, c, d]: Band) -> Row {
    a | b | c | d
}

/// Two bands, combined row by row.
#[inline(always)]
pub fn combined(a: Band, b: Band, combine: impl Fn(Row, Row) -> Row) -> Band {
    [combine(a[0], b[0]), combine(a[1], b[1]), combine(a[2], b[2]), combine(a[3], b[3])]
}

/// A set of pixels. Most are a few bands, so the others are neither cleared nor read.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Coverage {
    bands: [Band; BANDS],
    /// A bit for each band that has pixels. The others are empty, whatever they hold.
    used: u32,
    /// All rows together.
    columns: Row,
}

impl Coverage {
    pub const EMPTY: Self = Self { bands: [[0; BAND]; BANDS], used: 0, columns: 0 };
    pub const FULL: Self = Self { bands: [[Row::MAX; BAND]; BANDS], used: (1 << BANDS) - 1, columns: Row::MAX };

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.used, self.columns) = (0, 0);
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.used == 0
    }

    /// The bands that have pixels and hold any of these rows.
    #[inline(always)]
    pub fn bands_within(&self, rows: Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let mut left = self.used & ((1 << rows.end.div_ceil(BAND)) - 1) & (u32::MAX << (rows.start / BAND));
        std::iter::from_fn(move || {
            let band = (left != 0).then(|| left.trailing_zeros() as usize);
            left &= left.wrapping_sub(1);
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
        let (first, last) = (self.used.trailing_zeros(), u32::BITS - self.used.leading_zeros());
        [
            self.columns.trailing_zeros(),
            Row::BITS - self.columns.leading_zeros(),
            first * BAND as u32,
            last * BAND as u32,
        ]
    }

    #[inline(always)]
    pub fn band(&self, band: usize) -> Band {
        if self.used >> band & 1 == 1 { self.bands[band] } else { [0; BAND] }
    }

    pub fn row(&self, y: usize) -> Row {
        self.band(y / BAND)[y % BAND]
    }

    /// Adds pixels, of which there is at least one, to a band.
    #[inline(always)]
    pub fn add(&mut self, band: usize, pixels: Band) {
        self.bands[band] = combined(self.band(band), pixels, |a, b| a | b);
        self.used |= 1 << band;
        self.columns |= flattened(pixels);
    }

    /// Becomes what `other` is, and leaves that empty.
    #[inline]
    pub fn take(&mut self, other: &mut Self) {
        other.bands_within(0..HEIGHT).for_each(|band| self.bands[band] = other.bands[band]);
        (self.used, self.columns) = (other.used, other.columns);
        other.clear();
    }

    pub fn add_all(&mut self, other: &Self) {
        other.bands_within(0..HEIGHT).for_each(|band| self.add(band, other.bands[band]));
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
