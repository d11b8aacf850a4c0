//! Holds files to budgets, and ranks what was found.

use std::collections::BTreeSet;

use bakehouse_files::{Inputs, text};

use crate::baseline::{Baseline, Reference};
use crate::budgets::Budgets;
use crate::finding::{Finding, Status};
use crate::judge;
use crate::measurements::Measurements;
use crate::waivers::Waivers;

/// Everything that a check found. One fault does not hide the next.
#[derive(Debug)]
pub struct Verdict {
    /// The worst first. Those that are within their limits come last, in the order of the budget file.
    pub findings: Vec<Finding>,
    /// What could not be checked.
    pub errors: Vec<String>,
    /// What readers left out or guessed.
    pub warnings: Vec<String>,
    /// What was measured, for a later check to compare with.
    pub baseline: Baseline,
    /// How many different files the budgets name.
    pub file_count: usize,
}

/// Paths are relative to the working folder. With `denies_warnings`, a `warn-` limit is as a `max-` limit.
pub fn check(budgets: &Budgets, reference: Reference, denies_warnings: bool, inputs: &Inputs) -> Verdict {
    let mut measurements = Measurements { inputs: inputs.clone(), ..Measurements::default() };
    let mut findings = Vec::new();
    let waivers = Waivers::current(&budgets.waivers, &mut measurements.warnings);
    for budget in &budgets.budgets {
        let group = measurements.measure_group(budget);
        for cap in &budget.caps {
            findings.extend(judge::check_cap(&mut measurements, &group, cap, &waivers));
        }
        for growth in &budget.growths {
            findings.extend(judge::check_growth(&mut measurements, &group, growth, reference, denies_warnings));
        }
    }
    rank_findings(&mut findings);
    for finding in findings.iter_mut().filter(|finding| denies_warnings && finding.status == Status::Warning) {
        finding.status = Status::Over;
    }
    let Measurements { mut errors, warnings, baseline, measured, .. } = measurements;
    if measured.is_empty() && errors.is_empty() {
        let place = &budgets.budgets[0].place.whole;
        errors.push(format!("{place}: no budget matches a file, so nothing was measured; bake first, or give -C"));
    }
    Verdict { findings, errors, warnings, baseline, file_count: measured.len() }
}

fn rank_findings(findings: &mut Vec<Finding>) {
    // A limit that is broken need not warn as well.
    let key = |finding: &Finding| (finding.subject.clone(), finding.fact, finding.baseline.is_some());
    let over: BTreeSet<_> = findings.iter().filter(|finding| finding.status == Status::Over).map(key).collect();
    findings.retain(|finding| finding.status != Status::Warning || !over.contains(&key(finding)));
    let excess = |finding: &Finding| {
        if finding.status == Status::Within { 0.0 } else { finding.actual as f64 / finding.allowed.max(1) as f64 }
    };
    findings.sort_by(|one, other| one.status.cmp(&other.status).then(excess(other).total_cmp(&excess(one))));
}

impl Verdict {
    /// The verdict in one line.
    pub fn summary(&self) -> String {
        match (self.errors.len(), self.count(Status::Over)) {
            (0, 0) => format!("{} within budget", text::counted(self.file_count, "file is", "files are")),
            (0, over) => format!("{} exceeded", text::counted(over, "limit is", "limits are")),
            (errors, _) => format!("{} be checked", text::counted(errors, "thing could not", "things could not")),
        }
    }
    /// Whether everything could be checked, and is within budget.
    pub fn has_passed(&self) -> bool {
        self.errors.is_empty() && self.count(Status::Over) == 0
    }

    /// How many findings have this status.
    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }
}
