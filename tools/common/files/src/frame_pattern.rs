//! File names that stand for the frames of a simulation.

use crate::paths;

/// A file name with a place for a frame's number, as the text on either side of it.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct FramePattern {
    /// Up to the number.
    pub before: String,
    /// From the number to the end of the name.
    pub after: String,
}

/// A [`FramePattern`] in a folder.
#[derive(Clone, Debug)]
pub struct FramePath<'a> {
    /// As [`paths::split`] gives it.
    pub folder: &'a str,
    name: FramePattern,
}

impl FramePattern {
    /// Splits a name at its last `####`, `%04d`, `%d`, `$F4`, `$F` or `${F4}`.
    pub fn parse(name: &str) -> Option<Self> {
        name.rmatch_indices(['#', '%', '$']).find_map(|(at, sign)| {
            let rest = &name[at + 1..];
            let after = match (sign, rest.strip_prefix("{F")) {
                ("#", _) => rest,
                ("%", _) => skip_digits(rest).strip_prefix('d')?,
                (_, Some(braced)) => skip_digits(braced).strip_prefix('}')?,
                (_, None) => skip_digits(rest.strip_prefix('F')?),
            };
            let before = if sign == "#" { name[..at].trim_end_matches('#') } else { &name[..at] };
            Some(Self { before: before.to_owned(), after: after.to_owned() })
        })
    }

    /// The number in a name that fits, however it is padded and whatever the case of its ending.
    pub fn number(&self, name: &str) -> Option<i64> {
        let rest = name.strip_prefix(&self.before)?;
        let (number, ending) = rest.split_at_checked(rest.len().checked_sub(self.after.len())?)?;
        number.parse().ok().filter(|_| ending.eq_ignore_ascii_case(&self.after))
    }
}

impl<'a> FramePath<'a> {
    /// For a path as [`paths::normalize`] spells it.
    pub fn parse(path: &'a str) -> Option<Self> {
        let (folder, name) = paths::split(path);
        Some(Self { folder, name: FramePattern::parse(name)? })
    }

    /// Whether `path` is one of the frames.
    pub fn matches(&self, path: &str) -> bool {
        let (folder, name) = paths::split(path);
        folder == self.folder && self.name.number(name).is_some()
    }
}

fn skip_digits(text: &str) -> &str {
    text.trim_start_matches(|character: char| character.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_pattern_finds_the_number() {
        for sign in ["####", "#", "%04d", "%d", "$F4", "$F", "${F4}"] {
            let pattern = FramePattern::parse(&format!("take #2 é_{sign}.ply")).unwrap();
            assert_eq!(pattern.number("take #2 é_0012.PLY"), Some(12), "{sign}");
            assert_eq!(pattern.number("take #2 é_-3.ply"), Some(-3), "{sign}");
            assert_eq!(pattern.number("take #2 é_foam_3.ply"), None, "{sign}");
        }
        assert_eq!(FramePattern::parse("100%_$5.ply"), None);
    }

    #[test]
    fn a_path_matches_only_in_its_own_folder() {
        let frames = FramePath::parse("sim/water_####.ply").unwrap();
        assert!(frames.matches("sim/water_7.ply") && !frames.matches("other/water_7.ply"));
    }
}
