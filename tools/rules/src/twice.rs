//! `--twice`: runs a job again, and says what came out differently.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::execute::Product;
use crate::job::Job;
use crate::notes::Note;
use crate::{journal, paths};

/// Gives the second run's product, or an error that lists the differences. The first run's copies of those are kept.
pub fn compare(job: &Job, first: &Product, again: impl FnOnce() -> Result<Product>) -> Result<Product> {
    let folder = format!("{}/twice", journal::FOLDER);
    let copy_of = |path: &str| format!("{folder}/{}-{}", paths::tag(path), paths::split(path).1);
    for path in first.outputs.iter().map(|output| &output.path) {
        fs::create_dir_all(&folder)
            .and_then(|()| fs::copy(path, copy_of(path)))
            .with_context(|| format!("{path}: cannot be copied to {folder}"))?;
    }
    let (second, mut differences) = (again()?, String::new());
    for path in first.outputs.iter().chain(&second.outputs).map(|output| &output.path).collect::<BTreeSet<_>>() {
        let [one, other] = [first, &second].map(|product| product.outputs.iter().find(|output| output.path == *path));
        let copy = copy_of(path);
        if one.is_none() || other.is_none() {
            differences += &format!("\n  {path} was written only once");
        } else if one != other {
            let (one, other) = (fs::read(&copy)?, fs::read(path)?);
            if Note::Report.stated(job) != Some(path) || untimed(&one).is_none_or(|one| Some(one) != untimed(&other)) {
                let at = one.iter().zip(&other).take_while(|(one, other)| one == other).count();
                differences += &format!(
                    "\n  {path} differs from byte {at}, in {} and {} bytes; the first is {copy}",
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
    Ok(second)
}

/// A baker's report is meant to differ in its times.
fn untimed(report: &[u8]) -> Option<Value> {
    let mut report: Value = serde_json::from_slice(report).ok()?;
    report.as_object_mut()?.remove("stage_seconds");
    Some(report)
}
