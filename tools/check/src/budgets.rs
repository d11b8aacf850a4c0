//! The budget file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail};
use bakehouse_command::{Inputs, text};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::limits::{LIMITS, Limit};
use crate::pattern::Pattern;

type Table = BTreeMap<Spanned<String>, Value>;

/// Limits that each of some files must keep.
#[derive(Debug)]
pub struct Budget {
    pub(crate) patterns: Vec<Pattern>,
    /// Where `files` is written.
    pub(crate) place: String,
    pub(crate) caps: Vec<Cap>,
}

/// A limit with its amount.
#[derive(Debug)]
pub struct Cap {
    pub limit: &'static Limit,
    pub allowed: u64,
    pub place: String,
}

struct Source<'a> {
    file: &'a Path,
    text: &'a str,
}

/// Reads a budget file. It has at least one budget, and each has a pattern and a limit.
pub fn read_budgets(file: &Path) -> Result<Vec<Budget>> {
    #[derive(Deserialize)]
    struct Budgets {
        #[serde(default)]
        budget: Vec<Spanned<Table>>,
    }

    let source = Source { file, text: &Inputs::default().read_text(file)? };
    for (key, value) in source.parse::<Table>()? {
        if key.get_ref() != "budget" {
            return Err(source.error(key.span(), &text::unknown("key", key.get_ref(), ["budget"])));
        } else if !value.as_array().is_some_and(|tables| tables.iter().all(Value::is_table)) {
            return Err(source.error(key.span(), "write each budget under `[[budget]]`, with two brackets"));
        }
    }
    let tables = source.parse::<Budgets>()?.budget;
    if tables.is_empty() {
        bail!("{}: there is nothing to check; add a [[budget]] with `files` and a limit", file.display());
    }
    tables.iter().map(|table| source.budget(table)).collect()
}

impl Source<'_> {
    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(self.text).map_err(|error| text::toml_error(self.file, self.text, &error))
    }

    fn error(&self, span: Range<usize>, message: &str) -> Error {
        anyhow!("{}: {message}", text::place(self.file, self.text, span))
    }

    fn budget(&self, table: &Spanned<Table>) -> Result<Budget> {
        let limit_keys = || LIMITS.iter().map(|limit| limit.key);
        let (mut files, mut caps) = (None, Vec::new());
        for (key, value) in table.get_ref() {
            let place = text::place(self.file, self.text, key.span());
            let refuse = |message: String| self.error(key.span(), &message);
            match LIMITS.iter().find(|limit| limit.key == key.get_ref()) {
                Some(limit) => caps.push(Cap { limit, allowed: limit.parse(value).map_err(refuse)?, place }),
                None if key.get_ref() == "files" => files = Some((patterns(value).map_err(refuse)?, place)),
                None => return Err(refuse(text::unknown("key", key.get_ref(), limit_keys().chain(["files"])))),
            }
        }
        let Some((patterns, place)) = files else {
            return Err(self.error(table.span(), "this budget has no `files`; add a pattern such as \"baked/*.glb\""));
        };
        if caps.is_empty() {
            let keys: Vec<&str> = limit_keys().collect();
            return Err(self.error(table.span(), &format!("this budget has no limit; add one of: {}", keys.join(", "))));
        }
        Ok(Budget { patterns, place, caps })
    }
}

fn patterns(value: &Value) -> Result<Vec<Pattern>, String> {
    const USAGE: &str = "`files` takes a pattern in quotes, or a list of them";
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if items.is_empty() {
        return Err(USAGE.to_owned());
    }
    items.iter().map(|item| Pattern::new(item.as_str().filter(|it| !it.is_empty()).ok_or(USAGE)?)).collect()
}
