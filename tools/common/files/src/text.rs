//! Text as people save it, and messages that point into it.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Decodes a text file: UTF-8 with or without a byte-order mark, or UTF-16 with one. Anything else is read as
/// Latin-1, which is what older Windows programs write for accented names.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => Cow::Owned(rest.iter().map(|&byte| char::from(byte)).collect()),
        },
    }
}

/// A path as written in a file that travels between systems: either kind of slash separates folders.
pub fn portable_path(written: &str) -> PathBuf {
    PathBuf::from(written.replace('\\', "/"))
}

/// `file:line:column` of the start of a byte range in `text`.
pub fn place(file: &Path, text: &str, span: Range<usize>) -> String {
    let before = &text[..text.floor_char_boundary(span.start)];
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    format!("{}:{}:{column}", file.display(), before.matches('\n').count() + 1)
}

/// An error for a TOML file that does not parse, with its place.
pub fn toml_error(file: &Path, text: &str, error: &toml::de::Error) -> anyhow::Error {
    let span = error.span().unwrap_or(0..0);
    let line = text.lines().nth(text[..text.floor_char_boundary(span.start)].matches('\n').count());
    let way_out = match line.unwrap_or_default() {
        line if line.contains('\u{A0}') => "; this line holds a no-break space, so type its spaces again",
        line if line.contains('\\') && line.contains('"') => "; write a path with forward slashes, or in single quotes",
        _ => "",
    };
    let cause = error.message().trim_end();
    anyhow::anyhow!("{}: {}{way_out}", place(file, text, span), with_suggestion(cause).as_deref().unwrap_or(cause))
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(cause: &str) -> Option<String> {
    let (what, rest) = [("key", "unknown field `"), ("value", "unknown variant `")]
        .into_iter()
        .find_map(|(what, start)| Some((what, cause.strip_prefix(start)?)))?;
    let (name, known) = rest.rsplit_once("`, expected ")?;
    Some(unknown(what, name, known.split('`').skip(1).step_by(2)))
}

/// "unknown key `x`; did you mean `y`?", or the list of known ones when none is near.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let typed = name.to_lowercase();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&typed, &candidate.to_lowercase());
    // Any one letter is near to any other, and in most words.
    let near = |candidate: &&str| match (distance(candidate), name.len()) {
        (distance, ..=1) => distance == 0,
        (distance, length) => distance <= 1 + length / 3 || candidate.contains(&typed),
    };
    match known.iter().copied().filter(near).min_by_key(|candidate| distance(candidate)) {
        Some(nearest) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`; there are none"),
        None => format!("unknown {what} `{name}`; use one of: {}", known.join(", ")),
    }
}

/// Spells out control characters, so that a name from a user's file cannot steer the terminal, and breaks up what a CI
/// system would take for a command: `::` at the start of a line, or `##[` and `##vso[` anywhere.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut is_line_blank = true;
    for (at, character) in text.char_indices() {
        let starts_with = |word: &str| text[at..].starts_with(word);
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else if (is_line_blank && starts_with("::")) || starts_with("##[") || starts_with("##vso[") {
            shown.extend([character, '\\']);
        } else {
            shown.push(character);
        }
        is_line_blank = character == '\n' || (is_line_blank && character.is_whitespace());
    }
    shown
}

/// Text that stays text in HTML and XML, also between an attribute's quotes.
pub fn markup(text: &str) -> String {
    let escapes = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    // XML has no way to write the last two characters of the basic plane.
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    escapes.into_iter().fold(text, |text, (special, escape)| text.replace(special, escape))
}

/// A byte count for people, such as "1.4 MiB".
pub fn byte_size(bytes: u64) -> String {
    match [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64),
        None => format!("{bytes} B"),
    }
}

/// A count with its noun, such as "1 frame" or "3 patches".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        for saved in [&b"\xC3\xA9a"[..], b"\xEF\xBB\xBF\xC3\xA9a", b"\xFF\xFE\xE9\0a\0", b"\xFE\xFF\0\xE9\0a", b"\xE9a"]
        {
            assert_eq!(decode(saved), "éa");
        }
    }

    #[test]
    fn columns_count_characters() {
        assert_eq!(place(Path::new("a.toml"), "x\néé = 1", 7..8), "a.toml:2:4");
    }

    #[test]
    fn the_nearest_key_is_suggested_only_when_it_is_near() {
        assert_eq!(unknown("key", "eech", ["name", "each"]), "unknown key `eech`; did you mean `each`?");
        assert_eq!(unknown("key", "zzz", ["name", "each"]), "unknown key `zzz`; use one of: name, each");
    }

    #[test]
    fn no_line_can_pass_for_a_ci_command() {
        assert_eq!(printable("::a\n \t::error::b c::d ##[error]"), ":\\:a\n \t:\\:error::b c::d #\\#[error]");
    }

    #[test]
    fn escape_sequences_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\né"), "a\\u{1b}[2J\né");
    }
}
