//! The options that commands share, and parsing with a config file beneath the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_geometry::Placement;
use clap::error::ContextKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, Parser, ValueEnum, ValueHint};

use crate::config::{self, Setting};
use crate::{Description, OptionKind, manual, values};

/// The options of a command that bakes.
pub trait Baker: Parser {
    /// The baker's identity in a job's key. Raise it whenever the same inputs and options give different bytes.
    const OUTPUT_VERSION: u32;

    /// The shared options.
    fn shared(&self) -> &BakeOptions;
}

/// The options that every baker has.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Every command", about = None, long_about = None)]
pub struct BakeOptions {
    /// The file to write; missing folders are made
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// TOML whose keys are the long options; the command line wins, and paths are relative to the file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config: Option<PathBuf>,
    /// Write counts, sizes, measured error, warnings and stage times as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write a PNG of the result beside its source
    #[arg(long, value_name = "FILE")]
    pub preview: Option<PathBuf>,
    /// Write every file that was read, in make's syntax
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Threads, 1 to 1024 [default: one a core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Print errors only
    #[arg(short, long)]
    pub quiet: bool,
}

impl BakeOptions {
    /// The output's extension in lower case, which must be one of `known`: no file may claim to be what it is not.
    pub fn expect_extension(&self, known: &[&'static str]) -> Result<&'static str> {
        let extension = self.output.extension().unwrap_or_default();
        match known.iter().find(|known| extension.eq_ignore_ascii_case(known)) {
            Some(known) => Ok(known),
            None => {
                bail!("{}: this format is not written; end the name in .{}", self.output.display(), known.join(" or ."))
            }
        }
    }
}

/// The options for sources that do not state their axes or units.
#[derive(Args, Clone, Copy, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct SourceOptions {
    /// The up axis of a source that does not state one [default: y]
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    pub up: Option<UpAxis>,
    /// Metres in one unit of a source that does not state its units; 0.01 for centimetres [default: 1]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    pub scale: Option<f64>,
}

impl From<SourceOptions> for Placement {
    fn from(options: SourceOptions) -> Self {
        Self { z_up: options.up == Some(UpAxis::Z), scale: options.scale.unwrap_or(1.0) }
    }
}

/// Which way is up in a source.
#[derive(Clone, Copy, Debug, Eq, PartialEq, ValueEnum)]
pub enum UpAxis {
    /// As in glTF, Maya and Houdini
    Y,
    /// As in Blender and 3ds Max
    Z,
}

/// Parses the process's arguments over those of `--config`, where the command has that option. `--help`,
/// `--version` and a usage error on the command line print and exit here.
pub fn parse<Options: Parser>() -> Result<Options> {
    parse_from(std::env::args_os().collect())
}

fn parse_from<Options: Parser>(mut words: Vec<OsString>) -> Result<Options> {
    let command = Options::command().args_override_self(true);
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
    match command.try_get_matches_from(words).and_then(|matches| Options::from_arg_matches(&matches)) {
        Ok(options) => Ok(options),
        Err(error) => match blamed(&error, &settings) {
            Some(setting) => {
                let message = error.to_string();
                let cause = message.split("\n\nFor more").next().unwrap_or_default().trim_start_matches("error: ");
                bail!("{}: {cause}", setting.place)
            }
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

fn blamed<'a>(error: &clap::Error, settings: &'a [Setting]) -> Option<&'a Setting> {
    let argument = error.get(ContextKind::InvalidArg)?.to_string();
    let key = argument.strip_prefix("--")?.split([' ', '=']).next()?;
    settings.iter().find(|setting| setting.key == key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Parser)]
    struct Example {
        #[arg(long)]
        count: Option<u8>,
        #[arg(long, value_parser = values::point)]
        eye: Option<[f64; 3]>,
        #[arg(long)]
        compress: bool,
        #[command(flatten)]
        shared: BakeOptions,
    }

    fn parsed(config: impl AsRef<[u8]>, typed: &[&str]) -> (Result<Example>, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("bake.toml");
        std::fs::write(&file, config).unwrap();
        let words = ["example", "--config", file.to_str().unwrap()].into_iter().chain(typed.iter().copied());
        (parse_from(words.map(OsString::from).collect()), folder.path().to_owned())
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
            assert_eq!(options.shared.expect_extension(&["glb"]).unwrap(), "glb");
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
        assert!(message("compress = 1").contains("write true or false"));
    }
}
