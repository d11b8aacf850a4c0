//! Text as people save it, and messages that point into it.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

/// Text in UTF-8, or in UTF-16 with a byte-order mark. A byte that is neither becomes U+FFFD, and harms no other.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// The same for a file in which every character counts: the error names the first line that is not in its encoding.
pub fn decode_strictly<'a>(file: &Path, bytes: &'a [u8]) -> anyhow::Result<Cow<'a, str>> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    match text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        Some(at) => {
            anyhow::bail!("{}: this is not UTF-8 or UTF-16; save the file as UTF-8", place(file, &text, at..at))
        }
        None => Ok(text),
    }
}

/// Removes a byte-order mark, and converts UTF-16 to UTF-8. Any other bytes are unchanged, since they may be binary.
pub fn strip_bom(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, length)) if encoding == UTF_8 => bytes[length..].into(),
        Some((utf16, _)) => utf16.decode_with_bom_removal(bytes).0.into_owned().into_bytes().into(),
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

/// The known name that a mistyped one most likely stands for, if any is near.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = name.to_lowercase();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&typed, &candidate.to_lowercase());
    // Any one letter is near to any other, and in most words.
    let near = |candidate: &&str| match (distance(candidate), name.len()) {
        (distance, ..=1) => distance == 0,
        (distance, length) => distance <= 1 + length / 3 || candidate.contains(&typed),
    };
    known.into_iter().filter(near).min_by_key(|candidate| distance(candidate))
}

/// "unknown key `x`; did you mean `y`?", or the list of known ones when none is near.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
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

/// A byte count for people, such as "1.4 MiB".
pub fn byte_size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

/// A count with its noun, such as "1 frame" or "3 patches".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The pieces of a JSON list that has a line for each entry.
pub fn json_lines(mut entries: Vec<String>) -> impl Iterator<Item = String> {
    entries.iter_mut().rev().skip(1).for_each(|entry| entry.push_str(",\n"));
    ["[\n".to_owned()].into_iter().chain(entries).chain(["\n]".to_owned()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        for saved in [&b"\xC3\xA9a"[..], b"\xEF\xBB\xBF\xC3\xA9a", b"\xFF\xFE\xE9\0a\0", b"\xFE\xFF\0\xE9\0a"] {
            assert_eq!(decode(saved), "éa");
            assert_eq!(decode_strictly(Path::new("a.toml"), saved).unwrap(), "éa");
        }
    }

    #[test]
    fn a_stray_byte_harms_no_accent_or_is_named_by_its_line() {
        let saved = b"\xC3\xA9\n# \xE9";
        assert_eq!(decode(saved), "é\n# \u{FFFD}");
        let message = decode_strictly(Path::new("a.toml"), saved).unwrap_err().to_string();
        assert_eq!(message, "a.toml:2:3: this is not UTF-8 or UTF-16; save the file as UTF-8");
    }

    #[test]
    fn sizes_are_in_binary_units() {
        assert_eq!([12, 1536, 2 << 20].map(byte_size), ["12 B", "1.5 KiB", "2.0 MiB"]);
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
