//! The budget file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail};
use bakehouse_command::values;
use bakehouse_files::{Inputs, text};
use serde::Deserialize;
use toml::value::Date;
use toml::{Spanned, Value};

use crate::limits::Kind;
use crate::pattern::Pattern;

pub const BUDGET_KEYS: [&str; 5] = ["files", "profile", "optional", "max-growth", "warn-growth"];
pub const WAIVER_KEYS: [&str; 3] = ["files", "reason", "until"];

type Table = BTreeMap<Spanned<String>, Value>;

/// All that a budget file says, for one profile.
#[derive(Debug)]
pub struct Budgets {
    pub(crate) budgets: Vec<Budget>,
    pub(crate) waivers: Vec<Budget>,
}

/// Limits for some files. A waiver has the same form, and its limits stand in for those that its files break.
#[derive(Debug, Default)]
pub struct Budget {
    pub patterns: Vec<Pattern>,
    /// Of `files`.
    pub place: Place,
    pub caps: Vec<Cap>,
    pub growths: Vec<Growth>,
    pub is_optional: bool,
    pub reason: String,
    /// A waiver's last day.
    pub until: Option<Date>,
    profile: Option<String>,
}

/// A limit with its amount.
#[derive(Debug)]
pub struct Cap {
    pub kind: Kind,
    pub allowed: u64,
    pub place: Place,
}

/// How far anything that a budget limits may rise above the baseline.
#[derive(Debug)]
pub struct Growth {
    pub percent: f64,
    pub only_warns: bool,
    pub place: Place,
}

/// Where a key is written.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// `file:line:column`.
    pub whole: String,
    pub line: usize,
}

struct Source<'a> {
    file: &'a Path,
    text: &'a str,
}

impl Budgets {
    /// Reads the budgets that name this profile or none. There is at least one, and each has a pattern and a limit.
    pub fn read(file: &Path, profile: Option<&str>, inputs: &Inputs) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Written {
            #[serde(default)]
            budget: Vec<Spanned<Table>>,
            #[serde(default)]
            waiver: Vec<Spanned<Table>>,
        }

        let source = Source { file, text: &bakehouse_files::TomlFile::read(file, inputs)?.text };
        for (key, value) in
            source.parse::<Table>()?.iter().filter(|(key, _)| ["budget", "waiver"].contains(&&**key.get_ref()))
        {
            if !value.as_array().is_some_and(|tables| tables.iter().all(Value::is_table)) {
                return Err(source.error(key.span(), &format!("write each {key} under `[[{key}]]`, with two brackets")));
            }
        }
        let written: Written = source.parse()?;
        let mut budgets =
            written.budget.iter().map(|it| source.budget(it, "budget", &BUDGET_KEYS)).collect::<Result<Vec<_>>>()?;
        let waivers =
            written.waiver.iter().map(|it| source.budget(it, "waiver", &WAIVER_KEYS)).collect::<Result<_>>()?;
        let known: Vec<&str> = budgets.iter().filter_map(|budget| budget.profile.as_deref()).collect();
        if let Some(name) = profile.filter(|name| !known.is_empty() && !known.contains(name)) {
            bail!("{}: {}", file.display(), text::unknown("profile", name, known));
        }
        budgets.retain(|budget| budget.profile.is_none() || budget.profile.as_deref() == profile);
        if budgets.is_empty() {
            bail!(
                "{}: there is nothing to check; add a [[budget]] with `files` and a limit, or give --profile",
                file.display()
            );
        }
        Ok(Self { budgets, waivers })
    }
}

impl Source<'_> {
    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        bakehouse_files::TomlFile::new(self.file, self.text).parse()
    }

    fn error(&self, span: Range<usize>, message: &str) -> Error {
        anyhow!("{}: {message}", text::place(self.file, self.text, span))
    }

    fn budget(&self, table: &Spanned<Table>, what: &str, own_keys: &[&str]) -> Result<Budget> {
        let is_waiver = own_keys.contains(&"reason");
        let kinds: Vec<(String, Kind)> =
            Kind::all().filter(|it| !is_waiver || it.can_be_waived()).map(|it| (it.key(), it)).collect();
        let mut budget = Budget::default();
        for (key, value) in table.get_ref() {
            let line = self.text[..key.span().start].matches('\n').count() + 1;
            let (name, place) =
                (key.get_ref().as_str(), Place { whole: text::place(self.file, self.text, key.span()), line });
            let outcome = match kinds.iter().find(|(known, _)| known == name) {
                Some(&(_, kind)) => kind.parse(value).map(|allowed| budget.caps.push(Cap { kind, allowed, place })),
                None if own_keys.contains(&name) => budget.set(name, value, place),
                None => Err(text::unknown("key", name, kinds.iter().map(|it| &*it.0).chain(own_keys.iter().copied()))),
            };
            outcome.map_err(|message| self.error(key.span(), &message))?;
        }
        let lack = if budget.patterns.is_empty() {
            "`files`; add a pattern such as \"baked/*.glb\"".to_owned()
        } else if budget.caps.is_empty() && budget.growths.is_empty() {
            format!("limit; add one of: {}", Vec::from_iter(crate::limits::LIMITS.iter().map(|it| it.key)).join(", "))
        } else if is_waiver && budget.reason.is_empty() {
            "`reason`; say why it is needed".to_owned()
        } else {
            return Ok(budget);
        };
        Err(self.error(table.span(), &format!("this {what} has no {lack}")))
    }
}

impl Budget {
    fn set(&mut self, key: &str, value: &Value, place: Place) -> Result<(), String> {
        let takes = |form: &str| format!("`{key}` takes {form}");
        let text = || value.as_str().map(str::to_owned).ok_or_else(|| takes("a text in quotes"));
        match key {
            "files" => (self.patterns, self.place) = (patterns(value)?, place),
            "profile" => self.profile = Some(text()?),
            "reason" => self.reason = text()?,
            "optional" => self.is_optional = value.as_bool().ok_or_else(|| takes("true or false"))?,
            "until" => {
                self.until = Some(
                    value
                        .as_datetime()
                        .and_then(|it| it.date)
                        .ok_or_else(|| takes("a date such as 2027-03-01, without quotes"))?,
                )
            }
            _ => {
                let percent = value.as_str().and_then(|it| values::non_negative(it.trim().strip_suffix('%')?).ok());
                let percent = percent.ok_or_else(|| takes("a share such as \"10%\""))?;
                self.growths.push(Growth { percent, only_warns: key == "warn-growth", place });
            }
        }
        Ok(())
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
