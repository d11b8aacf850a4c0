//! A second look at an OBJ file that ufbx has refused, since that names no line.

use anyhow::{Result, bail};

use crate::saved_text::is_windows_nan;

/// The text with each NaN spelled as ufbx knows it, or the first line that no spelling would help.
pub fn mended(obj: &str) -> Result<String> {
    let mut mended = String::with_capacity(obj.len());
    for (number, line) in (1..).zip(obj.lines()) {
        let words = line.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        let words: Vec<&str> = words.map(|word| if is_windows_nan(word.as_bytes()) { "nan" } else { word }).collect();
        let fault = match words[..] {
            [.., last] if last.ends_with('\\') => None,
            ["v" | "vn", ref rest @ ..] => {
                (!are_numbers(rest, 3)).then_some("a position or a normal needs three numbers")
            }
            ["vt", ref rest @ ..] => (!are_numbers(rest, 2)).then_some("a texture coordinate needs two numbers"),
            ["f", ref rest @ ..] => {
                (!rest.iter().all(|word| is_corner(word))).then_some("a corner needs whole numbers")
            }
            _ => None,
        };
        if let Some(fault) = fault {
            bail!("line {number}: {fault}; export the file again");
        }
        let is_vertex = matches!(words[..], ["v" | "vn" | "vt", ..]);
        mended += &if is_vertex { words.join(" ") } else { line.to_owned() };
        mended.push('\n');
    }
    Ok(mended)
}

fn are_numbers(words: &[&str], count: usize) -> bool {
    words.get(..count).is_some_and(|words| words.iter().all(|word| word.parse::<f64>().is_ok()))
}

fn is_corner(word: &str) -> bool {
    word.split('/').all(|index| index.is_empty() || index.parse::<i64>().is_ok())
}
