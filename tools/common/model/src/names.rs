//! Patterns that choose nodes by name.

use anyhow::Result;
use glob::{MatchOptions, Pattern};

/// A name with `*` and `?` in it, which matches in either case.
pub struct NamePattern(Pattern);

impl NamePattern {
    /// Brackets are common in node names, so they stand for themselves.
    pub fn new(written: &str) -> Result<Self> {
        let mut escaped = written.replace('[', "[[]");
        while escaped.contains("**") {
            escaped = escaped.replace("**", "*");
        }
        Ok(Self(Pattern::new(&escaped)?))
    }

    /// Whether it matches the whole of a name.
    pub fn matches(&self, name: &str) -> bool {
        self.0.matches_with(name, MatchOptions { case_sensitive: false, ..MatchOptions::new() })
    }
}
