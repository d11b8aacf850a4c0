//! Reads the rule file and those that it includes, and refuses whatever is wrong with the line concerned.

mod overrides;
mod rule;
mod schema;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, bail};
use bakehouse_files::{Glob, Inputs, text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Spanned, Value};

pub use self::overrides::{OVERRIDES_ENDING, Overrides, subject_of};
use self::rule::{Reader, WrittenRule};
pub use self::rule::{Recipe, Rule, ToolOption};
pub use self::schema::schema;
use crate::configuration::Configuration;
use crate::farm::Launcher;
use crate::paths;
use crate::template::{SLOTS, Variables};
use crate::watch::Watched;

type Table = BTreeMap<Spanned<String>, Value>;

/// All that the rule files say.
pub struct RuleFile {
    /// With only those of its variables that change which outputs there are.
    pub configuration: Configuration,
    /// Its own, and those that it includes.
    pub paths: Vec<String>,
    pub rules: Vec<Rule>,
    /// How many jobs each pool lets run at once.
    pub pools: Vec<usize>,
    pub launchers: BTreeMap<String, Launcher>,
}

/// The error for a profile or variable that the rules do not have.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Undefined(String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFile {
    include: Option<Spanned<Value>>,
    #[serde(default)]
    variables: Table,
    #[serde(default)]
    profile: BTreeMap<String, Table>,
    #[serde(default)]
    pools: BTreeMap<String, Spanned<usize>>,
    #[serde(default)]
    launcher: BTreeMap<String, Spanned<Launcher>>,
    #[serde(default)]
    rule: Vec<Spanned<WrittenRule>>,
}

/// A TOML file's text.
struct Source {
    path: String,
    text: String,
}

/// A configuration's rules. Each file that was looked for is added to `watched`, even if reading fails.
pub fn read(configuration: &Configuration, watched: &mut Watched) -> Result<RuleFile> {
    let first = configuration.rule_file.clone();
    watched.paths.push(first.clone());
    if !Path::new(&first).exists() {
        bail!(
            "{first}: no such rule file; run from the project's root, give -C or -f, or start one with `bake --init`"
        );
    }
    let files = with_includes(first, watched)?;
    let mut variables = variables(&files, configuration.profile.as_ref())?;
    let changed = set(&mut variables, &configuration.variables)?;
    let variables = Arc::new(variables);
    let (mut pools, mut launchers) = (BTreeMap::new(), BTreeMap::new());
    for (source, written) in files.iter().rev() {
        for (name, depth) in &written.pools {
            if *depth.get_ref() == 0 {
                return Err(source.error(depth.span(), "a pool lets at least one job run"));
            }
            pools.insert(name.as_str(), *depth.get_ref());
        }
        for (name, launcher) in &written.launcher {
            launcher.get_ref().check().map_err(|cause| source.error(launcher.span(), cause))?;
            launchers.insert(name.clone(), launcher.get_ref().clone());
        }
    }

    let (pool_names, mut places, mut rules) = (Vec::from_iter(pools.keys().copied()), BTreeMap::new(), Vec::new());
    for (source, written) in files.iter().flat_map(|(source, file)| file.rule.iter().map(move |rule| (source, rule))) {
        let rule = Reader { source, variables: &variables }.rule(written, rules.len(), &pool_names)?;
        if let Some(first) = places.insert(rule.name.clone(), rule.place.clone()) {
            bail!("{}: the rule at {first} is also named `{}`; rename one", rule.place, rule.name);
        }
        rules.push(rule);
    }
    if rules.is_empty() {
        bail!("{}: there are no rules; begin each with a line `[[rule]]`", configuration.rule_file);
    }
    let paths = files.iter().map(|(source, _)| source.path.clone()).collect();
    let names_outputs = |(name, _): &(String, String)| rules.iter().any(|rule| rule.naming_variables.contains(name));
    let configuration =
        Configuration { variables: changed.into_iter().filter(names_outputs).collect(), ..configuration.clone() };
    Ok(RuleFile { configuration, paths, rules, pools: pools.into_values().collect(), launchers })
}

