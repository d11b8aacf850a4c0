//! One run of a baker: what it read and wrote, how long each stage took, and the report at the end.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use clap::{Command, FromArgMatches, Parser};
use serde_json::{Map, Value, json};

use crate::make::{self, DryRun};
use crate::{BakeOptions, Baked, Description, Failed, Stages, Wanted, guard, job, parse};
use bakehouse_files::depfile::Depfile;
use bakehouse_files::writing::print;
use bakehouse_files::{FillFile, Inputs, Outputs, Staged, text};

/// A baker's whole `main`, with the options of every command added to its own.
///
/// `output_version` is the baker's identity in a job's key. `body` reads through [`Run::inputs`], and hands its result
/// to [`Run::publish`] and its files to [`Run::write`]. If it returns [`Failed`], the report and preview are still
/// written, to show why, and nothing else is.
pub fn bake<Options: Parser>(output_version: u32, body: impl FnOnce(&Options, &mut Run) -> Result<()>) -> ExitCode {
    guard(|| {
        run_command(BakeOptions::added_to(Options::command()), std::env::args_os().collect(), output_version, body)
    })
}

/// As [`bake`], for a command whose name is the process's first argument. If `-o` is not
/// required, [`Run::output`] is `-` without it, and the summary is then printed as it is.
pub fn subcommand<Options: Parser>(
    output_version: u32,
    output: OutputOption,
    body: impl FnOnce(&Options, &mut Run) -> Result<()>,
) -> ExitCode {
    guard(|| {
        let mut command = BakeOptions::added_to(Options::command());
        if let OutputOption::Optional(help) = output {
            command = command.mut_arg("output", |option| {
                option.required(false).default_value("-").hide_default_value(true).help(help)
            });
            command = command.mut_arg("depfile", |option| option.requires("output"));
        }
        let words = [command.get_name().into()].into_iter().chain(std::env::args_os().skip(2)).collect();
        run_command(command, words, output_version, body)
    })
}

/// Whether a subcommand needs `-o`.
#[derive(Clone, Copy)]
pub enum OutputOption {
    /// As a baker does.
    Required,
    /// It does not, and this is the option's help.
    Optional(&'static str),
}

impl OutputOption {
    /// For a subcommand that answers with [`Run::write_lines`].
    pub const LINES: Self = Self::Optional("Write the lines to this file [default: standard output]");
}

fn run_command<Options: Parser>(
    command: Command,
    words: Vec<OsString>,
    output_version: u32,
    body: impl FnOnce(&Options, &mut Run) -> Result<()>,
) -> Result<()> {
    let description = Description::of(&command, output_version);
    if words.get(1).is_some_and(|word| word == "--describe") {
        return print(serde_json::to_string(&description)? + "\n");
    }
    let matches = parse::matches(command, words)?;
    let options = Options::from_arg_matches(&matches)?;
    match make::dry_run() {
        Some(DryRun::Question) => return Err(Failed(format!("{} would run", description.name)).into()),
        Some(DryRun::Print | DryRun::Touch) => return Ok(()),
        None => {}
    }
    let mut run = Run::start(BakeOptions::from_arg_matches(&matches)?, description)?;
    let outcome = body(&options, &mut run);
    run.finish(outcome)
}

/// What a baker's command gathers while it works.
pub struct Run {
    /// Reads files, and records them for the depfile.
    pub inputs: Inputs,
    /// Times stages for the report, and shows progress unless `-q` was given.
    pub stages: Stages,
    options: BakeOptions,
    description: Description,
    started: Instant,
    outputs: Mutex<Outputs>,
    preview: Option<Vec<u8>>,
    figures: Map<String, Value>,
    warnings: Vec<String>,
    summary: String,
}

impl Run {
    fn start(options: BakeOptions, description: Description) -> Result<Self> {
        let inputs = Inputs::default();
        options.config.iter().for_each(|file| inputs.record(file));
        Ok(Self {
            inputs,
            stages: Stages::start(options.jobs, options.quiet)?,
            options,
            description,
            started: Instant::now(),
            outputs: Mutex::default(),
            preview: None,
            figures: Map::new(),
            warnings: Vec::new(),
            summary: String::new(),
        })
    }

    /// The value of `-o`.
    pub fn output(&self) -> PathBuf {
        self.options.output.clone()
    }

    /// Whether `-o` names a file.
    pub fn writes_file(&self) -> bool {
        self.options.output != Path::new("-")
    }

    /// Writes a subcommand's answers to the file of `-o`, or else prints them.
    pub fn write_lines(&self, lines: &str) -> Result<()> {
        if self.writes_file() { self.write(&self.options.output, lines.as_bytes()) } else { print(lines) }
    }

    /// What the user has asked for beside the files.
    pub fn wanted(&self) -> Wanted {
        Wanted { report: self.options.report.is_some(), preview: self.options.preview.is_some() }
    }

    /// Prints the warnings of a reader, and adds them to the report. A baker's own go through [`Self::publish`].
    pub fn warn(&mut self, warnings: &[String]) {
        for warning in warnings.iter().filter(|_| !self.options.quiet) {
            // A closed standard error must not fail the bake.
            let _ = writeln!(io::stderr(), "warning: {}", text::printable(warning));
        }
        self.warnings.extend_from_slice(warnings);
    }

