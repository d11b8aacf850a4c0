//! Frame numbers in file names.

use std::ops::Range;

use bakehouse_files::FramePattern;

/// Where the numbers in a stem are. A dash is a minus sign only after another separator: `a_-1`, but not `a-1`.
fn numbers(stem: &str) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    for run in stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let signed = matches!(stem.as_bytes()[..at], [b'-'] | [.., b'_' | b'.' | b'-' | b' ', b'-']);
            found.push(at - usize::from(signed)..at + run.len());
        }
        at += run.len();
    }
    found
}

/// What is left of a stem without its numbers. Stems of one sequence agree in it.
pub fn skeleton(stem: &str) -> Vec<&str> {
    let mut from = 0;
    let ends = numbers(stem).into_iter().chain(std::iter::once(stem.len()..stem.len()));
    ends.map(|number| &stem[std::mem::replace(&mut from, number.end)..number.start]).collect()
}

/// Splits each of some stems with one [`skeleton`] at its frame number. That is the number with the most values,
/// so a version or a date in the name does no harm; failing that the longest, and then the last.
pub fn split_at_frames(stems: &[&str]) -> Vec<Option<(FramePattern, i64)>> {
    let places: Vec<_> = stems.iter().map(|stem| numbers(stem)).collect();
    let merit = |&which: &usize| {
        let mut values: Vec<&str> = stems.iter().zip(&places).map(|(stem, at)| &stem[at[which].clone()]).collect();
        values.sort_unstable();
        values.dedup();
        (values.len(), places[0][which].len())
    };
    let chosen = (0..places.first().map_or(0, Vec::len)).max_by_key(merit);
    let split = |(stem, places): (&&str, &Vec<Range<usize>>)| {
        let place = places[chosen?].clone();
        let pattern = FramePattern { before: stem[..place.start].to_owned(), after: stem[place.end..].to_owned() };
        Some((pattern, stem[place].parse().ok()?))
    };
    stems.iter().zip(&places).map(split).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_frame_is_the_number_that_changes() {
        let frames = |stems: &[&str]| split_at_frames(stems).into_iter().map(|it| it.unwrap().1).collect::<Vec<_>>();
        assert_eq!(frames(&["sh010_9_v002", "sh010_10_v002"]), [9, 10]);
        assert_eq!(frames(&["water-1", "water-2"]), [1, 2]);
        assert_eq!(frames(&["water.-001", "water.0000"]), [-1, 0]);
        assert_eq!(frames(&["water_0007_v2"]), [7]);
        assert_eq!(skeleton("water.-001"), skeleton("water.0000"));
    }
}
