//! The `bake-check` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use bakehouse_check::{check, measure, read_budgets};
use bakehouse_command::{Failed, SourceOptions, guard, parse, text};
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
struct Options {
    /// The budget file
    #[arg(value_name = "BUDGETS", default_value = "bake-rules/budgets.toml")]
    budgets: PathBuf,
    /// The project's root, where every path starts [default: the working folder]
    #[arg(short = 'C', long, value_name = "FOLDER", global = true)]
    directory: Option<PathBuf>,
    /// Print errors and what is over budget only
    #[arg(short, long, global = true)]
    quiet: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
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

fn main() -> ExitCode {
    guard(|| {
        let options: Options = parse()?;
        if let Some(root) = &options.directory {
            std::env::set_current_dir(root)
                .with_context(|| format!("{}: -C cannot enter this folder", root.display()))?;
        }
        match &options.action {
            Some(Action::Inspect { files, source }) => inspect(files, *source),
            None => hold_to_budgets(&options.budgets, options.quiet),
        }
    })
}

fn inspect(files: &[PathBuf], source: SourceOptions) -> Result<()> {
    let mut errors = Vec::new();
    for file in files {
        match measure(file, source.into()) {
            Ok(facts) => writeln!(io::stdout(), "{}", facts.to_json())?,
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    refuse(&errors)
}

fn hold_to_budgets(file: &Path, quiet: bool) -> Result<()> {
    let budgets = read_budgets(file)?;
    let verdict = check(&budgets);
    if !quiet {
        verdict.warnings.iter().for_each(|warning| say(io::stderr(), &format!("warning: {warning}")));
        let nearest = verdict.limits.iter().filter_map(|files| files.first()).filter(|largest| !largest.is_over());
        nearest.for_each(|largest| say(io::stdout(), &largest.to_string()));
    }
    let over: Vec<_> = verdict.limits.iter().flatten().filter(|measurement| measurement.is_over()).collect();
    over.iter().for_each(|measurement| say(io::stderr(), &format!("over budget: {measurement}")));
    refuse(&verdict.errors)?;
    if !over.is_empty() {
        bail!(Failed(format!("{}: {} exceeded", file.display(), text::counted(over.len(), "limit is", "limits are"))));
    }
    if !quiet {
        let files = text::counted(verdict.file_count(), "file is", "files are");
        say(io::stdout(), &format!("{}: {files} within budget", file.display()));
    }
    Ok(())
}

/// Gives each error its own line.
fn refuse(errors: &[String]) -> Result<()> {
    if errors.is_empty() { Ok(()) } else { bail!("{}", errors.join("\nerror: ")) }
}

/// A closed pipe must not change the verdict, so a failed write is let go.
fn say(mut stream: impl Write, line: &str) {
    let _ = writeln!(stream, "{}", text::printable(line));
}
