//! The value of each variable: `--set` wins over the profile, that over `[when]`, and that over `[variables]`.

use anyhow::{Result, bail};
use bakehouse_files::{TomlFile, text};
use toml::Spanned;

use super::Undefined;
use super::configuration::Configuration;
use super::raw::{RawFile, Table, scalar_to_text};
use super::template::{SLOTS, Variables};

type Files = [(TomlFile, RawFile)];

/// The values that hold while a variable has a value.
struct Conditional {
    variable: String,
    value: String,
    variables: Variables,
}

/// All variables, and those of them that `--set` changed.
pub fn resolve(files: &Files, configuration: &Configuration) -> Result<(Variables, Variables)> {
    let mut usual = Variables::new();
    for (source, written) in files.iter().rev() {
        usual.extend(parse_table(source, &written.variables)?);
    }
    let conditionals = collect_conditionals(files, &usual)?;
    let mut chosen = collect_profile(files, configuration.profile.as_ref(), &usual)?;
    let unassigned = combine(&usual, &conditionals, &chosen);

    if let Some((name, _)) = configuration.variables.iter().find(|(name, _)| !usual.contains_key(name)) {
        bail!(Undefined(format!("--set: {}", unknown_variable(name, &usual))));
    }
    chosen.extend(configuration.variables.iter().cloned());
    let variables = combine(&usual, &conditionals, &chosen);
    let mut changed = variables.clone();
    changed.retain(|name, value| unassigned[name] != *value);
    Ok((variables, changed))
}

fn combine(usual: &Variables, conditionals: &[Conditional], chosen: &Variables) -> Variables {
    // Bakers take their choices in any case.
    let holds = |Conditional { variable, value, .. }: &&Conditional| {
        chosen.get(variable).unwrap_or(&usual[variable]).eq_ignore_ascii_case(value)
    };
    let conditional = conditionals.iter().filter(holds).flat_map(|conditional| &conditional.variables);
    usual.iter().chain(conditional).chain(chosen).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn collect_conditionals(files: &Files, usual: &Variables) -> Result<Vec<Conditional>> {
    let is_condition = |name: &&Spanned<String>| files.iter().any(|(_, written)| written.when.contains_key(*name));
    let mut conditionals = Vec::new();
    for (source, written) in files.iter().rev() {
        for (variable, tables) in &written.when {
            expect_declared(source, variable, usual)?;
            for (value, table) in tables {
                if let Some(name) = table.keys().find(is_condition) {
                    let cause = format!("a [when] depends on `{}`, so no [when] may set it", name.get_ref());
                    return Err(source.error_at(name.span(), cause));
                }
                let variables = parse_replacements(source, table, usual)?;
                conditionals.push(Conditional {
                    variable: variable.get_ref().clone(),
                    value: value.clone(),
                    variables,
                });
            }
        }
    }
    Ok(conditionals)
}

/// Checks every profile, and gives the variables of the wanted one.
fn collect_profile(files: &Files, wanted: Option<&String>, usual: &Variables) -> Result<Variables> {
    let profiles = || {
        files.iter().rev().flat_map(|(source, written)| written.profile.iter().map(move |profile| (source, profile)))
    };
    let mut variables = Variables::new();
    for (source, (name, table)) in profiles() {
        variables.extend(parse_replacements(source, table, usual)?.into_iter().filter(|_| wanted == Some(name)));
    }
    if let Some(name) = wanted.filter(|name| profiles().all(|(_, profile)| profile.0 != *name)) {
        let known = profiles().map(|(_, profile)| profile.0.as_str());
        bail!(Undefined(format!("--profile: {}", text::unknown("profile", name, known))));
    }
    Ok(variables)
}

/// A table that may only name variables of `[variables]`.
fn parse_replacements(source: &TomlFile, table: &Table, usual: &Variables) -> Result<Variables> {
    table.keys().try_for_each(|name| expect_declared(source, name, usual))?;
    parse_table(source, table)
}

fn expect_declared(source: &TomlFile, name: &Spanned<String>, usual: &Variables) -> Result<()> {
    if usual.contains_key(name.get_ref()) {
        return Ok(());
    }
    let cause = unknown_variable(name.get_ref(), usual) + " (give it a usual value in [variables])";
    Err(source.error_at(name.span(), cause))
}

fn unknown_variable(name: &str, variables: &Variables) -> String {
    text::unknown("variable", name, variables.keys().map(String::as_str))
}

fn parse_table(source: &TomlFile, table: &Table) -> Result<Variables> {
    let mut variables = Variables::new();
    for (name, value) in table {
        if SLOTS.iter().any(|(slot, _)| slot == name.get_ref()) {
            return Err(
                source.error_at(name.span(), format!("`{name}` is a built-in placeholder; choose another name"))
            );
        }
        let value = scalar_to_text(value)
            .ok_or_else(|| source.error_at(name.span(), "a variable is a text, number or switch"))?;
        variables.insert(name.get_ref().clone(), value);
    }
    Ok(variables)
}
