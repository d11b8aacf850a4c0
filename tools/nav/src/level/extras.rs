//! Reads the extras of a node, a mesh or a material, as editors write them.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::settings::{MAX_COST, MIN_COST};

/// A key's value, in any letter case. Editors write one that was cleared as null or as an empty text.
fn find<'a>(extras: &'a Value, key: &str) -> Result<Option<&'a Value>> {
    let is_set = |value: &Value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty());
    let entries = extras.as_object().into_iter().flatten();
    let mut found = entries.filter(|(name, value)| name.eq_ignore_ascii_case(key) && is_set(value));
    let Some((first, value)) = found.next() else { return Ok(None) };
    if let Some((second, _)) = found.find(|(_, other)| *other != value) {
        bail!("its extras.{first} and extras.{second} disagree; remove one");
    }
    Ok(Some(value))
}

pub fn area(extras: &Value) -> Result<Option<&str>> {
    match find(extras, "nav_area")? {
        None => Ok(None),
        Some(Value::String(name)) => Ok(Some(name.trim())),
        Some(other) => bail!("it has extras.nav_area = {other}; make it a name, such as \"water\""),
    }
}

pub fn cost(extras: &Value) -> Result<Option<f32>> {
    let Some(value) = find(extras, "nav_cost")? else { return Ok(None) };
    match value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()) {
        Some(cost) if (MIN_COST..=MAX_COST).contains(&cost) => Ok(Some(cost as f32)),
        _ => bail!("it has extras.nav_cost = {value}; make it a number from {MIN_COST} to {MAX_COST}"),
    }
}

/// From a list of names, or one text with commas.
pub fn agents(extras: &Value) -> Result<Vec<String>> {
    let Some(value) = find(extras, "nav_agents")? else { return Ok(Vec::new()) };
    let names: Option<Vec<&str>> = match value {
        Value::String(names) => Some(names.split(',').collect()),
        Value::Array(names) => names.iter().map(Value::as_str).collect(),
        _ => None,
    };
    let Some(names) = names else {
        bail!("it has extras.nav_agents = {value}; make it names, such as \"dog, person\"")
    };
    Ok(names.into_iter().map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}
