//! The options that commands share.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_geometry::Placement;
use clap::{Args, Command, ValueEnum, ValueHint};

use crate::values;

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
    #[arg(short, long, value_name = "N", value_parser = values::threads())]
    pub jobs: Option<u16>,
    /// Print errors only
    #[arg(short, long)]
    pub quiet: bool,
}

impl BakeOptions {
    /// Adds these options after a baker's own.
    pub(crate) fn added_to(command: Command) -> Command {
        let about = command.get_about().cloned().unwrap_or_default();
        Self::augment_args(command).about(about)
    }
}

/// A path's extension in lower case, which must be one of `known`: no file may claim to be what it is not.
pub fn expect_extension(path: &Path, known: &[&'static str]) -> Result<&'static str> {
    let extension = path.extension().unwrap_or_default();
    match known.iter().find(|known| extension.eq_ignore_ascii_case(known)) {
        Some(known) => Ok(known),
        None => bail!("{}: this format is not written; end the name in .{}", path.display(), known.join(" or .")),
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
