//! Reads the rule file and those that it includes, and refuses whatever is wrong with the line concerned.

pub mod configuration;
pub mod environment;
pub mod launcher;
pub mod overrides;
mod raw;
pub mod rule;
mod schema;
pub mod template;
mod variables;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, bail};
use bakehouse_files::{Glob, Inputs, TomlFile};

use toml::{Spanned, Value};

use self::configuration::Configuration;
use self::launcher::Launcher;
use self::raw::{RawFile, Table};
use self::rule::{Rule, RuleParser};
pub use self::schema::schema;
use self::template::Variables;
use crate::paths;

/// All that the rule files say.
pub struct RuleFile {
    /// With only those of its variables that change which outputs there are.
    pub configuration: Configuration,
    /// The rule file, and those that it includes.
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

/// The rule files that were looked for, and the patterns that include more.
#[derive(Default)]
pub struct RuleSources {
    pub paths: Vec<String>,
    pub globs: Vec<Glob>,
}

impl RuleSources {
    /// Whether a file at `path` is, or would be, read as rules.
    pub fn contains(&self, path: &str) -> bool {
        self.paths.iter().any(|source| source == path) || self.globs.iter().any(|glob| glob.match_of(path).is_some())
    }
}

/// A configuration's rules. Each file that was looked for is added to `sources`, even if reading fails.
pub fn read(configuration: &Configuration, sources: &mut RuleSources) -> Result<RuleFile> {
    let first = configuration.rule_file.clone();
    sources.paths.push(first.clone());
    if !Path::new(&first).exists() {
        bail!(
            "{first}: no such rule file; run from the project's root, give -C or -f, or start one with `bake --init`"
        );
    }
    let files = read_with_includes(first, sources)?;
    let (variables, changed) = variables::resolve(&files, configuration)?;
    let pools = collect_pools(&files)?;
    let launchers = collect_launchers(&files)?;
    let rules = parse_rules(&files, &Arc::new(variables), &Vec::from_iter(pools.keys().copied()))?;
    if rules.is_empty() {
        bail!("{}: there are no rules; begin each with a line `[[rule]]`", configuration.rule_file);
    }

    let paths = files.iter().map(|(source, _)| source.path.to_string_lossy().into_owned()).collect();
    let names_outputs = |(name, _): &(String, String)| rules.iter().any(|rule| rule.naming_variables.contains(name));
    let configuration =
        Configuration { variables: changed.into_iter().filter(names_outputs).collect(), ..configuration.clone() };
    Ok(RuleFile { configuration, paths, rules, pools: pools.into_values().collect(), launchers })
}

fn collect_pools(files: &[(TomlFile, RawFile)]) -> Result<BTreeMap<&str, usize>> {
    let mut pools = BTreeMap::new();
    for (source, written) in files.iter().rev() {
        for (name, depth) in &written.pools {
            if *depth.get_ref() == 0 {
                return Err(source.error_at(depth.span(), "a pool lets at least one job run"));
            }
            pools.insert(name.as_str(), *depth.get_ref());
        }
    }
    Ok(pools)
}

fn collect_launchers(files: &[(TomlFile, RawFile)]) -> Result<BTreeMap<String, Launcher>> {
    let mut launchers = BTreeMap::new();
    for (source, written) in files.iter().rev() {
        for (name, launcher) in &written.launcher {
            launcher.get_ref().validate().map_err(|cause| source.error_at(launcher.span(), cause))?;
            launchers.insert(name.clone(), launcher.get_ref().clone());
        }
    }
    Ok(launchers)
}

fn parse_rules(files: &[(TomlFile, RawFile)], variables: &Arc<Variables>, pools: &[&str]) -> Result<Vec<Rule>> {
    let mut places = BTreeMap::new();
    let mut rules = Vec::new();
    for (source, file) in files {
        for written in &file.rule {
            let rule = RuleParser { source, variables }.parse_rule(written, rules.len(), pools)?;
            if let Some(first) = places.insert(rule.name.clone(), rule.place.clone()) {
                bail!("{}: the rule at {first} is also named `{}`; rename one", rule.place, rule.name);
            }
            rules.push(rule);
        }
    }
    Ok(rules)
}

/// Each file once, and before those that it includes. Of two that define a name, the earlier wins.
fn read_with_includes(first: String, sources: &mut RuleSources) -> Result<Vec<(TomlFile, RawFile)>> {
    let mut files = Vec::<(TomlFile, RawFile)>::new();
    let mut pending = vec![first];
    while let Some(path) = pending.pop() {
        let resolved = Path::new(&path).canonicalize().ok();
        if files.iter().any(|(source, _)| source.path.canonicalize().ok() == resolved) {
            continue;
        }
        let source = TomlFile::read(Path::new(&path), &Inputs::default())?;
        if let Some((key, _)) =
            source.parse::<Table>()?.iter().find(|(key, value)| key.get_ref() == "rule" && !value.is_array())
        {
            return Err(source.error_at(key.span(), "begin each rule with `[[rule]]`, in double brackets"));
        }
        let written: RawFile = source.parse()?;
        if let Some(list) = &written.include {
            pending.extend(find_included(&source, list, sources)?.into_iter().rev());
        }
        files.push((source, written));
    }
    Ok(files)
}

/// The files that one `include` names: in the order written, and each pattern's matches sorted.
fn find_included(source: &TomlFile, list: &Spanned<Value>, sources: &mut RuleSources) -> Result<Vec<String>> {
    let mut included = Vec::new();
    let refuse = |cause: Error| source.error_at(list.span(), cause);
    for pattern in (RuleParser { source, variables: &Arc::default() }).parse_patterns("include", Some(list), &[])? {
        let pattern = pattern.constant().unwrap_or_default();
        let start = included.len();
        match Glob::parse(pattern).map_err(refuse)? {
            Some(glob) => {
                included.extend(glob.on_disk().map_err(refuse)?.into_iter().map(|found| found.path));
                included[start..].sort();
                sources.globs.push(glob);
            }
            None => included.push(paths::normalize(pattern)),
        }
    }
    sources.paths.extend(included.iter().cloned());
    match included.iter().find(|path| !Path::new(path).exists()) {
        Some(missing) => Err(refuse(anyhow!("{missing}: no such file; paths start at the project's root"))),
        None => Ok(included),
    }
}
