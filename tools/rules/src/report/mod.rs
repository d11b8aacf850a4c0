//! The report of a bake: what became of each asset, as JSON or as a page.

mod page;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use bakehouse_files::{Outputs, writing};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::backup::Backup;
use crate::console::Console;
use crate::files::{Files, lock};
use crate::job::{Job, JobId};
use crate::ledger::{Ledger, Outcome};
use crate::notes::Note;
use crate::plan::Plan;
use crate::record::Records;
use crate::{Request, environment, paths, programs};

/// The fields of a baker's report that are not figures.
const COMMON_FIELDS: [&str; 5] = ["command", "output_version", "failure", "outputs", "warnings"];
const JSON_START: &str = "{\n  \"command\": \"bake\",";

#[derive(Serialize)]
pub struct Report<'a> {
    command: &'static str,
    summary: String,
    seconds: f32,
    warnings: Vec<String>,
    /// The budgets of whole groups.
    budgets: Vec<Budget>,
    /// Failures first, then those over budget, then those with warnings.
    jobs: Vec<Asset<'a>>,
}

#[derive(Serialize)]
struct Asset<'a> {
    name: &'a str,
    rule: &'a str,
    outcome: Outcome,
    error: Option<String>,
    /// Of the run that made it, wherever and whenever that was.
    seconds: Option<f32>,
    outputs: Vec<Output<'a>>,
    log: &'a str,
    warnings: Vec<&'a str>,
    figures: Map<String, Value>,
    budgets: Vec<Budget>,
    #[serde(skip)]
    job: &'a Job<'a>,
}

#[derive(Serialize)]
struct Output<'a> {
    path: &'a str,
    bytes: u64,
}

/// One of the `findings` that bake-check reports.
#[derive(Deserialize, Serialize)]
struct Budget {
    file: Option<String>,
    status: String,
    message: String,
}

#[derive(Default, Deserialize)]
struct Checked {
    findings: Vec<Budget>,
    errors: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn new(request: &Request, plan: &'a Plan, wanted: &[JobId], records: &'a Records, ledger: &Ledger) -> Self {
        let seconds = ledger.began.elapsed().as_secs_f32();
        let checked = check_budgets(request);
        let mut by_file = HashMap::<Option<String>, Vec<Budget>>::default();
        checked
            .findings
            .into_iter()
            .for_each(|it| by_file.entry(it.file.as_deref().map(paths::normalize)).or_default().push(it));
        let asset = |&id: &JobId| {
            let (job, outcome) = (plan.job(id), ledger.outcome(id));
            let record = records.get(&job.name).filter(|_| outcome > Outcome::NotStarted);
            let outputs = record.into_iter().flat_map(|record| &record.outputs);
            let outputs: Vec<Output> = outputs
                .map(|it| Output { path: &it.path, bytes: std::fs::metadata(&it.path).map_or(0, |it| it.len()) })
                .collect();
            let log = record.map_or("", |record| &record.account.log);
            let report = has_notes(job, outcome).then(|| Note::Report.read(job)).flatten();
            let mut figures: Map<_, _> =
                report.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
            figures.retain(|key, _| !COMMON_FIELDS.contains(&key.as_str()));
            Asset {
                name: &job.name,
                rule: &job.rule.name,
                outcome,
                error: lock(&ledger.errors).get(&id).cloned(),
                seconds: record.map(|record| record.account.seconds),
                budgets: outputs
                    .iter()
                    .filter_map(|output| by_file.remove(&Some(output.path.to_owned())))
                    .flatten()
                    .collect(),
                outputs,
                log,
                warnings: log.lines().filter_map(|line| line.strip_prefix("warning: ")).collect(),
                figures,
                job,
            }
        };
        let mut jobs: Vec<Asset> = wanted.iter().map(asset).collect();
        jobs.sort_by_key(|asset| (asset.concern(), asset.outcome, asset.name));
        Self {
            command: "bake",
            summary: ledger.summary(wanted, false).unwrap_or_else(|failure| failure.to_string()),
            seconds,
            warnings: [&plan.warnings[..], &lock(&ledger.notices), &checked.errors].concat(),
            budgets: by_file.remove(&None).unwrap_or_default(),
            jobs,
        }
    }

    /// A file that is in the way is backed up, unless it is an earlier report.
    pub fn write(&self, request: &Request, files: &Files, console: &Console) -> Result<()> {
        let page = request.page.as_ref().map(|path| (path, page::page(self)));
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
    request.page.iter().chain(&request.report)
}

fn is_replaceable(file: &Path) -> bool {
    let text = std::fs::read_to_string(file);
    text.is_ok_and(|text| text.is_empty() || text.starts_with(JSON_START) || text.contains(page::TITLE))
}

/// Those that a rule names may be left from an earlier run, unless the job is built.
fn has_notes(job: &Job, outcome: Outcome) -> bool {
    outcome > Outcome::NotStarted
        || (outcome == Outcome::Failed && Note::ALL.iter().all(|note| note.stated(job).is_none()))
}

/// How much something needs a look, the most first.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Concern {
    Failed,
    OverBudget,
    Warning,
    None,
}

impl Budget {
    fn concern(&self) -> Concern {
        match self.status.as_str() {
            "over" => Concern::OverBudget,
            "warning" => Concern::Warning,
            _ => Concern::None,
        }
    }
}

impl Asset<'_> {
    fn concern(&self) -> Concern {
        let own = [(self.outcome == Outcome::Failed, Concern::Failed), (!self.warnings.is_empty(), Concern::Warning)];
        let own = own.into_iter().filter_map(|(holds, concern)| holds.then_some(concern));
        own.chain(self.budgets.iter().map(Budget::concern)).min().unwrap_or(Concern::None)
    }
}

pub fn budget_file(request: &Request) -> Option<PathBuf> {
    let usual = Some(request.rule_file.with_file_name("budgets.toml")).filter(|file| file.exists());
    request.budgets.clone().or(usual)
}

fn check_budgets(request: &Request) -> Checked {
    let Some(file) = budget_file(request) else { return Checked::default() };
    let check = || {
        let mut command = Command::new(programs::installed("bake-check").ok_or("bake-check is not installed")?.path);
        environment::withhold_cache(&mut command)
            .args(["--quiet", "--report=-"])
            .args(request.profile.iter().map(|name| format!("--profile={name}")));
        let answer =
            command.arg(Path::new(".").join(&file)).stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
        serde_json::from_slice(&answer.stdout).map_err(|_| String::from_utf8_lossy(&answer.stderr).trim().to_owned())
    };
    check().unwrap_or_else(|cause: String| Checked {
        errors: vec![format!("budgets were not checked: {cause}")],
        ..Checked::default()
    })
}
