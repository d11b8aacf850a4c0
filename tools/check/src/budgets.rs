//! The budget file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use bakehouse_command::values;
use bakehouse_files::{Inputs, TomlFile, text};
use jiff::civil::Date;
use serde::Deserialize;

use toml::{Spanned, Value};

use crate::limits::{CapKind, LIMITS};
use crate::pattern::Pattern;

type Table = BTreeMap<Spanned<String>, Value>;

/// All that a budget file says, for one profile.
#[derive(Debug)]
pub struct Budgets {
    pub budgets: Vec<Budget>,
    pub waivers: Vec<Budget>,
}

/// Limits for some files. A waiver has the same form, and its limits replace those that its files break.
#[derive(Debug, Default)]
pub struct Budget {
    pub patterns: Vec<Pattern>,
    /// Where its `files` key is written.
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
    pub kind: CapKind,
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

/// The two kinds of table in a budget file.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Budget,
    Waiver,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawFile {
    #[serde(default)]
    budget: Vec<Spanned<Table>>,
    #[serde(default)]
    waiver: Vec<Spanned<Table>>,
}

impl Section {
    /// Its keys, apart from the caps.
    pub fn own_keys(self) -> &'static [&'static str] {
        match self {
            Self::Budget => &["files", "profile", "optional", "max-growth", "warn-growth"],
            Self::Waiver => &["files", "reason", "until"],
        }
    }

    pub fn cap_kinds(self) -> impl Iterator<Item = CapKind> {
        CapKind::all().filter(move |kind| self == Self::Budget || kind.can_be_waived())
    }
}

impl Budgets {
    /// Reads the budgets that name this profile or none. There is at least one, and each has a pattern and a limit.
    pub fn read(file: &Path, profile: Option<&str>, inputs: &Inputs) -> Result<Self> {
        let source = read_source(file, inputs)?;
        for (key, value) in source.parse::<Table>()? {
            let is_list_of_tables = value.as_array().is_some_and(|tables| tables.iter().all(Value::is_table));
            if matches!(key.get_ref().as_str(), "budget" | "waiver") && !is_list_of_tables {
                let message = format!("write each {key} under `[[{key}]]`, with two brackets");
                return Err(source.error_at(key.span(), &message));
            }
        }

        let raw: RawFile = source.parse()?;
        let parse_all = |tables: &[Spanned<Table>], section| -> Result<Vec<Budget>> {
            tables.iter().map(|table| parse_budget(&source, table, section)).collect()
        };
        let mut budgets = parse_all(&raw.budget, Section::Budget)?;
        let waivers = parse_all(&raw.waiver, Section::Waiver)?;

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

/// A baked file that is given in place of the budgets gets its own error, and not one about its encoding.
fn read_source(file: &Path, inputs: &Inputs) -> Result<TomlFile> {
    let name = file.display();
    if !file.exists() {
        bail!("{name}: no such budget file; run from the project's root, give -C, or start one with `bake --init`");
    }
    let bytes = inputs.read(file)?;
    if text::decode(&bytes).contains('\0') {
        bail!("{name}: this is not a budget file; to see what it measures, run `bake-check inspect {name}`");
    }
    Ok(TomlFile::new(file, &text::decode_strictly(file, &bytes)?))
}

fn parse_budget(source: &TomlFile, table: &Spanned<Table>, section: Section) -> Result<Budget> {
    let kinds: Vec<(String, CapKind)> = section.cap_kinds().map(|kind| (kind.key(), kind)).collect();
    let known_keys = || kinds.iter().map(|(key, _)| key.as_str()).chain(section.own_keys().iter().copied());
    let mut budget = Budget::default();
    for (key, value) in table.get_ref() {
        let name = key.get_ref().as_str();
        let line = source.text[..key.span().start].matches('\n').count() + 1;
        let place = Place { whole: source.place(key.span()), line };
        let outcome = match kinds.iter().find(|(known, _)| known == name) {
            Some(&(_, kind)) => kind.parse(value).map(|allowed| budget.caps.push(Cap { kind, allowed, place })),
            None if section.own_keys().contains(&name) => budget.set(name, value, place),
            None => Err(text::unknown("key", name, known_keys())),
        };
        outcome.map_err(|message| source.error_at(key.span(), &message))?;
    }

    let missing = if budget.patterns.is_empty() {
        "`files`; add a pattern such as \"baked/*.glb\"".to_owned()
    } else if budget.caps.is_empty() && budget.growths.is_empty() {
        format!("limit; add one of: {}", Vec::from_iter(LIMITS.iter().map(|limit| limit.key)).join(", "))
    } else if section == Section::Waiver && budget.reason.is_empty() {
        "`reason`; say why it is needed".to_owned()
    } else {
        return Ok(budget);
    };
    let noun = if section == Section::Waiver { "waiver" } else { "budget" };
    Err(source.error_at(table.span(), format!("this {noun} has no {missing}")))
}

impl Budget {
    fn set(&mut self, key: &str, value: &Value, place: Place) -> Result<(), String> {
        let takes = |form: &str| format!("`{key}` takes {form}");
        let text = || value.as_str().map(str::to_owned).ok_or_else(|| takes("a text in quotes"));
        match key {
            "files" => {
                self.patterns = parse_patterns(value)?;
                self.place = place;
            }
            "profile" => self.profile = Some(text()?),
            "reason" => self.reason = text()?,
            "optional" => self.is_optional = value.as_bool().ok_or_else(|| takes("true or false"))?,
            "until" => {
                self.until = Some(parse_date(value).ok_or_else(|| takes("a date such as 2027-03-01, without quotes"))?)
            }
            _ => {
                let percent =
                    value.as_str().and_then(|share| values::non_negative(share.trim().strip_suffix('%')?).ok());
                let percent = percent.ok_or_else(|| takes("a share such as \"10%\""))?;
                self.growths.push(Growth { percent, only_warns: key == "warn-growth", place });
            }
        }
        Ok(())
    }
}

fn parse_date(value: &Value) -> Option<Date> {
    let date = value.as_datetime()?.date?;
    Date::new(date.year.try_into().ok()?, date.month.try_into().ok()?, date.day.try_into().ok()?).ok()
}

fn parse_patterns(value: &Value) -> Result<Vec<Pattern>, String> {
    const USAGE: &str = "`files` takes a pattern in quotes, or a list of them";
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if items.is_empty() {
        return Err(USAGE.to_owned());
    }
    items.iter().map(|item| Pattern::new(item.as_str().filter(|text| !text.is_empty()).ok_or(USAGE)?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Budgets> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        Budgets::read(file.path(), None, &Inputs::default())
    }

    #[test]
    fn a_binary_file_is_told_from_text_in_another_encoding() {
        let message = |bytes| read(bytes).unwrap_err().to_string();
        assert!(message(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").contains("this is not a budget file"));
        assert!(message(b"[[budget]]\n# caf\xE9").contains(":2:6: this is not UTF-8 or UTF-16"));
    }

    #[test]
    fn a_waiver_may_end_on_a_leap_day() {
        let limit = "files = 'a'\nmax-bytes = 1";
        let text = format!("[[budget]]\n{limit}\n[[waiver]]\n{limit}\nreason = 'r'\nuntil = 2028-02-29");
        assert_eq!(read(text.as_bytes()).unwrap().waivers[0].until, Some(jiff::civil::date(2028, 2, 29)));
    }
}
