//! Finds and measures the files that budgets name, and adds them up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bakehouse_files::{Inputs, text};
use bakehouse_geometry::Placement;
use rayon::prelude::*;

use crate::amount::Amount;
use crate::baseline::Baseline;
use crate::budgets::{Budget, Place};
use crate::facts::Facts;
use crate::kinds::{Reading, measure};
use crate::limits::Limit;

/// A group that is over names so many of its largest files.
const MAX_FILES_NAMED: usize = 5;

/// What has been measured so far. Each file is read once, however many budgets name it.
#[derive(Default)]
pub struct Measurements {
    pub inputs: Inputs,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// Every amount that a limit has needed.
    pub baseline: Baseline,
    /// `None` for a file that could not be read.
    pub measured: BTreeMap<String, Option<Facts>>,
}

/// The files of one budget.
pub struct Group<'a> {
    pub budget: &'a Budget,
    files: BTreeSet<String>,
}

impl Measurements {
    /// Finds a budget's files, and measures those that are new.
    pub fn measure_group<'a>(&mut self, budget: &'a Budget) -> Group<'a> {
        let mut files = BTreeSet::new();
        for pattern in &budget.patterns {
            match pattern.files() {
                Ok(found) if found.is_empty() && !budget.is_optional => self.errors.push(format!(
                    "{}: `{}` matches no file; bake first, or correct the pattern, which starts at the working folder or -C",
                    budget.place.whole, pattern.written
                )),
                Ok(found) => files.extend(found),
                Err(error) => self.errors.push(format!("{}: {error:#}", budget.place.whole)),
            }
        }
        let new: Vec<&String> = files.iter().filter(|file| !self.measured.contains_key(*file)).collect();
        let results: Vec<_> = new
            .par_iter()
            .map(|file| measure(Path::new(file), Placement::default(), Reading::Whole, &self.inputs))
            .collect();
        for (file, facts) in new.into_iter().zip(results) {
            let facts = facts.map_err(|error| self.errors.push(format!("{error:#}"))).ok();
            self.warnings.extend(facts.iter().flat_map(|facts| facts.warnings.clone()));
            self.measured.insert(file.clone(), facts);
        }
        Group { budget, files }
    }

    /// The amount of each file, the largest first, and then their total. If the limit does not apply to a file, the
    /// error names `key` at `place`.
    pub fn amounts(&mut self, group: &Group, limit: &Limit, key: &str, place: &Place) -> Vec<Amount> {
        let mut amounts = Vec::new();
        let mut inapplicable = Vec::new();
        let mut seen = BTreeSet::new();
        let mut total = 0u64;
        let mut seen_parts = BTreeSet::new();
        for (file, facts) in group.files.iter().filter_map(|file| Some((file, self.measured[file].as_ref()?))) {
            match (facts.count(limit.fact), facts.unknown.get(limit.fact)) {
                (Some(actual), _) => {
                    // What an earlier file of the group shares with this one is in the total already.
                    let textures =
                        facts.shared.iter().filter(|texture| limit.fact == "gpu_bytes" && !seen.insert(**texture));
                    let parts =
                        facts.parts.iter().filter(|(path, _)| limit.fact == "bytes" && !seen_parts.insert(path));
                    let counted = textures.map(|texture| texture.gpu_bytes).chain(parts.map(|&(_, bytes)| bytes));
                    total = total.saturating_add(counted.fold(actual, u64::saturating_sub));
                    let label = facts.places.get(limit.fact).map_or(file.clone(), |part| format!("{file}: {part}"));
                    // A line of its own in a name could be taken for a CI system's command.
                    let label = label.replace('\n', "\\n");
                    amounts.push(Amount { subject: file.clone(), is_total: false, label, actual, largest: Vec::new() });
                }
                (None, Some(reason)) if self.errors.contains(reason) => {}
                (None, Some(reason)) => {
                    self.warnings.retain(|warning| warning != reason);
                    self.errors.push(reason.clone());
                }
                (None, None) => inapplicable.push(file.as_str()),
            }
        }
        self.refuse_inapplicable(&inapplicable, limit, key, place);
        amounts.sort_by_key(|amount| Reverse(amount.actual));
        if limit.can_be_added() && !amounts.is_empty() {
            let subject =
                Vec::from_iter(group.budget.patterns.iter().map(|pattern| pattern.written.as_str())).join(", ");
            let label = format!("{subject}: {} together", text::counted(amounts.len(), "file", "files"));
            let largest =
                amounts.iter().take(MAX_FILES_NAMED).map(|amount| (amount.subject.clone(), amount.actual)).collect();
            amounts.push(Amount { subject, is_total: true, label, actual: total, largest });
        }
        for amount in &amounts {
            self.baseline.insert(amount, limit.fact);
        }
        amounts
    }

    fn refuse_inapplicable(&mut self, files: &[&str], limit: &Limit, key: &str, place: &Place) {
        let named = match files {
            [] => return,
            [only] => (*only).to_owned(),
            [first, others @ ..] => format!("{first} and {}", text::counted(others.len(), "other file", "other files")),
        };
        let way_out = "narrow `files`, or give the limit its own budget";
        let error =
            format!("{}: `{key}` does not apply to {named}, only to {}; {way_out}", place.whole, limit.applies_to);
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }
}
