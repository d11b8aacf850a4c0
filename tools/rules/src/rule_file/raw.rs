//! A rule file as it is written. The doc comments of the fields are the descriptions in its JSON Schema.
//!
//! Values keep their spans, and those with several forms stay `Value`s, so that an error can give its line and way out.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::launcher::Launcher;
use crate::request::MAX_THREADS;

pub type Table = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Bakehouse rules")]
pub struct RawFile {
    /// Other rule files, from the project's root
    #[schemars(with = "Option<PathsSchema>")]
    pub include: Option<Spanned<Value>>,
    /// Values for {NAME}
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, ScalarSchema>")]
    pub variables: Table,
    /// Values that replace those of [variables] while another variable has a value: [when.engine.godot]
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, BTreeMap<String, BTreeMap<String, ScalarSchema>>>")]
    pub when: BTreeMap<Spanned<String>, BTreeMap<String, Table>>,
    /// Values that replace those of [variables], chosen with --profile
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, BTreeMap<String, ScalarSchema>>")]
    pub profile: BTreeMap<String, Table>,
    /// How many jobs of each pool run at once
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, NonZeroUsize>")]
    pub pools: BTreeMap<String, Spanned<usize>>,
    /// Chosen with --launcher
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Launcher>")]
    pub launcher: BTreeMap<String, Spanned<Launcher>>,
    #[serde(default)]
    #[schemars(with = "Vec<RawRule>")]
    pub rule: Vec<Spanned<RawRule>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RawRule {
    /// The rule's name as a target
    #[schemars(with = "String")]
    pub name: Spanned<String>,
    /// Patterns; the rule has one job a match
    #[schemars(with = "Option<PathsSchema>")]
    pub each: Option<Spanned<Value>>,
    /// Files, folders and patterns that each job reads
    #[schemars(with = "Option<PathsSchema>")]
    pub inputs: Option<Spanned<Value>>,
    /// Files that the patterns of `each` and `inputs` skip
    #[schemars(with = "Option<PathsSchema>")]
    pub exclude: Option<Spanned<Value>>,
    /// Files that are not inputs although words of `run` name them, such as a log
    #[schemars(with = "Option<PathsSchema>")]
    pub untracked: Option<Spanned<Value>>,
    /// The file that a job makes
    #[schemars(with = "Option<String>")]
    pub output: Option<Spanned<String>>,
    /// Every file that a job makes, when there are several; with `*`, those that are known only once it has run
    #[schemars(with = "Option<PathsSchema>")]
    pub outputs: Option<Spanned<Value>>,
    /// A baker: "mips" runs bake-mips, and "tome join" a subcommand
    #[schemars(with = "Option<String>")]
    pub tool: Option<Spanned<String>>,
    /// The baker's long options
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub options: Option<Table>,
    /// In place of `tool`: a program and its arguments, with no shell
    #[schemars(with = "Option<Vec<ScalarSchema>>")]
    pub run: Option<Spanned<Value>>,
    /// With `run`: where the program lists what it read
    #[schemars(with = "Option<String>")]
    pub depfile: Option<Spanned<String>>,
    /// Environment variables that jobs see and that are in their key: NAME, or NAME=VALUE
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub env: Vec<Spanned<String>>,
    /// Environment variables that jobs see and that change no output
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub pass_env: Vec<Spanned<String>>,
    /// No warning if `each` matches nothing
    #[serde(default)]
    pub optional: bool,
    /// One of [pools]
    #[schemars(with = "Option<String>")]
    pub pool: Option<Spanned<String>>,
    /// Threads for each job
    #[schemars(with = "Option<u16>", range(min = 1, max = MAX_THREADS))]
    pub cores: Option<Spanned<u16>>,
    /// Requested from the farm for each job, such as "4 GiB"
    #[schemars(with = "Option<SizeSchema>")]
    pub memory: Option<Spanned<Value>>,
    /// Never run on the farm
    #[serde(default)]
    pub local: bool,
    /// With false, never use the cache
    pub cache: Option<bool>,
    /// The program shares threads through make's jobserver
    #[serde(default)]
    pub jobserver: bool,
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes a value in the schema")]
enum PathsSchema {
    One(String),
    Several(Vec<String>),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes a value in the schema")]
enum ScalarSchema {
    Text(String),
    Number(f64),
    Switch(bool),
}

#[derive(JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes a value in the schema")]
enum SizeSchema {
    WithUnit(String),
    Bytes(u64),
}

/// A text, number or switch as text. None for any other value.
pub fn scalar_to_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(number.to_string()),
        Value::Boolean(on) => Some(on.to_string()),
        _ => None,
    }
}
