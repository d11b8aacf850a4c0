//! The `bake` command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use bakehouse_command::guard;
use bakehouse_rules::{Action, Request};
use clap::Parser;

const EXAMPLES: &str = "Examples:
  bake                        Bake whatever is out of date
  bake flood -n               Say what the rule `flood` would run, and why
  bake --set format=astc -k   Bake with another value for a variable, past any failure";

/// Runs the jobs of a rule file that are out of date
#[derive(Debug, Parser)]
#[command(name = "bake", version, after_help = EXAMPLES, args_override_self = true)]
struct Options {
    /// Rule names, outputs, or folders of outputs [default: everything]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// The rule file, relative to the project's root
    #[arg(short, long, value_name = "FILE", default_value = "bake-rules/default.toml")]
    file: PathBuf,
    /// The project's root, to which every path is relative [default: the working folder]
    #[arg(short = 'C', long, value_name = "FOLDER")]
    directory: Option<PathBuf>,
    /// Give one of the rule file's variables another value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Jobs at once, 1 to 1024 [default: one a core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// After a failure, still run the jobs that do not need the failed one
    #[arg(short, long)]
    keep_going: bool,
    /// Say what would be run or removed, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Say why each job runs
    #[arg(long)]
    explain: bool,
    /// Remove the targets' outputs, orphans included, instead of baking
    #[arg(long)]
    clean: bool,
    /// Remove only orphans: outputs that no rule makes any more
    #[arg(long, conflicts_with = "clean")]
    prune: bool,
    /// Print errors only
    #[arg(short, long)]
    quiet: bool,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn main() -> ExitCode {
    guard(|| {
        let options = Options::parse();
        if let Some(root) = &options.directory {
            std::env::set_current_dir(root).with_context(|| format!("{}: cannot be entered", root.display()))?;
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        bakehouse_rules::run(&Request {
            rule_file: options.file,
            variables: options.set,
            targets: options.targets,
            action: match (options.clean, options.prune) {
                (true, _) => Action::Clean,
                (_, true) => Action::Prune,
                _ => Action::Bake,
            },
            jobs: options.jobs.map_or_else(cores, usize::from),
            keep_going: options.keep_going,
            dry_run: options.dry_run,
            explain: options.explain,
            quiet: options.quiet,
        })
    })
}
