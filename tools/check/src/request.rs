//! The options of `bake-check`.

use std::path::PathBuf;

use bakehouse_command::{SourceOptions, values};
use clap::{Parser, Subcommand};

const AFTER_HELP: &str = "\
A budget file:
  [[budget]]
  files = \"baked/flood/*.glb\"
  max-joints-per-skin = 580
  max-skins = 3
  max-triangles = 5000
  max-bytes = \"2 MiB\"

Exit 0: within budget. Exit 1: over budget. Exit 2: something could not be checked.";

/// Measures baked files and holds them to budgets
#[derive(Parser)]
#[command(name = "bake-check", version, after_help = AFTER_HELP, disable_help_subcommand = true)]
pub struct Request {
    /// The budget file
    #[arg(value_name = "BUDGETS", default_value = "bake-rules/budgets.toml")]
    pub(crate) budgets: PathBuf,
    /// The project's root, where every path starts [default: the working folder]
    #[arg(short = 'C', long, value_name = "FOLDER", global = true)]
    pub(crate) directory: Option<PathBuf>,
    /// Also check the budgets that name this profile
    #[arg(long, value_name = "NAME")]
    pub(crate) profile: Option<String>,
    /// Judge max-growth and warn-growth against these saved measurements
    #[arg(long, value_name = "FILE")]
    pub(crate) baseline: Option<PathBuf>,
    /// Save the measurements, if the check passes; without --baseline, any growth is accepted
    #[arg(long, value_name = "FILE")]
    pub(crate) save_baseline: Option<PathBuf>,
    /// Fail on a warn- limit too
    #[arg(long)]
    pub(crate) deny_warnings: bool,
    /// Write every finding as JSON; - is standard output, here and below
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
    /// Write them as JUnit's XML
    #[arg(long, value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,
    /// Write a summary in Markdown
    #[arg(long, value_name = "FILE")]
    pub(crate) markdown: Option<PathBuf>,
    /// Print annotations for GitHub Actions
    #[arg(long)]
    pub(crate) github: bool,
    /// Print the budget file's JSON Schema, for editors
    #[arg(long, exclusive = true)]
    pub(crate) schema: bool,
    /// Threads, 1 to 1024 [default: one a core]
    #[arg(short, long, value_name = "N", global = true, value_parser = values::threads())]
    pub(crate) jobs: Option<u16>,
    /// Print errors and what is over budget only
    #[arg(short, long, global = true)]
    pub(crate) quiet: bool,
    #[command(subcommand)]
    pub(crate) action: Option<Action>,
}

#[derive(Subcommand)]
pub enum Action {
    /// Print what is measured of each file, as one JSON line a file
    #[command(after_help = "Example:\n  bake-check inspect baked/flood.glb")]
    Inspect {
        /// Models, frames, images, rule files, reports or any other file
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        source: SourceOptions,
    },
}
