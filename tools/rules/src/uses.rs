//! Keeps a report from being written over a file that the project reads or makes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use file_id::get_file_id;

use crate::configuration::Configuration;
use crate::files::Files;
use crate::journal::State;
use crate::owners::Owners;
use crate::plan::Plan;
use crate::programs::Programs;
use crate::record::{Record, Records};
use crate::rule_file::{self, subject_of};
use crate::{folder, paths};

pub struct Uses<'a> {
    pub plan: &'a Plan<'a>,
    /// Of every configuration.
    pub records: Vec<&'a Records>,
    /// Rule and budget files.
    pub settings: Vec<String>,
}

impl Uses<'_> {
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
        let is_read = || {
            subject_of(&path).is_some()
                || self.settings.iter().any(is_report)
                || self
                    .plan
                    .jobs
                    .iter()
                    .any(|job| job.inputs.iter().any(|it| is_report(it) || (!job.is_tool() && in_folder(it))))
                || self
                    .plan
                    .globs
                    .iter()
                    .any(|(rule, glob)| glob.match_of(&path) == Some(&path) && !rule.exclude.contains(&path))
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

/// The same for another command's `reports`, with the rules of `rule_file` and of the files beside it. Rules that are
/// missing or wrong still leave what earlier bakes used.
pub fn refuse_overwriting(rule_file: &Path, reports: &[PathBuf]) -> Result<()> {
    let rule_file = paths::normalize(&rule_file.to_string_lossy());
    let mut rule_files = folder::list(paths::split(&rule_file).0, 1).unwrap_or_default();
    rule_files.retain(|path| path.ends_with(".toml") && *path != rule_file);
    rule_files.into_iter().chain([rule_file]).try_for_each(|rule_file| refuse_for(rule_file, reports))
}

fn refuse_for(rule_file: String, reports: &[PathBuf]) -> Result<()> {
    let configuration = Configuration { rule_file, profile: None, variables: Vec::new() };
    let own = State::of(&configuration).records;
    let files = Files::new(Default::default());
    let owners = Owners::read(&configuration, &files);
    let mut read = Default::default();
    let file = rule_file::read(&configuration, &mut read);
    let plan = file
        .as_ref()
        .ok()
        .and_then(|file| Plan::new(&file.rules, &Programs::find(&file.rules).ok()?, &own, owners.others()).ok());
    let records = owners.others().records().chain([&own]).collect();
    let uses = Uses { plan: &plan.unwrap_or_default(), records, settings: read.paths };
    reports.iter().try_for_each(|report| uses.refuse(report))
}
