//! How the triangles of an indexed mesh meet.
//!
//! Half-edge `3 * t + i` runs from corner `i` of triangle `t` to its next corner.

use rayon::prelude::*;

/// A missing index, such as the twin of a half-edge on the outline.
pub const NONE: u32 = u32::MAX;
/// The fewest elements that one thread fills, so that small arrays are not split into tasks.
const MIN_FILL_BATCH: usize = 1 << 18;

/// An edge's two points, the lower index first, so that it is the same in either direction.
pub type EdgeKey = [u32; 2];

#[inline]
pub fn edge_key(one: u32, other: u32) -> EdgeKey {
    [one.min(other), one.max(other)]
}

/// The keys of a triangle's three sides.
#[inline]
pub fn edge_keys([a, b, c]: [u32; 3]) -> [EdgeKey; 3] {
    [edge_key(a, b), edge_key(b, c), edge_key(c, a)]
}

/// For each half-edge, the one that runs the other way, or [`NONE`]. An edge of three triangles, or of two that
/// disagree on which side is the front, counts as an outline of each.
pub fn find_twins<T>(triangles: &[T], corners: impl Fn(&T) -> [u32; 3], point_count: usize) -> Vec<u32> {
    // A counting sort of the half-edges by their lower end. The counts are stored two places on, so that each bucket's
    // cursor ends as the start of the next bucket.
    let mut starts = vec![0u32; point_count + 2];
    for triangle in triangles {
        for [lower, _] in edge_keys(corners(triangle)) {
            starts[lower as usize + 2] += 1;
        }
    }
    for index in 1..starts.len() {
        starts[index] += starts[index - 1];
    }

    // Each entry is the higher end, then the half-edge with its direction in the lowest bit.
    let mut sorted = fill_in_parallel([0u32; 2], triangles.len() * 3);
    for (index, triangle) in (0u32..).zip(triangles) {
        let [a, b, c] = corners(triangle);
        for (half_edge, [from, to]) in (3 * index..).zip([[a, b], [b, c], [c, a]]) {
            let cursor = &mut starts[from.min(to) as usize + 1];
            sorted[*cursor as usize] = [from.max(to), half_edge << 1 | u32::from(from < to)];
            *cursor += 1;
        }
    }

    let mut twins = fill_in_parallel(NONE, sorted.len());
    for bounds in starts.windows(2).take(point_count) {
        let bucket = &mut sorted[bounds[0] as usize..bounds[1] as usize];
        bucket.sort_unstable_by_key(|&[higher, _]| higher);
        for same_edge in bucket.chunk_by(|a, b| a[0] == b[0]) {
            if let [[_, one], [_, other]] = *same_edge
                && (one ^ other) & 1 == 1
            {
                twins[one as usize >> 1] = other >> 1;
                twins[other as usize >> 1] = one >> 1;
            }
        }
    }
    twins
}

/// Uses all threads, since the first write to a page of memory costs more than what is then done with it.
fn fill_in_parallel<T: Clone + Send>(value: T, count: usize) -> Vec<T> {
    rayon::iter::repeat_n(value, count).with_min_len(MIN_FILL_BATCH).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_edge_of_two_triangles_that_agree_has_twins() {
        let twins_of = |triangles: &[[u32; 3]]| find_twins(triangles, |corners| *corners, 5);
        assert_eq!(twins_of(&[[0, 1, 2], [2, 1, 3]]), [NONE, 3, NONE, 1, NONE, NONE]);
        assert_eq!(twins_of(&[[0, 1, 2], [1, 2, 3]]), [NONE; 6]);
        assert_eq!(twins_of(&[[0, 1, 2], [2, 1, 3], [2, 1, 4]]), [NONE; 9]);
    }
}