    /// Takes a bake's warnings, report, preview and summary.
    pub fn publish(&mut self, baked: &impl Baked) -> Result<()> {
        self.warn(&baked.warnings());
        if self.wanted().report {
            // Through text, so that an f32 keeps its short spelling.
            self.figures = serde_json::from_str(&serde_json::to_string(&baked.report())?)?;
        }
        if self.wanted().preview {
            self.preview = Some(self.stages.run("preview", || baked.preview())?);
        }
        self.summary = baked.summary();
        Ok(())
    }

    /// Writes an output. It replaces the old file only once the whole run has succeeded.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write_with(path, &|file| Ok(file.write_all(bytes)?))
    }

    /// The same for a file in many pieces, which are not joined in memory first.
    pub fn write_pieces(&self, path: &Path, pieces: &[impl AsRef<[u8]>]) -> Result<()> {
        self.write_with(path, &|file| {
            let mut file = io::BufWriter::with_capacity(bakehouse_files::WRITE_BUFFER_BYTES, file);
            pieces.iter().try_for_each(|piece| file.write_all(piece.as_ref()))?;
            Ok(file.flush()?)
        })
    }

    /// The same for a file too large to hold, which `fill` writes.
    pub fn write_with(&self, path: &Path, fill: FillFile) -> Result<()> {
        let staged = Staged::write(path, fill)?;
        self.outputs.lock().unwrap_or_else(PoisonError::into_inner).add(staged)
    }

    fn finish(mut self, outcome: Result<()>) -> Result<()> {
        if let (Err(_), Some(path), true) = (&outcome, &self.options.depfile, job::is_job()) {
            // Another rule may make what was missing, and the runner then tries again. The first error says more.
            let mut outputs = Outputs::default();
            let text = self.depfile(vec![self.options.output.clone()]).render_for_runner();
            let _ = outputs.stage(path, text.as_bytes()).and_then(|()| outputs.commit(&self.inputs.paths()));
        }
        let failure = match &outcome {
            Ok(_) => None,
            Err(error) if error.is::<Failed>() => Some(format!("{error:#}")),
            Err(_) => return outcome,
        };
        let mut outputs = std::mem::take(self.outputs.get_mut().unwrap_or_else(PoisonError::into_inner));
        if failure.is_some() {
            outputs = Outputs::default();
        }
        let mut baked: Vec<(PathBuf, u64)> = outputs.files().map(|(path, bytes)| (path.to_owned(), bytes)).collect();
        // Threads may have written them in any order.
        baked.sort();
        let report = serde_json::to_string_pretty(&self.whole_report(&baked, failure.as_deref()))? + "\n";
        let report_on_stdout = self.options.report.as_deref() == Some(Path::new("-"));
        let read = self.inputs.paths();
        if let (Some(path), false) = (&self.options.report, report_on_stdout) {
            outputs.stage(path, report.as_bytes())?;
        }
        if let (Some(path), Some(png)) = (&self.options.preview, &self.preview) {
            outputs.stage(path, png)?;
        }
        if let (Some(path), None) = (&self.options.depfile, &failure) {
            let depfile = self.depfile(baked.iter().map(|(path, _)| path.clone()).collect());
            let written: Vec<PathBuf> =
                outputs.files().map(|(path, _)| path.to_owned()).chain([path.clone()]).collect();
            let text = if job::is_job() { depfile.render_for_runner() } else { depfile.render_for_make(&written) };
            outputs.stage(path, text.as_bytes())?;
        }
        if let Some(folder) = std::env::var_os(job::REPLACED_VARIABLE) {
            job::Replaced::leave_all(Path::new(&folder), &outputs)?;
        }
        outputs.commit(&read)?;

        let printed = if report_on_stdout { print(&report) } else { Ok(()) };
        outcome?;
        printed?;
        let line = if baked.is_empty() && !self.writes_file() {
            text::printable(&self.summary)
        } else {
            summary_line(&self.options.output, &baked, &self.summary, self.started.elapsed().as_secs_f64())
        };
        if !self.options.quiet && !line.is_empty() {
            if report_on_stdout { writeln!(io::stderr(), "{line}")? } else { print(line + "\n")? }
        }
        Ok(())
    }

    fn depfile(&self, targets: Vec<PathBuf>) -> Depfile {
        Depfile { targets, prerequisites: self.inputs.paths(), missing: self.inputs.missing() }
    }

    fn whole_report(&self, baked: &[(PathBuf, u64)], failure: Option<&str>) -> Map<String, Value> {
        let outputs = baked.iter().map(|(path, bytes)| json!({"path": path.to_string_lossy(), "bytes": bytes}));
        let stages = self.stages.seconds().into_iter().map(|(name, seconds)| (name, (seconds * 1e4).round() / 1e4));
        let head = [
            ("command", json!(self.description.name)),
            ("output_version", json!(self.description.output_version)),
            ("failure", json!(failure)),
            ("outputs", outputs.collect()),
            ("warnings", json!(self.warnings)),
            ("stage_seconds", stages.collect()),
        ];
        head.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(self.figures.clone()).collect()
    }
}

fn summary_line(output: &Path, baked: &[(PathBuf, u64)], summary: &str, seconds: f64) -> String {
    let name = match baked {
        [] => output.display().to_string(),
        [(only, _)] => only.display().to_string(),
        [(first, _), others @ ..] => format!("{} and {} more", first.display(), others.len()),
    };
    let size = text::byte_size(baked.iter().map(|(_, bytes)| bytes).sum());
    text::printable(&format!("{name}: {summary}; {size} in {seconds:.2} s"))
}
