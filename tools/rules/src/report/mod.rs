//! The report of a bake: what became of each asset, as JSON or as a page.

pub mod dot;
mod page;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use bakehouse_files::{Outputs, writing};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::console::Console;
use crate::execute::attachments::Attachment;
use crate::ownership::backup::Backup;
use crate::paths;
use crate::plan::job::{Job, JobId};
use crate::plan::{Plan, programs};
use crate::request::Request;
use crate::rule_file::environment;
use crate::schedule::outcomes::{Outcome, Outcomes};
use crate::state::hashes::FileHashes;
use crate::state::record::Records;
use crate::sync::lock;

/// The fields of a baker's report that are not figures.
const COMMON_FIELDS: [&str; 5] = ["command", "output_version", "failure", "outputs", "warnings"];
/// A file that begins so is an earlier report, and may be replaced.
const JSON_START: &str = "{\n  \"command\": \"bake\",";

#[derive(Serialize)]
pub struct Report<'a> {
    command: &'static str,
    summary: String,
    seconds: f32,
    warnings: Vec<String>,
    /// The findings about whole groups of files.
    budgets: Vec<Finding>,
    /// Failures first, then those over budget, then those with warnings.
    jobs: Vec<JobReport<'a>>,
}

#[derive(Serialize)]
struct JobReport<'a> {
    name: &'a str,
    rule: &'a str,
    outcome: Outcome,
    error: Option<String>,
    /// The time of the run that made it, wherever and whenever that was.
    seconds: Option<f32>,
    outputs: Vec<OutputReport<'a>>,
    log: &'a str,
    warnings: Vec<&'a str>,
    figures: Map<String, Value>,
    budgets: Vec<Finding>,
    #[serde(skip)]
    job: &'a Job<'a>,
}

#[derive(Serialize)]
struct OutputReport<'a> {
    path: &'a str,
    bytes: u64,
}

/// One of the `findings` that bake-check reports.
#[derive(Deserialize, Serialize)]
struct Finding {
    file: Option<String>,
    status: String,
    actual: Option<Value>,
    allowed: Option<Value>,
    message: String,
}

#[derive(Default, Deserialize)]
struct CheckerReport {
    findings: Vec<Finding>,
    errors: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn new(request: &Request, plan: &'a Plan, wanted: &[JobId], records: &'a Records, outcomes: &Outcomes) -> Self {
        let seconds = outcomes.began.elapsed().as_secs_f32();
        let checked = check_budgets(request);
        let mut by_file = HashMap::<Option<String>, Vec<Finding>>::default();
        for finding in checked.findings {
            by_file.entry(finding.file.as_deref().map(paths::normalize)).or_default().push(finding);
        }

        let mut jobs = Vec::with_capacity(wanted.len());
        for &id in wanted {
            let mut asset = JobReport::new(plan.job(id), outcomes.outcome(id), records);
            asset.error = lock(&outcomes.errors).get(&id).cloned();
            for output in &asset.outputs {
                asset.budgets.extend(by_file.remove(&Some(output.path.to_owned())).unwrap_or_default());
            }
            jobs.push(asset);
        }
        jobs.sort_by_key(|asset| (asset.severity(), asset.outcome, asset.name));
        Self {
            command: "bake",
            summary: outcomes.summary(wanted, false).unwrap_or_else(|failure| failure.to_string()),
            seconds,
            warnings: [&plan.warnings[..], &lock(&outcomes.notices), &checked.errors].concat(),
            budgets: by_file.remove(&None).unwrap_or_default(),
            jobs,
        }
    }

    /// A file that is in the way is backed up, unless it is an earlier report.
    pub fn write(&self, request: &Request, files: &FileHashes, console: &Console) -> Result<()> {
        let page = request.html.as_ref().map(|path| (path, page::render(self, path)));
        let json = request.report.as_ref().map(|path| anyhow::Ok((path, serde_json::to_string_pretty(self)? + "\n")));
        let mut outputs = Outputs::default();
        for (path, text) in page.into_iter().chain(json.transpose()?) {
            if request.report.as_ref() == Some(path) && path == Path::new("-") {
                writing::print(text)?;
                continue;
            }
            let name = paths::normalize(&path.to_string_lossy());
            if let Some(found) = files.content(&name)?.filter(|_| !is_replaceable(path)) {
                console.warn(&Backup::make(path, &name, found, files)?.notice());
            }
            outputs.stage(path, text.as_bytes())?;
        }
        outputs.commit(&[])
    }
}

