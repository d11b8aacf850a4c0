//! Frame numbers in file names.

use std::ops::Range;

use bakehouse_files::FramePattern;

/// Where the numbers in a stem are. A dash is a minus sign only after another separator: `a_-1`, but not `a-1`.
fn find_numbers(stem: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut offset = 0;
    for run in stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let signed = matches!(stem.as_bytes()[..offset], [b'-'] | [.., b'_' | b'.' | b'-' | b' ', b'-']);
            found.push(offset - usize::from(signed)..offset + run.len());
        }
        offset += run.len();
    }
    found
}

/// What is left of a stem without its numbers. Stems of one sequence agree in it.
pub fn strip_numbers(stem: &str) -> Vec<&str> {
    let mut from = 0;
    let ends = find_numbers(stem).into_iter().chain(std::iter::once(stem.len()..stem.len()));
    ends.map(|number| &stem[std::mem::replace(&mut from, number.end)..number.start]).collect()
}

/// Splits each of some stems that agree in [`strip_numbers`] at its frame number. That is the number with the most
/// values, so a version or a date in the name does no harm; failing that the longest, and then the last.
pub fn split_at_frames(stems: &[&str]) -> Vec<Option<(FramePattern, i64)>> {
    let number_ranges: Vec<_> = stems.iter().map(|stem| find_numbers(stem)).collect();
    let score = |&candidate: &usize| {
        let mut values: Vec<&str> =
            stems.iter().zip(&number_ranges).map(|(stem, ranges)| &stem[ranges[candidate].clone()]).collect();
        values.sort_unstable();
        values.dedup();
        (values.len(), number_ranges[0][candidate].len())
    };
    let chosen = (0..number_ranges.first().map_or(0, Vec::len)).max_by_key(score);
    let split = |(stem, number_ranges): (&&str, &Vec<Range<usize>>)| {
        let range = number_ranges[chosen?].clone();
        let pattern = FramePattern { before: stem[..range.start].to_owned(), after: stem[range.end..].to_owned() };
        Some((pattern, stem[range].parse().ok()?))
    };
    stems.iter().zip(&number_ranges).map(split).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_frame_is_the_number_that_changes() {
        let frames =
            |stems: &[&str]| split_at_frames(stems).into_iter().map(|split| split.unwrap().1).collect::<Vec<_>>();
        assert_eq!(frames(&["sh010_9_v002", "sh010_10_v002"]), [9, 10]);
        assert_eq!(frames(&["water-1", "water-2"]), [1, 2]);
        assert_eq!(frames(&["water.-001", "water.0000"]), [-1, 0]);
        assert_eq!(frames(&["water_0007_v2"]), [7]);
        assert_eq!(strip_numbers("water.-001"), strip_numbers("water.0000"));
    }
}
