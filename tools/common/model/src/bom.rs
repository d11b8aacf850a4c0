//! Byte-order marks on files that are parsed as bytes.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// Removes a byte-order mark, and converts UTF-16 to UTF-8. Any other bytes are unchanged, since they may be binary.
pub fn strip_bom(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, length)) if encoding == UTF_8 => bytes[length..].into(),
        Some((utf16, _)) => utf16.decode_with_bom_removal(bytes).0.into_owned().into_bytes().into(),
    }
}
