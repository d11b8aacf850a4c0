//! The commands that read a tome: `query`, `verify` and `export`.

mod cameras;
mod query;
mod verify;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bakehouse_files::{Inputs, Outputs};
use bakehouse_tome_query::Tome;
use clap::{Parser, Subcommand};

use crate::export;

#[derive(Parser)]
#[command(name = "bake-tome")]
enum TomeCommand {
    /// Prints a line of JSON for each camera, with the ids of what it may see
    Query {
        /// A baked tome
        tome: PathBuf,
        /// A JSON list of {"eye", "forward", "up", "fov_y", "aspect", "near"}, with the angle in degrees
        #[arg(long, value_name = "FILE")]
        cameras: PathBuf,
    },
    /// Casts rays at the level from many cameras, and fails if the tome hides what they see
    Verify(Box<verify::VerifyOptions>),
    /// Writes the cells and portals as a GLB
    Export {
        /// A baked tome
        tome: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

/// Whether the process's first argument names one of these commands.
pub fn is_requested() -> bool {
    std::env::args_os().nth(1).is_some_and(|word| word.to_str().is_some_and(TomeCommand::has_subcommand))
}

/// Runs the command that the process's arguments name.
pub fn run() -> Result<()> {
    let inputs = Inputs::default();
    match TomeCommand::parse() {
        TomeCommand::Query { tome, cameras } => query::run(&open_tome(&tome, &inputs)?, &cameras, &inputs),
        TomeCommand::Verify(options) => verify::run(&options, &inputs),
        TomeCommand::Export { tome, output } => {
            let glb = export::export_glb(&open_tome(&tome, &inputs)?)?;
            write_output(&output, &glb, &inputs)
        }
    }
}

fn open_tome(path: &Path, inputs: &Inputs) -> Result<Tome> {
    Tome::open(&inputs.read(path)?).with_context(|| path.display().to_string())
}

fn write_output(path: &Path, bytes: &[u8], inputs: &Inputs) -> Result<()> {
    let mut outputs = Outputs::default();
    outputs.stage(path, bytes)?;
    outputs.commit(&inputs.paths())
}
