//! Holds files to budgets.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use bakehouse_command::text;
use bakehouse_scene::Placement;

use crate::budgets::Cap;
use crate::limits::Unit;
use crate::{Budget, Facts, measure};

/// Everything that a check found. One fault does not hide the next.
#[derive(Debug, Default)]
pub struct Verdict<'a> {
    /// For each limit of each budget, its files, the largest first.
    pub limits: Vec<Vec<Measurement<'a>>>,
    /// What could not be checked.
    pub errors: Vec<String>,
    /// What readers left out or guessed.
    pub warnings: Vec<String>,
    /// `None` for a file that could not be read.
    measured: BTreeMap<PathBuf, Option<Facts>>,
}

/// One file against one limit.
#[derive(Debug)]
pub struct Measurement<'a> {
    /// The file, and the part of it that was measured.
    subject: String,
    actual: u64,
    cap: &'a Cap,
}

/// Measures each file once, however many budgets name it. Paths are relative to the working folder.
pub fn check(budgets: &[Budget]) -> Verdict<'_> {
    let mut verdict = Verdict::default();
    for budget in budgets {
        let files = verdict.find(budget);
        verdict.measure(&files);
        budget.caps.iter().for_each(|cap| verdict.hold(&files, cap));
    }
    verdict
}

impl<'a> Verdict<'a> {
    /// How many different files the budgets name.
    pub fn file_count(&self) -> usize {
        self.measured.len()
    }

    fn find(&mut self, budget: &Budget) -> BTreeSet<PathBuf> {
        let mut files = BTreeSet::new();
        for pattern in &budget.patterns {
            match pattern.files() {
                Ok(found) if found.is_empty() => self.errors.push(format!(
                    "{}: `{}` matches no file; bake first, or correct the pattern, which starts at the working folder or -C",
                    budget.place, pattern.written
                )),
                Ok(found) => files.extend(found),
                Err(error) => self.errors.push(format!("{}: {error:#}", budget.place)),
            }
        }
        files
    }

    fn measure(&mut self, files: &BTreeSet<PathBuf>) {
        for file in files {
            self.measured.entry(file.clone()).or_insert_with(|| {
                let facts =
                    measure(file, Placement::default()).map_err(|error| self.errors.push(format!("{error:#}"))).ok();
                self.warnings.extend(facts.iter().flat_map(|facts| facts.warnings.clone()));
                facts
            });
        }
    }

    fn hold(&mut self, files: &BTreeSet<PathBuf>, cap: &'a Cap) {
        let (mut measurements, mut unfit) = (Vec::new(), Vec::new());
        for facts in files.iter().filter_map(|file| self.measured[file].as_ref()) {
            let (fact, file) = (cap.limit.fact, facts.file.display());
            let subject = facts.places.get(fact).map_or(file.to_string(), |place| format!("{file}: {place}"));
            match (facts.count(fact), facts.unknown.get(fact)) {
                (Some(actual), _) => measurements.push(Measurement { subject, actual, cap }),
                (None, Some(reason)) if self.errors.contains(reason) => {}
                (None, Some(reason)) => {
                    self.warnings.retain(|warning| warning != reason);
                    self.errors.push(reason.clone());
                }
                (None, None) => unfit.push(file),
            }
        }
        if let [first, others @ ..] = &unfit[..] {
            let others = match others.len() {
                0 => String::new(),
                count => format!(" and {}", text::counted(count, "other file", "other files")),
            };
            self.errors.push(format!(
                "{}: `{}` does not apply to {first}{others}, only to {}; narrow `files`, or give the limit its own budget",
                cap.place, cap.limit.key, cap.limit.applies_to
            ));
        }
        measurements.sort_by_key(|measurement| Reverse(measurement.actual));
        self.limits.push(measurements);
    }
}

impl Measurement<'_> {
    /// Exactly at the limit is not over it.
    pub fn is_over(&self) -> bool {
        self.actual > self.cap.allowed
    }
}

impl fmt::Display for Measurement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Cap { limit, allowed, place } = self.cap;
        let (subject, actual, setting) = (&self.subject, limit.show(self.actual), limit.setting(*allowed));
        match limit.unit {
            _ if !self.is_over() => write!(out, "{subject}: {actual}, within {setting}"),
            Unit::Forbidden(..) => write!(out, "{subject}: {actual}, against {setting} ({place})"),
            _ => write!(out, "{subject}: {actual}, {} over {setting} ({place})", self.actual - allowed),
        }
    }
}
