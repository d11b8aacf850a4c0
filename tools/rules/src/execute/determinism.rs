//! `--twice`: runs a job again, and says what came out differently.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::attachments::Attachment;
use super::attempt::{JobFailure, JobResult};
use crate::paths;
use crate::plan::job::Job;

/// Gives the second run's result, or an error that lists the differences. The first run's copies of those are kept.
pub fn run_again_and_compare(
    job: &Job,
    first: JobResult,
    again: impl FnOnce() -> Result<JobResult, JobFailure>,
) -> Result<JobResult, JobFailure> {
    if let Err(error) = copy_outputs(&first) {
        return Err(first.rejected(error));
    }
    let second = match again() {
        Ok(second) => second,
        Err(failure) => return Err(first.rejected(failure.error)),
    };
    match refuse_differences(job, &first, &second) {
        Ok(()) => Ok(second),
        Err(error) => Err(second.rejected(error)),
    }
}

fn copy_of(path: &str) -> String {
    format!("{}/twice/{}-{}", paths::STATE_FOLDER, paths::short_hash(path), paths::split(path).1)
}

fn copy_outputs(result: &JobResult) -> Result<()> {
    for path in result.outputs.iter().map(|output| &output.path) {
        let copy = copy_of(path);
        fs::create_dir_all(paths::split(&copy).0)
            .and_then(|()| fs::copy(path, &copy))
            .with_context(|| format!("{path}: cannot be copied to {copy}"))?;
    }
    Ok(())
}

fn refuse_differences(job: &Job, first: &JobResult, second: &JobResult) -> Result<()> {
    let mut differences = String::new();
    for path in first.outputs.iter().chain(&second.outputs).map(|output| &output.path).collect::<BTreeSet<_>>() {
        let [one, other] = [first, second].map(|result| result.outputs.iter().find(|output| output.path == *path));
        let copy = copy_of(path);
        if one.is_none() || other.is_none() {
            differences += &format!("\n  {path} was written only once");
        } else if one != other {
            let one = fs::read(&copy)?;
            let other = fs::read(path)?;
            if Attachment::Report.stated_path(job) != Some(path)
                || without_times(&one).is_none_or(|one| Some(one) != without_times(&other))
            {
                let offset = one.iter().zip(&other).take_while(|(one, other)| one == other).count();
                differences += &format!(
                    "\n  {path} differs from byte {offset}, in {} and {} bytes; the first is {copy}",
                    one.len(),
                    other.len()
                );
                continue;
            }
        }
        // A copy that stays only takes room.
        let _ = fs::remove_file(copy);
    }
    if !differences.is_empty() {
        bail!(
            "two runs gave different files; look for a time, a random number or an order of threads in them{differences}"
        );
    }
    Ok(())
}

/// A baker's report is meant to differ in its times.
fn without_times(report: &[u8]) -> Option<Value> {
    let mut report: Value = serde_json::from_slice(report).ok()?;
    report.as_object_mut()?.remove("stage_seconds");
    Some(report)
}
