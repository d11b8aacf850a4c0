//! What a baker says about itself on `--describe`, which is all that the runner knows of it.

use clap::{Arg, ArgAction, Command, ValueHint};
use serde::{Deserialize, Serialize};

use bakehouse_files::text;

/// A baker's identity and its options.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Description {
    /// The command's name, such as `bake-fluid`.
    pub name: String,
    /// Rises whenever the same inputs and options give different bytes.
    pub output_version: u32,
    /// Every long option.
    pub options: Vec<OptionSpec>,
}

/// One long option, which is also a key in `--config` files and in a rule's `options`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct OptionSpec {
    /// The name without its dashes.
    pub key: String,
    /// How many values it takes.
    pub kind: OptionKind,
    /// Set when its values are paths.
    pub path: Option<PathRole>,
    /// Whether it takes numbers in place of a path too, as a value name such as `R,G,B|FILE` says.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub or_numbers: bool,
    /// What `--help` says of it.
    #[serde(default)]
    pub help: String,
    /// Its values, if they are few.
    #[serde(default)]
    pub choices: Vec<String>,
}

/// How many values an option takes.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OptionKind {
    /// None.
    Flag,
    /// One. A TOML array is joined with commas, as in `eye = [0, 2, 5]`.
    Value,
    /// One each time that it is given.
    List,
}

/// What a command does with the file that an option names.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PathRole {
    /// It is read. This is the default, since the runner may delete an output.
    Input,
    /// It is written: `output`, `report`, `preview`, `depfile`, and any key that ends in `-output`.
    Output,
    /// It only saves work, and never changes the result: any key that ends in `-cache`.
    Cache,
}

impl PathRole {
    /// Of an option that names a file.
    pub fn of(key: &str) -> Self {
        match key {
            "output" | "report" | "preview" | "depfile" => Self::Output,
            _ if key.ends_with("-output") => Self::Output,
            _ if key.ends_with("-cache") => Self::Cache,
            _ => Self::Input,
        }
    }
}

impl Description {
    pub(crate) fn of(command: &Command, output_version: u32) -> Self {
        let options = command.get_arguments().filter_map(OptionSpec::of).collect();
        Self { name: command.get_name().to_owned(), output_version, options }
    }

    /// The option with this key, or a message that suggests the nearest.
    pub fn option(&self, key: &str) -> Result<&OptionSpec, String> {
        let found = self.options.iter().find(|option| option.key == key);
        found.ok_or_else(|| text::unknown("option", key, self.options.iter().map(|option| option.key.as_str())))
    }
}

impl OptionSpec {
    fn of(argument: &Arg) -> Option<Self> {
        let kind = match argument.get_action() {
            ArgAction::SetTrue => OptionKind::Flag,
            ArgAction::Set => OptionKind::Value,
            ArgAction::Append => OptionKind::List,
            _ => return None,
        };
        let key = argument.get_long()?;
        let is_path =
            matches!(argument.get_value_hint(), ValueHint::AnyPath | ValueHint::DirPath | ValueHint::FilePath);
        let path = is_path.then(|| PathRole::of(key));
        let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
        let choices = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        let or_numbers =
            is_path && argument.get_value_names().unwrap_or_default().iter().any(|name| name.ends_with("|FILE"));
        Some(Self { key: key.to_owned(), kind, path, or_numbers, help, choices })
    }

    /// What is done with a value, if it names a file.
    pub fn role_of(&self, word: &str) -> Option<PathRole> {
        let is_numbers = self.or_numbers && word.split(',').all(|part| crate::values::number(part).is_ok());
        self.path.filter(|_| word != "-" && !is_numbers)
    }

    /// The command-line words that give this option a TOML value. Each text passes through `rewrite`, which is
    /// where a caller resolves paths or fills in variables.
    pub fn arguments(
        &self,
        value: &toml::Value,
        mut rewrite: impl FnMut(&str) -> Result<String, String>,
    ) -> Result<Vec<String>, String> {
        let key = &self.key;
        if self.kind == OptionKind::Flag {
            let on = value.as_bool().ok_or_else(|| format!("`{key}` is a switch: write true or false"))?;
            return Ok(on.then(|| format!("--{key}")).into_iter().collect());
        }
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let words = items.iter().map(|item| match item {
            toml::Value::String(text) => rewrite(text),
            toml::Value::Integer(number) if self.path.is_none() || self.or_numbers => Ok(number.to_string()),
            toml::Value::Float(number) if self.path.is_none() || self.or_numbers => Ok(number.to_string()),
            _ if self.path.is_some() => Err(format!("`{key}` takes a path in quotes, not a {}", item.type_str())),
            _ => Err(format!("`{key}` takes a number or a text, not a {}", item.type_str())),
        });
        let words = words.collect::<Result<Vec<_>, _>>()?;
        Ok(match self.kind {
            OptionKind::List => words.iter().map(|word| format!("--{key}={word}")).collect(),
            _ => vec![format!("--{key}={}", words.join(","))],
        })
    }
}
