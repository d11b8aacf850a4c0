//! Text formats as other systems save them.

use std::borrow::Cow;

use bakehouse_files::text;

/// A file without its byte-order mark, and as UTF-8 if that says UTF-16. Others are not decoded, since their body may be
/// binary.
pub fn without_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match bytes {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => text::decode(bytes).into_owned().into_bytes().into(),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => rest.into(),
    }
}

/// Whether a word is how Microsoft's C library prints what is not a finite number: `-nan(ind)`, `1.#QNAN` and the like.
pub fn is_windows_nan(word: &[u8]) -> bool {
    let word = word.strip_prefix(b"-").unwrap_or(word);
    word.starts_with(b"1.#") || word.starts_with(b"nan(")
}
