//! Keeps a report from being written over a file that the project reads or makes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_files::{Glob, writing};
use file_id::get_file_id;

use super::owners::Owners;
use crate::paths;
use crate::plan::Plan;
use crate::plan::job::Job;
use crate::plan::programs::Programs;
use crate::rule_file::configuration::Configuration;
use crate::rule_file::overrides::subject_of;
use crate::rule_file::rule::Rule;
use crate::rule_file::{self, RuleSources};
use crate::state::folder;
use crate::state::hashes::FileHashes;
use crate::state::journal::State;
use crate::state::record::{Record, Records};

pub struct ReportGuard<'a> {
    pub plan: &'a Plan<'a>,
    /// The records of every configuration.
    pub records: Vec<&'a Records>,
    /// Rule and budget files.
    pub settings: Vec<String>,
}

impl ReportGuard<'_> {
    /// Fails if the project uses the file at `report`, under any name, or would once it is there.
    pub fn refuse(&self, report: &Path) -> Result<()> {
        let written = paths::normalize(&report.to_string_lossy());
        let path = self.plan.links.output_behind(&written, true).unwrap_or(written);
        let id = get_file_id(report).ok().filter(|_| report.is_file());
        let is_report = |other: &String| *other == path || (id.is_some() && get_file_id(other).ok() == id);
        let records = || self.records.iter().flat_map(|records| records.values());

        let is_made = self.plan.claimant(&path).is_some()
            || self.plan.jobs.iter().flat_map(|job| &job.outputs).any(is_report)
            || records().flat_map(Record::files).any(|file| is_report(&file.path));
        let in_folder =
            |input: &String| paths::below(input, &path).is_some_and(|rest| rest.split('/').all(folder::is_content));
        let is_input_of =
            |job: &Job| job.inputs.iter().any(|input| is_report(input) || (!job.is_tool() && in_folder(input)));
        let is_matched_by =
            |rule: &Rule, glob: &Glob| glob.match_of(&path) == Some(&path) && !rule.exclude.contains(&path);
        let is_read = || {
            subject_of(&path).is_some()
                || self.settings.iter().any(is_report)
                || self.plan.jobs.iter().any(is_input_of)
                || self.plan.globs.iter().any(|(rule, glob)| is_matched_by(rule, glob))
                || records().flat_map(Record::inputs).any(is_report)
        };
        if is_made {
            bail!("{}: a rule makes this, and it is never overwritten; choose another name", report.display());
        } else if is_read() {
            bail!("{}: this is an input, and is never overwritten; choose another name", report.display());
        }
        Ok(())
    }
}

/// Fails if the project uses one of bake-check's `reports`, and prints the reason as a JSON string for it to read.
pub fn answer_checker(rule_file: &Path, reports: &[PathBuf]) -> Result<()> {
    let Err(error) = refuse_for_all_rule_files(rule_file, reports) else { return Ok(()) };
    writing::print(serde_json::to_string(&format!("{error:#}"))?)?;
    Err(error)
}

/// Checks against `rule_file` and the files beside it. Where rules are missing or wrong, earlier bakes still count.
fn refuse_for_all_rule_files(rule_file: &Path, reports: &[PathBuf]) -> Result<()> {
    let rule_file = paths::normalize(&rule_file.to_string_lossy());
    let mut rule_files = folder::list(paths::split(&rule_file).0, 1).unwrap_or_default();
    rule_files.retain(|path| path.ends_with(".toml") && *path != rule_file);
    rule_files.into_iter().chain([rule_file]).try_for_each(|rule_file| refuse_for(rule_file, reports))
}

fn refuse_for(rule_file: String, reports: &[PathBuf]) -> Result<()> {
    let configuration = Configuration { rule_file, profile: None, variables: Vec::new() };
    let own = State::of(&configuration).records;
    let files = FileHashes::new(Default::default());
    let owners = Owners::read(&configuration, &files);
    let mut sources = RuleSources::default();
    let file = rule_file::read(&configuration, &mut sources);
    let plan = file.as_ref().ok().and_then(|file| {
        let programs = Programs::find(&file.rules).ok()?;
        Plan::new(&file.rules, &programs, &own, &owners.others()).ok()
    });
    let records = owners.others().records().chain([&own]).collect();
    let guard = ReportGuard { plan: &plan.unwrap_or_default(), records, settings: sources.paths };
    reports.iter().try_for_each(|report| guard.refuse(report))
}
