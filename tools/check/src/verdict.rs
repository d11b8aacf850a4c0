//! Holds files to budgets, and ranks what was found.

use std::collections::BTreeSet;

use bakehouse_files::Inputs;

use crate::finding::{Finding, Status};
use crate::survey::Survey;
use crate::waivers::Waivers;
use crate::{Baseline, Budgets, Reference, judge};

/// Everything that a check found. One fault does not hide the next.
#[derive(Debug)]
pub struct Verdict {
    /// Those that hold in the order written, after the others from the worst.
    pub findings: Vec<Finding>,
    /// What could not be checked.
    pub errors: Vec<String>,
    /// What readers left out or guessed.
    pub warnings: Vec<String>,
    /// What was measured, for a later check to compare with.
    pub baseline: Baseline,
    /// How many different files the budgets name.
    pub(crate) file_count: usize,
}

/// Paths are relative to the working folder. With `denies_warnings`, a `warn-` limit is as a `max-` limit.
pub fn check(budgets: &Budgets, reference: Reference, denies_warnings: bool, inputs: &Inputs) -> Verdict {
    let mut survey = Survey { inputs: inputs.clone(), ..Survey::default() };
    let mut findings = Vec::new();
    let waivers = Waivers::current(&budgets.waivers, &mut survey.warnings);
    for budget in &budgets.budgets {
        let group = survey.group(budget);
        findings.extend(budget.caps.iter().flat_map(|cap| judge::cap(&mut survey, &group, cap, &waivers)));
        findings.extend(
            budget
                .growths
                .iter()
                .flat_map(|growth| judge::growth(&mut survey, &group, growth, reference, denies_warnings)),
        );
    }
    rank(&mut findings);
    for finding in findings.iter_mut().filter(|it| denies_warnings && it.status == Status::Warning) {
        finding.status = Status::Over;
    }
    let Survey { mut errors, warnings, baseline, measured, .. } = survey;
    if measured.is_empty() && errors.is_empty() {
        let place = &budgets.budgets[0].place.whole;
        errors.push(format!("{place}: no budget matches a file, so nothing was measured; bake first, or give -C"));
    }
    Verdict { findings, errors, warnings, baseline, file_count: measured.len() }
}

fn rank(findings: &mut Vec<Finding>) {
    // A limit that is broken need not warn as well.
    let key = |it: &Finding| (it.subject.clone(), it.fact, it.baseline.is_some());
    let over: BTreeSet<_> = findings.iter().filter(|it| it.status == Status::Over).map(key).collect();
    findings.retain(|it| it.status != Status::Warning || !over.contains(&key(it)));
    let excess =
        |it: &Finding| if it.status == Status::Within { 0.0 } else { it.actual as f64 / it.allowed.max(1) as f64 };
    findings.sort_by(|a, b| a.status.cmp(&b.status).then(excess(b).total_cmp(&excess(a))));
}

impl Verdict {
    /// Whether everything could be checked, and is within budget.
    pub fn has_passed(&self) -> bool {
        self.errors.is_empty() && self.count(Status::Over) == 0
    }

    /// How many findings have this status.
    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }
}