/// Each file once, and before those that it includes. Of two that define a name, the earlier wins.
fn with_includes(first: String, watched: &mut Watched) -> Result<Vec<(Source, WrittenFile)>> {
    let (mut files, mut pending) = (Vec::<(Source, WrittenFile)>::new(), vec![first]);
    while let Some(path) = pending.pop() {
        let resolved = |path: &str| Path::new(path).canonicalize().ok();
        if files.iter().any(|(source, _)| resolved(&source.path) == resolved(&path)) {
            continue;
        }
        let source = Source::read(path)?;
        if let Some((key, _)) =
            source.parse::<Table>()?.iter().find(|(key, value)| key.get_ref() == "rule" && !value.is_array())
        {
            return Err(source.error(key.span(), "begin each rule with `[[rule]]`, in double brackets"));
        }
        let written: WrittenFile = source.parse()?;
        if let Some(list) = &written.include {
            pending.extend(included(&source, list, watched)?.into_iter().rev());
        }
        files.push((source, written));
    }
    Ok(files)
}

/// The files that one `include` names: in the order written, and each pattern's matches sorted.
fn included(source: &Source, list: &Spanned<Value>, watched: &mut Watched) -> Result<Vec<String>> {
    let (mut included, refuse) = (Vec::new(), |cause: Error| source.error(list.span(), cause));
    for pattern in (Reader { source, variables: &Arc::default() }).patterns("include", Some(list), &[])? {
        let (pattern, start) = (pattern.constant().unwrap_or_default(), included.len());
        match Glob::parse(pattern).map_err(refuse)? {
            Some(glob) => {
                included.extend(glob.on_disk().map_err(refuse)?.into_iter().map(|found| found.path));
                included[start..].sort();
                watched.globs.push(glob);
            }
            None => included.push(paths::normalize(pattern)),
        }
    }
    watched.paths.extend(included.iter().cloned());
    match included.iter().find(|path| !Path::new(path).exists()) {
        Some(missing) => Err(refuse(anyhow!("{missing}: no such file; paths start at the project's root"))),
        None => Ok(included),
    }
}

/// The profile wins over `[variables]`.
fn variables(files: &[(Source, WrittenFile)], profile: Option<&String>) -> Result<Variables> {
    let mut variables = Variables::new();
    for (source, written) in files.iter().rev() {
        variables.extend(source.variables(&written.variables)?);
    }
    let profiles =
        || files.iter().rev().flat_map(|(source, written)| written.profile.iter().map(move |it| (source, it)));
    for (source, (name, table)) in profiles() {
        if let Some(key) = table.keys().find(|key| !variables.contains_key(key.get_ref())) {
            return Err(source.error(
                key.span(),
                unknown_variable(key.get_ref(), &variables) + " (give it a usual value in [variables])",
            ));
        }
        variables.extend(source.variables(table)?.into_iter().filter(|_| profile == Some(name)));
    }
    if let Some(name) = profile.filter(|name| profiles().all(|(_, profile)| profile.0 != *name)) {
        let known = profiles().map(|(_, profile)| profile.0.as_str());
        bail!(Undefined(format!("--profile: {}", text::unknown("profile", name, known))));
    }
    Ok(variables)
}

/// Applies `--set`, and gives the values that it changed.
fn set(variables: &mut Variables, assignments: &[(String, String)]) -> Result<Variables> {
    let mut changed = Variables::from_iter(assignments.iter().cloned());
    if let Some(name) = changed.keys().find(|name| !variables.contains_key(*name)) {
        bail!(Undefined(format!("--set: {}", unknown_variable(name, variables))));
    }
    changed.retain(|name, value| variables[name] != *value);
    variables.extend(changed.clone());
    Ok(changed)
}

fn unknown_variable(name: &str, variables: &Variables) -> String {
    text::unknown("variable", name, variables.keys().map(String::as_str))
}

impl Source {
    fn read(path: String) -> Result<Self> {
        Ok(Self { text: bakehouse_files::TomlFile::read(Path::new(&path), &Inputs::default())?.text, path })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        bakehouse_files::TomlFile::new(&self.path, &self.text).parse()
    }

    fn place(&self, span: Range<usize>) -> String {
        text::place(Path::new(&self.path), &self.text, span)
    }

    fn error(&self, span: Range<usize>, cause: impl std::fmt::Display) -> Error {
        anyhow!("{}: {cause}", self.place(span))
    }

    fn variables(&self, table: &Table) -> Result<Vec<(String, String)>> {
        let variable = |(name, value): (&Spanned<String>, &Value)| {
            if SLOTS.iter().any(|(slot, _)| slot == name.get_ref()) {
                return Err(self.error(name.span(), format!("`{name}` is a built-in placeholder; choose another name")));
            }
            let value = word(value).ok_or_else(|| self.error(name.span(), "a variable is a text, number or switch"))?;
            Ok((name.get_ref().clone(), value))
        };
        table.iter().map(variable).collect()
    }
}

fn word(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(number.to_string()),
        Value::Boolean(on) => Some(on.to_string()),
        _ => None,
    }
}
