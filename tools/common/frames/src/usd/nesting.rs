//! Checks that USD text does not nest so deeply that the library's parser would abort, nor close a brace that would
//! make it hang.

use anyhow::{Result, bail};

/// Prims and dictionaries, each level of which takes stack.
pub const MAX_DEPTH: usize = 128;
/// Lists, each level of which doubles the parser's memory.
const MAX_BRACKETS: usize = 8;

pub fn check(mut text: &[u8]) -> Result<()> {
    let mut braces = 0usize;
    let mut brackets = 0usize;
    while let [byte, rest @ ..] = text {
        match byte {
            b'{' => braces += 1,
            b'}' => braces = braces.saturating_sub(1),
            b'[' => brackets += 1,
            b']' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        if braces > MAX_DEPTH || brackets > MAX_BRACKETS {
            bail!("it nests over {MAX_DEPTH} prims or {MAX_BRACKETS} lists; export the surface alone");
        }
        text = match byte {
            b'#' => skip_past(rest, b"\n", false),
            b'"' | b'\'' | b'@' => {
                let (quote, inside) = text.split_at(if rest.starts_with(&[*byte; 2]) { 3 } else { 1 });
                let after = skip_past(inside, quote, *byte != b'@');
                if *byte != b'@' {
                    check_word(&inside[..inside.len() - after.len()])?;
                }
                after
            }
            b'<' => {
                let after = skip_past(rest, b">", false);
                check_path(&rest[..rest.len() - after.len()])?;
                after
            }
            _ => rest,
        };
    }
    Ok(())
}

/// A string of one word may be used as a path, as `defaultPrim` is.
pub fn check_word(string: &[u8]) -> Result<()> {
    if string.iter().any(u8::is_ascii_whitespace) { Ok(()) } else { check_path(string) }
}

/// The library takes a path that ends in a brace without its match for its own parent.
fn check_path(path: &[u8]) -> Result<()> {
    if path.iter().find(|byte| b"{}".contains(byte)) == Some(&b'}') {
        bail!("a name in it closes a brace that it has not opened; copy or export the file again");
    }
    Ok(())
}

/// What follows the end of a comment, a string or a path.
fn skip_past<'a>(mut text: &'a [u8], end: &[u8], has_escapes: bool) -> &'a [u8] {
    while !text.is_empty() && !text.starts_with(end) {
        text = text.get(if has_escapes && text[0] == b'\\' { 2 } else { 1 }..).unwrap_or_default();
    }
    text.get(end.len()..).unwrap_or_default()
}
