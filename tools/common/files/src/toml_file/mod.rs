//! TOML files, and errors that point into them.

mod suggest;

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;

use self::suggest::Suggesting;
use crate::{Inputs, text};

/// A TOML file's text, with the path that its errors name.
#[derive(Clone, Debug)]
pub struct TomlFile {
    /// As the user gave it.
    pub path: PathBuf,
    /// What the spans of parsed values count in.
    pub text: String,
}

impl TomlFile {
    /// Reads a file.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        Ok(Self::new(path, &inputs.read_text(path)?))
    }

    /// From text that is in memory.
    pub fn new(path: impl Into<PathBuf>, text: &str) -> Self {
        // The parser leaves CRLF in a string of several lines, so a Windows checkout would bake other bytes.
        Self { path: path.into(), text: text.replace("\r\n", "\n") }
    }

    /// The whole document. An unknown key or choice is reported with the nearest known one.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let parsed = toml::Deserializer::parse(&self.text).and_then(|document| T::deserialize(Suggesting(document)));
        parsed.map_err(|error| self.parse_error(&error))
    }

    /// The file that a path in the document names, which starts at the document's folder.
    pub fn locate(&self, written: &str, inputs: &Inputs) -> PathBuf {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let path = text::portable_path(written);
        inputs.find(folder, &path).unwrap_or_else(|| folder.join(path))
    }

    /// `file:line:column` of the start of a span.
    pub fn place(&self, span: Range<usize>) -> String {
        text::place(&self.path, &self.text, span)
    }

    /// An error about what stands at a span.
    pub fn error_at(&self, span: Range<usize>, cause: impl Display) -> Error {
        anyhow!("{}: {cause}", self.place(span))
    }

    fn parse_error(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or(0..0);
        let line_index = self.text[..self.text.floor_char_boundary(span.start)].matches('\n').count();
        let way_out = match self.text.lines().nth(line_index).unwrap_or_default() {
            line if line.contains('\u{A0}') => "; this line holds a no-break space, so type its spaces again",
            line if line.contains('\\') && line.contains('"') => {
                "; write a path with forward slashes, or in single quotes"
            }
            line if line.starts_with('[') && error.message().ends_with("map, expected a sequence") => {
                "; there may be several of these, so write its name in double brackets"
            }
            _ => "",
        };
        self.error_at(span, format_args!("{}{way_out}", error.message().trim_end()))
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use toml::Spanned;

    use super::*;

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Document {
        rule: Vec<Spanned<Rule>>,
    }

    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Rule {
        each: String,
        wrap: Option<Wrap>,
    }

    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(rename_all = "lowercase")]
    enum Wrap {
        Clamp,
    }

    fn parse(text: &str) -> Result<Document> {
        TomlFile::new("a.toml", text).parse()
    }

    #[test]
    fn a_string_of_several_lines_is_the_same_with_either_line_end() {
        let document = parse("[[rule]]\r\nwrap = 'clamp'\r\neach = '''a\r\nb'''").unwrap();
        let rule = document.rule[0].get_ref();
        assert_eq!((rule.each.as_str(), &rule.wrap), ("a\nb", &Some(Wrap::Clamp)));
    }

    #[test]
    fn an_unknown_key_or_choice_gets_its_line_and_the_nearest_known_one() {
        let message = |text| parse(text).unwrap_err().to_string();
        assert_eq!(message("[[rule]]\neech = ''"), "a.toml:2:1: unknown key `eech`; did you mean `each`?");
        assert_eq!(message("[[rule]]\nwrap = 'clam'"), "a.toml:2:8: unknown value `clam`; did you mean `clamp`?");
        assert!(message("[[rule]]\neach = 1").starts_with("a.toml:2:8: invalid type: integer `1`, expected a string"));
        assert!(message("[rule]\neach = ''").ends_with("double brackets"));
    }
}
