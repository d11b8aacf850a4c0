//! An edits file in pieces, so that the page can change one value and keep every other letter, comments included.

use std::path::Path;

use anyhow::{Result, bail};
use bakehouse_files::{Inputs, TomlFile, text};
use serde::Serialize;
use toml_edit::{Decor, DocumentMut, Item, RawString, Table, Value};

const KINDS: [&str; 4] = ["lot", "prop", "remove", "street"];

/// The file is its entries' texts in turn, and then `tail`.
#[derive(Default, Serialize)]
pub struct EditsFile {
    /// Empty if there is no file yet.
    pub(crate) name: String,
    /// As it was read, to tell whether it has changed since.
    text: String,
    entries: Vec<Entry>,
    tail: String,
}

/// Its text is `comments`, `header` and its lines.
#[derive(Serialize)]
struct Entry {
    kind: String,
    comments: String,
    header: String,
    lines: Vec<Line>,
}

/// Its text is `before`, `written` and `after`.
#[derive(Serialize)]
struct Line {
    key: String,
    value: serde_json::Value,
    before: String,
    written: String,
    after: String,
}

/// The text before something and after it, or these where a file has given none.
fn texts_around<'a>(decor: &'a Decor, usual: [&'a str; 2]) -> [&'a str; 2] {
    let text = |part: Option<&'a RawString>, usual| part.and_then(RawString::as_str).unwrap_or(usual);
    [text(decor.prefix(), usual[0]), text(decor.suffix(), usual[1])]
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(is_on) => (*is_on.value()).into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::Datetime(_) | Value::InlineTable(_) => serde_json::Value::Null,
    }
}

impl Entry {
    /// None if it holds a table, which no edit does.
    fn new(kind: &str, table: &Table) -> Option<Self> {
        let line = |(name, item): (&str, &Item)| {
            let key = table.key(name)?;
            let value = item.as_value()?;
            let [before_key, after_key] = texts_around(key.leaf_decor(), ["", " "]);
            let [before_value, after_value] = texts_around(value.decor(), [" ", ""]);
            Some(Line {
                key: name.to_owned(),
                value: to_json(value),
                before: format!("{before_key}{}{after_key}={before_value}", key.display_repr()),
                written: value.clone().decorated("", "").to_string(),
                after: format!("{after_value}\n"),
            })
        };
        let [comments, after_header] = texts_around(table.decor(), ["\n", ""]);
        Some(Self {
            kind: kind.to_owned(),
            comments: comments.to_owned(),
            header: format!("[[{kind}]]{after_header}\n"),
            lines: table.iter().map(line).collect::<Option<_>>()?,
        })
    }
}

impl EditsFile {
    /// A list of inline tables becomes entries with headers, since nothing could be added after it.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        // It gives the better message for a file that is not TOML.
        TomlFile::read(path, inputs)?.parse::<serde::de::IgnoredAny>()?;
        let text = inputs.read_text(path)?;
        let document: DocumentMut = text.replace("\r\n", "\n").parse()?;
        let mut entries = Vec::new();
        for (kind, item) in document.iter() {
            if !KINDS.contains(&kind) {
                bail!("{}: {}", path.display(), text::unknown("key", kind, KINDS));
            }
            let is_empty = item.as_array().is_some_and(|list| list.is_empty());
            let tables = if is_empty { Ok(Default::default()) } else { item.clone().into_array_of_tables() };
            let entry = |table: &Table| Some((table.position(), Entry::new(kind, table)?));
            let Some(own) = tables.ok().and_then(|tables| tables.iter().map(entry).collect::<Option<Vec<_>>>()) else {
                bail!("{}: write each `{kind}` as [[{kind}]], with no tables in it", path.display());
            };
            let first = entries.len();
            entries.extend(own);
            if let (Some((_, entry)), Some(key)) =
                (entries.get_mut(first).filter(|_| item.is_array()), document.key(kind))
            {
                entry.comments = texts_around(key.leaf_decor(), ["", ""])[0].to_owned();
            }
        }
        entries.sort_by_key(|&(position, _)| position);
        Ok(Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            text,
            entries: entries.into_iter().map(|(_, entry)| entry).collect(),
            tail: document.trailing().as_str().unwrap_or_default().to_owned(),
        })
    }

    pub(crate) fn count(&self, kind: &str) -> usize {
        self.entries.iter().filter(|entry| entry.kind == kind).count()
    }

    pub(crate) fn ids_of(&self, kind: &str) -> impl Iterator<Item = &str> {
        let lines = self.entries.iter().filter(move |entry| entry.kind == kind).flat_map(|entry| &entry.lines);
        lines.filter(|line| line.key == "id").filter_map(|line| line.value.as_str())
    }
}