/// Where the reports go.
pub fn paths(request: &Request) -> impl Iterator<Item = &PathBuf> {
    request.html.iter().chain(&request.report)
}

fn is_replaceable(file: &Path) -> bool {
    let text = std::fs::read_to_string(file);
    text.is_ok_and(|text| text.is_empty() || text.starts_with(JSON_START) || text.contains(page::TITLE))
}

/// Whether a job's report and preview are from its last run. At a path that its rule names, a failed job may have
/// left older ones.
fn has_current_attachments(job: &Job, outcome: Outcome) -> bool {
    outcome > Outcome::NotStarted
        || (outcome == Outcome::Failed
            && Attachment::ALL.iter().all(|attachment| attachment.stated_path(job).is_none()))
}

/// The worst first.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Severity {
    Failed,
    OverBudget,
    Warning,
    None,
}

impl Finding {
    fn severity(&self) -> Severity {
        match self.status.as_str() {
            "over" => Severity::OverBudget,
            "warning" => Severity::Warning,
            _ => Severity::None,
        }
    }
}

impl<'a> JobReport<'a> {
    /// Without its error and its budgets.
    fn new(job: &'a Job, outcome: Outcome, records: &'a Records) -> Self {
        let record = records.get(&job.name).filter(|_| outcome > Outcome::NotStarted);
        let log = record.map_or("", |record| &record.run_log.text);
        let size_of = |path: &str| std::fs::metadata(path).map_or(0, |metadata| metadata.len());
        let outputs = record.into_iter().flat_map(|record| &record.outputs);

        let report = has_current_attachments(job, outcome).then(|| Attachment::Report.read(job)).flatten();
        let mut figures: Map<_, _> = report.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        figures.retain(|key, _| !COMMON_FIELDS.contains(&key.as_str()));
        Self {
            name: &job.name,
            rule: &job.rule.name,
            outcome,
            error: None,
            seconds: record.map(|record| record.run_log.seconds),
            outputs: outputs.map(|file| OutputReport { path: &file.path, bytes: size_of(&file.path) }).collect(),
            log,
            warnings: log.lines().filter_map(|line| line.strip_prefix("warning: ")).collect(),
            figures,
            budgets: Vec::new(),
            job,
        }
    }
    fn severity(&self) -> Severity {
        let own = [(self.outcome == Outcome::Failed, Severity::Failed), (!self.warnings.is_empty(), Severity::Warning)];
        let own = own.into_iter().filter_map(|(holds, severity)| holds.then_some(severity));
        own.chain(self.budgets.iter().map(Finding::severity)).min().unwrap_or(Severity::None)
    }
}

/// The one that `--budgets` names, or else the one beside the rule file.
pub fn budget_file(request: &Request) -> Option<PathBuf> {
    let default = Some(request.rule_file.with_file_name("budgets.toml")).filter(|file| file.exists());
    request.budgets.clone().or(default)
}

fn check_budgets(request: &Request) -> CheckerReport {
    let Some(file) = budget_file(request) else { return CheckerReport::default() };
    let check = || {
        let mut command =
            Command::new(programs::find_installed("bake-check").ok_or("bake-check is not installed")?.path);
        environment::withhold_cache(&mut command)
            .args(["--quiet", "--report=-"])
            .args(request.profile.iter().map(|name| format!("--profile={name}")));
        let answer =
            command.arg(Path::new(".").join(&file)).stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
        serde_json::from_slice(&answer.stdout).map_err(|_| String::from_utf8_lossy(&answer.stderr).trim().to_owned())
    };
    check().unwrap_or_else(|cause: String| CheckerReport {
        errors: vec![format!("budgets were not checked: {cause}")],
        ..CheckerReport::default()
    })
}
