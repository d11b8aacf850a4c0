//! The `bake` command.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use bakehouse_command::{guard, make, parse, values};
use bakehouse_files::writing::print;
use bakehouse_rules::{Action, CacheSettings, Request};
use clap::{ArgGroup, Args, Parser};

const EXAMPLES: &str = "Examples:
  bake                        Bake whatever is out of date
  bake flood -n               Say what the rule `flood` would run, and why
  bake --set format=astc -k   Bake with another value for a variable, past any failure
  bake --cache s3://studio/bake --launcher slurm --html report.html";

/// Runs the jobs of a rule file that are out of date
#[derive(Parser)]
#[command(name = "bake", version, after_help = EXAMPLES, group = ArgGroup::new("reports").multiple(true))]
struct Options {
    /// Rule names, outputs, or folders of outputs [default: everything]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// The rule file, relative to the project's root
    #[arg(short, long, value_name = "FILE", default_value = bakehouse_rules::DEFAULT_RULE_FILE)]
    file: PathBuf,
    /// The project's root, to which every path is relative [default: the working folder]
    #[arg(short = 'C', long, value_name = "FOLDER")]
    directory: Option<PathBuf>,
    /// Use the variables of the rule file's [profile.NAME]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Give one of the rule file's variables another value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Threads for all jobs together, or batches on a farm; 1 to 1024 [default: make's jobserver, or one a core; on a farm 64]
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
    /// Run every job twice, without the cache, and fail those whose bytes differ
    #[arg(long, conflicts_with = "launcher")]
    twice: bool,
    /// Print errors only
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    action: ActionOptions,
    #[command(flatten)]
    studio: StudioOptions,
}

#[derive(Args)]
#[command(next_help_heading = "In place of one bake")]
#[group(multiple = false)]
struct ActionOptions {
    /// Bake again whenever a source, rule or output changes
    #[arg(long, conflicts_with = "dry_run")]
    watch: bool,
    /// Remove what the targets' jobs wrote, orphans included
    #[arg(long)]
    clean: bool,
    /// Remove only orphans: outputs that no rule makes any more
    #[arg(long)]
    prune: bool,
    /// Print the targets' jobs and files in Graphviz's DOT
    #[arg(long)]
    graph: bool,
    /// Write the rules and budgets of a new project
    #[arg(long, conflicts_with = "dry_run")]
    init: bool,
    /// Print the rule file's JSON Schema, for editors
    #[arg(long)]
    schema: bool,
    /// What a launcher starts on a farm's machine
    #[arg(long, hide = true)]
    farm_batch: Option<PathBuf>,
    /// Fail if the rules read or make this file; bake-check asks so before it writes a report
    #[arg(long, hide = true)]
    refuse_overwriting: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Studio")]
struct StudioOptions {
    /// Share outputs through a folder, s3://BUCKET/PREFIX, or an http or https URL
    #[arg(long, value_name = "FOLDER|URL", env = "BAKE_CACHE", hide_env_values = true)]
    cache: Option<String>,
    /// Take from the cache, and store nothing
    #[arg(long, requires = "cache")]
    cache_read_only: bool,
    /// Cut a cache folder down to this after the bake, such as 20GiB; what was used longest ago goes first
    #[arg(long, value_name = "SIZE", requires = "cache", value_parser = values::bytes)]
    cache_limit: Option<u64>,
    /// Run jobs on a farm that shares this folder: slurm, or a [launcher.NAME] of the rule file
    #[arg(long, value_name = "NAME")]
    launcher: Option<String>,
    /// Write a page with each asset's preview, figures, warnings, time and budget
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run", group = "reports")]
    html: Option<PathBuf>,
    /// Write the same as JSON, without previews; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run", group = "reports")]
    report: Option<PathBuf>,
    /// The budgets that those show [default: budgets.toml beside the rule file]
    #[arg(long, value_name = "FILE", requires = "reports")]
    budgets: Option<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn main() -> ExitCode {
    guard(|| {
        let options: Options = parse()?;
        if options.action.init && make::dry_run().is_some() {
            return Ok(());
        } else if let Some(root) = &options.directory {
            let made = if options.action.init { std::fs::create_dir_all(root) } else { Ok(()) };
            made.and_then(|()| std::env::set_current_dir(root))
                .with_context(|| format!("{}: cannot be entered", root.display()))?;
        }
        match &options.action {
            ActionOptions { farm_batch: Some(batch), .. } => bakehouse_rules::serve(batch),
            ActionOptions { refuse_overwriting: reports, .. } if !reports.is_empty() => {
                bakehouse_rules::refuse_overwriting(&options.file, reports)
            }
            ActionOptions { schema: true, .. } => print(bakehouse_rules::schema()),
            ActionOptions { init: true, .. } => {
                bakehouse_rules::init(&options.file).and_then(|said| if options.quiet { Ok(()) } else { print(said) })
            }
            _ => bakehouse_rules::run(&request(options)),
        }
    })
}

fn request(options: Options) -> Request {
    let (ActionOptions { watch, clean, prune, graph, .. }, studio) = (options.action, options.studio);
    let actions = [(watch, Action::Watch), (clean, Action::Clean), (prune, Action::Prune), (graph, Action::Graph)];
    let cache = |place| CacheSettings { place, read_only: studio.cache_read_only, limit_bytes: studio.cache_limit };
    Request {
        rule_file: options.file,
        profile: options.profile,
        variables: options.set,
        targets: options.targets,
        action: actions.into_iter().find(|(is_asked, _)| *is_asked).map_or(Action::Bake, |(_, action)| action),
        jobs: options.jobs.map(usize::from),
        keep_going: options.keep_going || options.twice || watch,
        dry_run: options.dry_run || make::dry_run().is_some(),
        explain: options.explain,
        twice: options.twice,
        quiet: options.quiet,
        cache: studio.cache.filter(|place| !place.is_empty()).map(cache),
        launcher: studio.launcher,
        report: studio.report,
        page: studio.html,
        budgets: studio.budgets,
    }
}
