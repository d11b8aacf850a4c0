//! Parses a command line, over the keys of a config file.

use std::error::Error;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, Parser};

use crate::config::{self, Setting};
use crate::{Description, OptionKind, manual};

/// Parses the process's arguments over those of `--config`, where the command has that option. `--help`,
/// `--version` and a usage error on the command line print and exit here.
pub fn parse<Options: Parser>() -> Result<Options> {
    let matches = matches(Options::command(), std::env::args_os().collect())?;
    Ok(Options::from_arg_matches(&matches)?)
}

/// The settings that a command line without any options gives.
///
/// # Panics
/// If one of them is required.
pub fn defaults<Settings: Args>() -> Settings {
    let matches = Settings::augment_args(Command::new("defaults")).try_get_matches_from(["defaults"]);
    matches.and_then(|matches| Settings::from_arg_matches(&matches)).expect("every setting has a default")
}

pub(crate) fn matches(command: Command, mut words: Vec<OsString>) -> Result<ArgMatches> {
    let command = command.args_override_self(true);
    let description = Description::of(&command, 0);
    let command = manual::with_options(command);
    manual::answer(&command, &words)?;
    let switched_off = take_switch_values(&mut words, &description);
    let mut settings = Vec::new();
    if let Ok(given) = command.clone().ignore_errors(true).try_get_matches_from(&words)
        && let Ok(Some(file)) = given.try_get_one::<PathBuf>("config")
    {
        settings = config::read(file, &description)?;
        settings.retain(|setting| !switched_off.contains(&setting.key) && !overridden(&command, &given, &setting.key));
        words.splice(1..1, settings.iter().flat_map(|setting| &setting.arguments).map(OsString::from));
    }
    match command.try_get_matches_from(words) {
        Ok(matches) => Ok(matches),
        Err(error) => match config_fault(&error, &settings) {
            Some(message) => bail!(message),
            None => error.exit(),
        },
    }
}

/// Reads `--switch=false`, the only way for the command line to undo a config file's `true`.
fn take_switch_values(words: &mut Vec<OsString>, command: &Description) -> Vec<String> {
    let mut switched_off = Vec::new();
    for key in command.options.iter().filter(|option| option.kind == OptionKind::Flag).map(|option| &option.key) {
        let before = words.len();
        words.retain(|word| *word != *format!("--{key}=false"));
        if words.len() < before {
            switched_off.push(key.clone());
        }
        for word in words.iter_mut().filter(|word| **word == *format!("--{key}=true")) {
            *word = format!("--{key}").into();
        }
    }
    switched_off
}

/// Whether the command line gives this option, or one that excludes it.
fn overridden(command: &Command, given: &ArgMatches, key: &str) -> bool {
    let Some(option) = command.get_arguments().find(|argument| argument.get_long() == Some(key)) else { return false };
    let mut typed = command
        .get_arguments()
        .filter(|argument| given.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine));
    typed.any(|argument| {
        argument == option
            || command.get_arg_conflicts_with(argument).contains(&option)
            || command.get_arg_conflicts_with(option).contains(&argument)
    })
}

/// The message for an error that a key of the config file has caused, with that key's place.
fn config_fault(error: &clap::Error, settings: &[Setting]) -> Option<String> {
    let context = |kind| error.get(kind).map(ToString::to_string);
    let argument = context(ContextKind::InvalidArg)?;
    let key = argument.strip_prefix("--")?.split([' ', '=']).next()?;
    let place = &settings.iter().find(|setting| setting.key == key)?.place;
    if error.kind() == ErrorKind::ArgumentConflict {
        return Some(format!("{place}: `{key}` cannot be used with {}", context(ContextKind::PriorArg)?));
    }
    let choices = || Some(format!("use one of: {}", context(ContextKind::ValidValue)?));
    let cause = error.source().map(ToString::to_string).or_else(choices)?;
    Some(format!("{place}: invalid value '{}' for `{key}`: {cause}", context(ContextKind::InvalidValue)?))
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, FromArgMatches};

    use super::*;
    use crate::{BakeOptions, UpAxis, expect_extension, values};

    #[derive(Debug, Parser)]
    struct Example {
        #[arg(long)]
        count: Option<u8>,
        #[arg(long, value_parser = values::point)]
        eye: Option<[f64; 3]>,
        #[arg(long, conflicts_with = "up")]
        compress: bool,
        #[arg(long)]
        up: Option<UpAxis>,
        #[command(flatten)]
        shared: BakeOptions,
    }

    fn parsed(config: impl AsRef<[u8]>, typed: &[&str]) -> (Result<Example>, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("bake.toml");
        std::fs::write(&file, config).unwrap();
        let words = ["example", "--config", file.to_str().unwrap()].into_iter().chain(typed.iter().copied());
        let matches = matches(Example::command(), words.map(OsString::from).collect());
        (matches.map(|matches| Example::from_arg_matches(&matches).unwrap()), folder.path().to_owned())
    }

    #[test]
    fn a_config_file_gives_values_and_its_paths_are_beside_it() {
        let (options, folder) = parsed("output = 'out\\a.glb'\nreport = '-'\neye = [-1, 2.5, 3]\ncompress = true", &[]);
        let options = options.unwrap();
        assert_eq!(options.shared.output, folder.join("out/a.glb"));
        assert_eq!(options.shared.report, Some(PathBuf::from("-")));
        assert_eq!((options.eye, options.compress), (Some([-1.0, 2.5, 3.0]), true));
    }

    #[test]
    fn a_config_file_is_read_as_notepad_saves_it() {
        let text = "\u{FEFF}output = 'cuit é\\a b.GLB'\r\ncount = 2\r\n";
        for saved in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
            let (options, folder) = parsed(saved, &[]);
            let options = options.unwrap();
            assert_eq!((&options.shared.output, options.count), (&folder.join("cuit é/a b.GLB"), Some(2)));
            assert_eq!(expect_extension(&options.shared.output, &["glb"]).unwrap(), "glb");
        }
    }

    #[test]
    fn the_command_line_wins() {
        let options = parsed("count = 1\ncompress = true", &["-o", "a", "--count", "2", "--compress=false"]).0.unwrap();
        assert_eq!((options.count, options.compress), (Some(2), false));
    }

    #[test]
    fn a_bad_key_or_value_is_reported_with_its_line() {
        let message = |config: &str| parsed(config, &["-o", "a"]).0.unwrap_err().to_string();
        assert!(message("\ncuont = 1").ends_with("bake.toml:2:1: unknown option `cuont`; did you mean `count`?"));
        assert!(message("\n\ncount = 900").contains("bake.toml:3:1: invalid value '900'"));
        assert!(message(r#"report = "out\new.json""#).contains("bake.toml:1:1: this path holds a control character"));
        assert!(message("up = 'x'").ends_with("bake.toml:1:1: invalid value 'x' for `up`: use one of: y, z"));
        assert!(message("compress = true\nup = 'z'").ends_with(":1:1: `compress` cannot be used with --up <UP>"));
        assert!(message("compress = 1").contains("write true or false"));
    }
}
