//! The `bake-check` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use bakehouse_check::{Baseline, Budgets, Reference, Status, Verdict, check, measure, schema};
use bakehouse_command::{Failed, SourceOptions, Stages, guard, job, make, parse};
use bakehouse_files::writing::print;
use bakehouse_files::{Inputs, Outputs, text};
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
    /// Also check the budgets that name this profile
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Judge max-growth and warn-growth against these saved measurements
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save the measurements, if the check passes; without --baseline, any growth is accepted
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// Fail on a warn- limit too
    #[arg(long)]
    deny_warnings: bool,
    /// Write every finding as JSON; - is standard output, here and below
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write them as JUnit's XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary in Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Print annotations for GitHub Actions
    #[arg(long)]
    github: bool,
    /// Print the budget file's JSON Schema, for editors
    #[arg(long, exclusive = true)]
    schema: bool,
    /// Threads, 1 to 1024 [default: one a core]
    #[arg(short, long, value_name = "N", global = true, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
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
        // GitHub looks for an annotation's file from the repository's root.
        let repository = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from).into_iter().chain(env::current_dir());
        let starts: Vec<PathBuf> = repository.filter_map(|folder| folder.canonicalize().ok()).collect();
        if let Some(root) = &options.directory {
            env::set_current_dir(root).with_context(|| format!("{}: -C cannot enter this folder", root.display()))?;
        }
        let _threads = Stages::start(options.jobs, true)?;
        match &options.action {
            Some(Action::Inspect { files, source }) => inspect(files, *source),
            None if options.schema => print(schema()),
            None if make::dry_run().is_some() => Ok(()),
            None => hold_to_budgets(&options, &starts),
        }
    })
}

fn inspect(files: &[PathBuf], source: SourceOptions) -> Result<()> {
    let mut errors = Vec::new();
    for file in files {
        match measure(file, source.into(), &Inputs::default()) {
            Ok(facts) => print(format!("{}\n", facts.to_json()))?,
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    refuse(&errors)
}

fn hold_to_budgets(options: &Options, starts: &[PathBuf]) -> Result<()> {
    let (file, name) = (&options.budgets, options.budgets.display());
    if file.is_file() && fs::read(file).is_ok_and(|bytes| text::decode(&bytes).contains('\0')) {
        bail!("{name}: this is not a budget file; to see what it measures, run `bake-check inspect {name}`");
    }
    if !file.exists() {
        bail!("{name}: no such budget file; run from the project's root, give -C, or start one with `bake --init`");
    }
    let inputs = Inputs::default();
    let budgets = Budgets::read(file, options.profile.as_deref(), &inputs)?;
    let baseline = options.baseline.as_deref().map(|path| Baseline::read(path, &Inputs::default())).transpose()?;
    let unsaved = if options.save_baseline.is_some() { Reference::Present } else { Reference::Missing };
    let verdict =
        check(&budgets, baseline.as_ref().map_or(unsaved, Reference::Baseline), options.deny_warnings, &inputs);
    let is_stdout_free = write_files(options, &verdict, &from_start(file, starts), &inputs)?;
    let (is_chatty, summary) =
        (!options.quiet && is_stdout_free, format!("{}: {}", options.budgets.display(), verdict.summary()));
    verdict
        .warnings
        .iter()
        .filter(|_| !options.quiet)
        .for_each(|warning| say(io::stderr(), &format!("warning: {warning}")));
    let nearest = verdict.findings.iter().filter(|it| is_chatty && it.status == Status::Within && it.is_nearest);
    nearest.for_each(|finding| say(io::stdout(), &finding.to_string()));
    let least_shown = if options.quiet { Status::Over } else { Status::Waived };
    verdict.findings.iter().filter(|it| it.status <= least_shown).for_each(|it| say(io::stderr(), &it.to_string()));
    refuse(&verdict.errors)?;
    if verdict.count(Status::Over) > 0 {
        bail!(Failed(summary));
    } else if is_chatty {
        say(io::stdout(), &summary);
    }
    Ok(())
}

/// A file's path from the first of `starts` that holds it.
fn from_start(file: &Path, starts: &[PathBuf]) -> PathBuf {
    let real = file.canonicalize().unwrap_or_default();
    starts.iter().find_map(|start| real.strip_prefix(start).ok()).unwrap_or(&real).to_owned()
}

/// Says whether standard output is still free for people.
fn write_files(options: &Options, verdict: &Verdict, annotated: &Path, inputs: &Inputs) -> Result<bool> {
    let github = options.github.then(|| PathBuf::from("-"));
    let files = [
        options.report.as_ref().map(|path| (path, verdict.json())),
        options.junit.as_ref().map(|path| (path, verdict.junit())),
        options.markdown.as_ref().map(|path| (path, verdict.markdown())),
        github.as_ref().map(|path| (path, verdict.github(annotated))),
        options.save_baseline.as_ref().filter(|_| verdict.has_passed()).zip(verdict.baseline.to_json().ok()),
    ];
    let (printed, stored): (Vec<_>, Vec<_>) =
        files.into_iter().flatten().partition(|(path, _)| *path == Path::new("-"));
    ask_runner(&options.budgets, stored.iter().map(|(path, _)| path.as_path()))?;

    let mut outputs = Outputs::default();
    let mut baselines = Outputs::default();
    for (path, text) in &stored {
        // Only a new baseline may replace the one that was read.
        let is_baseline = options.save_baseline.as_ref().is_some_and(|saved| std::ptr::eq(saved, *path));
        if is_baseline { &mut baselines } else { &mut outputs }.stage(path, text.as_bytes())?;
    }
    outputs.commit(&[inputs.paths(), Vec::from_iter(options.baseline.clone())].concat())?;
    baselines.commit(&inputs.paths())?;
    printed.iter().try_for_each(|(_, text)| print(text))?;
    Ok(printed.len() == usize::from(options.github))
}

/// Only `bake` knows which files the rules read and make. A check that is itself a rule's job writes what it is told.
fn ask_runner<'a>(budgets: &Path, reports: impl Iterator<Item = &'a Path>) -> Result<()> {
    let words: Vec<String> = reports.map(|path| format!("--refuse-overwriting={}", path.display())).collect();
    if words.is_empty() || job::is_job() {
        return Ok(());
    }
    let mut bake = Command::new(env::current_exe()?.with_file_name(format!("bake{}", env::consts::EXE_SUFFIX)));
    let beside = Some(budgets.with_file_name("default.toml")).filter(|rules| rules.exists());
    bake.args(beside.map(|rules| format!("--file={}", rules.display()))).args(words).stdin(Stdio::null());
    match bake.output() {
        Ok(answer) if !answer.status.success() => {
            bail!("{}", String::from_utf8_lossy(&answer.stderr).trim().trim_start_matches("error: "))
        }
        // Where the runner is not installed, no rule makes anything.
        _ => Ok(()),
    }
}

/// Gives each error its own line.
fn refuse(errors: &[String]) -> Result<()> {
    if errors.is_empty() { Ok(()) } else { bail!("{}", errors.join("\nerror: ")) }
}

/// A closed pipe must not change the verdict, so a failed write is let go.
fn say(mut stream: impl Write, line: &str) {
    let _ = writeln!(stream, "{}", text::printable(line));
}
