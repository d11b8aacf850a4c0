//! The options of `bake`.

use std::path::PathBuf;

use bakehouse_command::{make, values};
use clap::{ArgGroup, Args, Parser};

/// The rule file that is read without `-f`.
pub const DEFAULT_RULE_FILE: &str = "bake-rules/default.toml";
/// The upper limit of `-j`, and of a rule's `cores`.
pub const MAX_THREADS: usize = bakehouse_command::MAX_THREADS as usize;

const EXAMPLES: &str = "Examples:
  bake                        Bake whatever is out of date
  bake flood -n               Say what the rule `flood` would run, and why
  bake --set format=astc -k   Bake with another value for a variable, past any failure
  bake --cache s3://studio/bake --launcher slurm --html report.html";

/// Runs the jobs of a rule file that are out of date
#[derive(Parser)]
#[command(name = "bake", version, after_help = EXAMPLES, group = ArgGroup::new("reports").multiple(true))]
pub struct Request {
    /// Rule names, outputs, or folders of outputs [default: everything]
    #[arg(value_name = "TARGET")]
    pub(crate) targets: Vec<String>,
    /// The rule file, relative to the project's root
    #[arg(short = 'f', long = "file", value_name = "FILE", default_value = DEFAULT_RULE_FILE)]
    pub(crate) rule_file: PathBuf,
    /// The project's root, to which every path is relative [default: the working folder]
    #[arg(short = 'C', long, value_name = "FOLDER")]
    pub(crate) directory: Option<PathBuf>,
    /// Use the variables of the rule file's [profile.NAME]
    #[arg(long, value_name = "NAME")]
    pub(crate) profile: Option<String>,
    /// Give one of the rule file's variables another value; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_assignment)]
    pub(crate) variables: Vec<(String, String)>,
    /// Threads for all jobs together, or batches on a farm; 1 to 1024 [default: make's jobserver, or one a core; on a farm 64]
    #[arg(short, long, value_name = "N", value_parser = values::count(1..=MAX_THREADS as u64))]
    pub(crate) jobs: Option<usize>,
    /// After a failure, still run the jobs that do not need the failed one
    #[arg(short, long)]
    pub(crate) keep_going: bool,
    /// Say what would be run or removed, and change nothing
    #[arg(short = 'n', long)]
    pub(crate) dry_run: bool,
    /// Say why each job runs
    #[arg(long)]
    pub(crate) explain: bool,
    /// Run every job twice, without the cache, and fail those whose bytes differ
    #[arg(long = "twice", conflicts_with = "launcher")]
    pub(crate) check_determinism: bool,
    /// Print errors only
    #[arg(short, long)]
    pub(crate) quiet: bool,
    #[command(flatten)]
    pub(crate) action: ActionOptions,
    #[command(flatten)]
    pub(crate) cache: CacheOptions,
    /// Run jobs on a farm that shares this folder: slurm, or a [launcher.NAME] of the rule file
    #[arg(long, value_name = "NAME", help_heading = "Studio")]
    pub(crate) launcher: Option<String>,
    /// Write a page with each asset's preview, figures, warnings, time and budget
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run", group = "reports", help_heading = "Studio")]
    pub(crate) html: Option<PathBuf>,
    /// Write the same as JSON, without previews; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run", group = "reports", help_heading = "Studio")]
    pub(crate) report: Option<PathBuf>,
    /// The budgets that those show [default: budgets.toml beside the rule file]
    #[arg(long, value_name = "FILE", requires = "reports", help_heading = "Studio")]
    pub(crate) budgets: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "In place of one bake")]
#[group(multiple = false)]
pub struct ActionOptions {
    /// Bake again whenever a source, rule or output changes
    #[arg(long, conflicts_with = "dry_run")]
    pub watch: bool,
    /// Remove what the targets' jobs wrote, orphans included
    #[arg(long)]
    pub clean: bool,
    /// Remove only orphans: outputs that no rule makes any more
    #[arg(long)]
    pub prune: bool,
    /// Print the targets' jobs and files in Graphviz's DOT
    #[arg(long)]
    pub graph: bool,
    /// Write the rules and budgets of a new project; `--init town` adds a town to start from
    #[arg(long, conflicts_with = "dry_run")]
    pub init: bool,
    /// Print the rule file's JSON Schema, for editors
    #[arg(long)]
    pub schema: bool,
    /// What a launcher starts on a farm's machine
    #[arg(long, hide = true)]
    pub farm_batch: Option<PathBuf>,
    /// Fail, with the reason as a JSON string, if the rules read or make this file; bake-check calls it
    #[arg(long, hide = true)]
    pub refuse_overwriting: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Studio")]
pub struct CacheOptions {
    /// Share outputs through a folder, s3://BUCKET/PREFIX, or an http or https URL
    #[arg(long = "cache", value_name = "FOLDER|URL", env = "BAKE_CACHE", hide_env_values = true)]
    pub location: Option<String>,
    /// Take from the cache, and store nothing
    #[arg(long = "cache-read-only", requires = "location")]
    pub read_only: bool,
    /// Cut a cache folder down to this after the bake, such as 20GiB; what was used longest ago goes first
    #[arg(long = "cache-limit", value_name = "SIZE", requires = "location", value_parser = values::bytes)]
    pub limit_bytes: Option<u64>,
}

impl Request {
    /// Turns on the options that other options, or a calling make, imply.
    pub(crate) fn add_implied_options(&mut self) {
        self.keep_going |= self.check_determinism || self.action.watch;
        self.dry_run |= make::dry_run().is_some();
        // An empty `BAKE_CACHE` means no cache.
        self.cache.location.take_if(|location| location.is_empty());
    }

    /// Whether the state is left as it is.
    pub(crate) fn is_read_only(&self) -> bool {
        self.dry_run || self.action.graph
    }
}

fn parse_assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
