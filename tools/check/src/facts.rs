//! What is known of one file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bakehouse_files::paths;
use serde_json::{Map, Value, json};

/// A file's measurements, which `inspect` prints and limits cap.
#[derive(Clone, Debug)]
pub struct Facts {
    /// The path as it was given.
    file: PathBuf,
    /// The kind of file, such as `model`.
    pub kind: &'static str,
    /// What its reader left out or guessed.
    pub warnings: Vec<String>,
    /// For a fact that is the worst of several parts, which part.
    pub places: BTreeMap<&'static str, String>,
    /// Facts that could not be measured, and why.
    pub unknown: BTreeMap<&'static str, String>,
    /// The image files among its GPU bytes, which other files may use too.
    pub shared: Vec<SharedTexture>,
    /// The files among its bytes, itself too, each with its size.
    pub parts: Vec<(PathBuf, u64)>,
    values: Map<String, Value>,
}

/// An image file, known by its name and content.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct SharedTexture {
    pub hash: [u8; 32],
    pub gpu_bytes: u64,
}

impl Facts {
    pub fn new(file: &Path, kind: &'static str) -> Self {
        Self {
            file: file.to_owned(),
            kind,
            warnings: Vec::new(),
            places: BTreeMap::new(),
            unknown: BTreeMap::new(),
            shared: Vec::new(),
            parts: Vec::new(),
            values: Map::new(),
        }
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.values.insert(name.to_owned(), value.into());
    }

    /// Counts a file among its `bytes`.
    pub fn add_part(&mut self, file: &Path, bytes: u64) {
        self.parts.push((paths::normalize(&file.to_string_lossy()).into(), bytes));
        self.set("bytes", self.parts.iter().map(|(_, bytes)| bytes).sum::<u64>());
    }

    pub fn set_unknown(&mut self, names: &[&'static str], reason: String) {
        for name in names {
            self.set(name, Value::Null);
            self.unknown.insert(name, reason.clone());
        }
        self.warnings.push(reason);
    }

    /// A fact that is a whole number, if this file has it.
    pub fn count(&self, name: &str) -> Option<u64> {
        self.values.get(name)?.as_u64()
    }

    /// Everything, as one JSON object.
    pub fn to_json(&self) -> Value {
        let named = [("file", json!(self.file.to_string_lossy())), ("kind", json!(self.kind))];
        let mut object: Map<_, _> = named.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        object.extend(self.values.clone());
        object.insert("warnings".to_owned(), json!(self.warnings));
        object.into()
    }
}
