//! Options for one asset, in a file beside it.

use std::path::Path;

use anyhow::Result;
use bakehouse_command::text;
use toml::{Spanned, Value};

use super::rule::Reader;
use super::{Rule, Source, Table, ToolOption};
use crate::paths;
use crate::template::Slot;

/// Follows the asset's whole name.
pub const OVERRIDES_ENDING: &str = ".bake.toml";

/// A rule's options with those of the file at `path` over them, if there is one. Keys at its top hold for every rule,
/// and a table for the rule of that name, which must be among `rules`.
pub fn overridden(rule: &Rule, options: &[ToolOption], path: &str, rules: &[Rule]) -> Result<Option<Vec<ToolOption>>> {
    if !Path::new(path).is_file() {
        return Ok(None);
    }
    let source = Source::read(path.to_owned())?;
    let (tables, mut given): (Vec<_>, Vec<_>) = source.parse::<Table>()?.into_iter().partition(|it| it.1.is_table());
    for (name, table) in tables {
        if rules.iter().all(|rule| rule.name != *name.get_ref()) {
            return Err(
                source.error(name.span(), text::unknown("rule", name.get_ref(), rules.iter().map(|it| &*it.name)))
            );
        } else if let (Value::Table(table), true) = (table, *name.get_ref() == rule.name) {
            given.extend(table.into_iter().map(|(key, value)| (Spanned::new(name.span(), key), value)));
        }
    }
    let (reader, mut options) = (Reader { source: &source, variables: &rule.variables }, options.to_vec());
    for (key, value) in given {
        let option = reader.option(&key, &value, &[Slot::Stem, Slot::Ext])?;
        let count = options.len();
        options.retain(|other| other.key != option.key);
        // `false` takes away an option of any kind.
        if value.as_bool() != Some(false) || options.len() == count {
            options.push(ToolOption { folder: Some(paths::split(path).0.to_owned()), ..option });
        }
    }
    Ok(Some(options))
}
