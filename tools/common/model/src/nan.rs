//! Other spellings of NaN in text formats.

/// Whether a word is how Microsoft's C library prints a number that is not finite: `-nan(ind)`, `1.#QNAN` and the like.
pub fn is_windows_nan(word: &[u8]) -> bool {
    let word = word.strip_prefix(b"-").unwrap_or(word);
    word.starts_with(b"1.#") || word.starts_with(b"nan(")
}
