//! Holds files to budgets.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use bakehouse_command::text;
use bakehouse_scene::Placement;
use rayon::prelude::*;
use toml::value::Date;

use crate::budgets::{Budget, Cap, Growth, Place};
use crate::finding::{Finding, LARGEST_NAMED, Status};
use crate::limits::{LIMITS, Limit, Unit};
use crate::{Baseline, Budgets, Facts, measure};

/// Everything that a check found. One fault does not hide the next.
#[derive(Debug, Default)]
pub struct Verdict {
    /// Those that hold in the order written, after the others from the worst.
    pub findings: Vec<Finding>,
    /// What could not be checked.
    pub errors: Vec<String>,
    /// What readers left out or guessed.
    pub warnings: Vec<String>,
    /// What was measured, for a later check to compare with.
    pub baseline: Baseline,
    /// `None` for a file that could not be read.
    measured: BTreeMap<PathBuf, Option<Facts>>,
}

/// One fact of a file or a group.
struct Amount {
    file: Option<PathBuf>,
    /// With forward slashes on every system, for baselines.
    subject: String,
    /// The subject, and the part of it that was measured.
    label: String,
    actual: u64,
    largest: Vec<(String, u64)>,
}

type Waivers<'a> = Vec<(&'a Budget, BTreeSet<PathBuf>)>;

/// Measures each file once, however many budgets name it. Paths are relative to the working folder.
pub fn check(budgets: &Budgets, baseline: Option<&Baseline>) -> Verdict {
    let mut verdict = Verdict::default();
    let waivers = verdict.current_waivers(budgets);
    for budget in &budgets.budgets {
        let files = verdict.find(budget);
        verdict.measure(&files);
        for cap in &budget.caps {
            let amounts = verdict.amounts(budget, &files, cap.kind.limit, &cap.place, &cap.kind.key());
            let held = amounts.iter().filter(|amount| amount.file.is_none() == cap.kind.is_total);
            verdict.findings.extend(held.enumerate().map(|(rank, amount)| hold(amount, cap, &waivers, rank == 0)));
        }
        budget.growths.iter().for_each(|growth| verdict.judge_growth(budget, &files, growth, baseline));
    }
    // A limit that is broken need not warn as well.
    let key = |it: &Finding| (it.subject.clone(), it.fact, it.baseline.is_some());
    let over: BTreeSet<_> = verdict.findings.iter().filter(|it| it.status == Status::Over).map(key).collect();
    verdict.findings.retain(|it| it.status != Status::Warning || !over.contains(&key(it)));
    let excess =
        |it: &Finding| if it.status == Status::Within { 0.0 } else { it.actual as f64 / it.allowed.max(1) as f64 };
    verdict.findings.sort_by(|a, b| a.status.cmp(&b.status).then(excess(b).total_cmp(&excess(a))));
    verdict
}

impl Verdict {
    /// How many different files the budgets name.
    pub fn file_count(&self) -> usize {
        self.measured.len()
    }

    /// How many findings have this status.
    pub fn count(&self, status: Status) -> usize {
        self.findings.iter().filter(|finding| finding.status == status).count()
    }

    fn current_waivers<'a>(&mut self, budgets: &'a Budgets) -> Waivers<'a> {
        let today = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64 / 86_400;
        let mut waivers = Waivers::new();
        for waiver in &budgets.waivers {
            let files: BTreeSet<_> = waiver.patterns.iter().flat_map(|it| it.files().unwrap_or_default()).collect();
            match waiver.until.filter(|&last| days_since_1970(last) < today) {
                Some(last) => self.warnings.push(format!("{}: this waiver ended on {last}", waiver.place.whole)),
                None if files.is_empty() => {
                    self.warnings.push(format!("{}: this waiver matches no file", waiver.place.whole))
                }
                None => waivers.push((waiver, files)),
            }
        }
        waivers
    }

    fn find(&mut self, budget: &Budget) -> BTreeSet<PathBuf> {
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
        files
    }

    fn measure(&mut self, files: &BTreeSet<PathBuf>) {
        let new: Vec<&PathBuf> = files.iter().filter(|file| !self.measured.contains_key(*file)).collect();
        let results: Vec<_> = new.par_iter().map(|file| measure(file, Placement::default())).collect();
        for (file, facts) in new.into_iter().zip(results) {
            let facts = facts.map_err(|error| self.errors.push(format!("{error:#}"))).ok();
            self.warnings.extend(facts.iter().flat_map(|facts| facts.warnings.clone()));
            self.measured.insert(file.clone(), facts);
        }
    }

    /// Of each file from the largest, then of all together. They are noted for the baseline too.
    fn amounts(
        &mut self,
        budget: &Budget,
        files: &BTreeSet<PathBuf>,
        limit: &Limit,
        place: &Place,
        key: &str,
    ) -> Vec<Amount> {
        let (mut amounts, mut unfit, mut seen, mut total) = (Vec::new(), Vec::new(), BTreeSet::new(), 0u64);
        for facts in files.iter().filter_map(|file| self.measured[file].as_ref()) {
            let subject = facts.file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let label = facts.places.get(limit.fact).map_or(subject.clone(), |place| format!("{subject}: {place}"));
            // A line of its own in a name could pass for a CI system's command.
            let label = label.replace('\n', "\\n");
            match (facts.count(limit.fact), facts.unknown.get(limit.fact)) {
                (Some(actual), _) => {
                    let again =
                        facts.shared.iter().filter(|texture| limit.fact == "gpu_bytes" && !seen.insert(**texture));
                    total = total.saturating_add(actual.saturating_sub(again.map(|texture| texture.gpu_bytes).sum()));
                    amounts.push(Amount {
                        file: Some(facts.file.clone()),
                        subject,
                        label,
                        actual,
                        largest: Vec::new(),
                    });
                }
                (None, Some(reason)) if self.errors.contains(reason) => {}
                (None, Some(reason)) => {
                    self.warnings.retain(|warning| warning != reason);
                    self.errors.push(reason.clone());
                }
                (None, None) => unfit.push(subject),
            }
        }
        if let [first, others @ ..] = &unfit[..] {
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" and {}", text::counted(others.len(), "other file", "other files"))
            };
            let way_out = "narrow `files`, or give the limit its own budget";
            let error = format!(
                "{}: `{key}` does not apply to {first}{others}, only to {}; {way_out}",
                place.whole, limit.applies_to
            );
            if !self.errors.contains(&error) {
                self.errors.push(error);
            }
        }
        amounts.sort_by_key(|amount| Reverse(amount.actual));
        if limit.can_be_added() && !amounts.is_empty() {
            let subject = Vec::from_iter(budget.patterns.iter().map(|pattern| pattern.written.as_str())).join(", ");
            let label = format!("{subject}: {} together", text::counted(amounts.len(), "file", "files"));
            let largest = amounts.iter().take(LARGEST_NAMED).map(|it| (it.subject.clone(), it.actual)).collect();
            amounts.push(Amount { file: None, subject, label, actual: total, largest });
        }
        for amount in &amounts {
            let saved = if amount.file.is_some() { &mut self.baseline.files } else { &mut self.baseline.groups };
            saved.entry(amount.subject.clone()).or_default().insert(limit.fact.to_owned(), amount.actual);
        }
        amounts
    }

    /// Of the size on disk, and of all else that the budget limits. A new file counts only toward its group.
    fn judge_growth(
        &mut self,
        budget: &Budget,
        files: &BTreeSet<PathBuf>,
        growth: &Growth,
        baseline: Option<&Baseline>,
    ) {
        let key = if growth.only_warns { "warn-growth" } else { "max-growth" };
        let setting = format!("{key} = \"{}%\"", growth.percent);
        self.warnings.extend(
            baseline.is_none().then(|| format!("{}: `{key}` is not checked without --baseline", growth.place.whole)),
        );
        let cap_of = |limit: &Limit| budget.caps.iter().find(|cap| cap.kind.limit.key == limit.key);
        for limit in LIMITS.iter().filter(|limit| limit.fact == "bytes" || cap_of(limit).is_some()) {
            let (place, named) =
                cap_of(limit).map_or((&growth.place, key.to_owned()), |cap| (&cap.place, cap.kind.key()));
            let amounts = self.amounts(budget, files, limit, place, &named);
            // Of one file, the group would only say the same again.
            let lone = amounts.first().filter(|_| amounts.len() == 2).map(|amount| &amount.subject);
            let is_alone = lone.zip(baseline).is_some_and(|(file, baseline)| baseline.files.contains_key(file));
            for amount in amounts.iter().filter(|amount| amount.file.is_some() || !is_alone) {
                let saved = baseline
                    .and_then(|it| if amount.file.is_some() { &it.files } else { &it.groups }.get(&amount.subject));
                let Some(&before) = saved.and_then(|facts| facts.get(limit.fact)) else { continue };
                let allowed = before.saturating_add((before as f64 * growth.percent / 100.0) as u64);
                let mut finding = amount.against(limit, key, allowed, growth.only_warns, &growth.place);
                let change = (amount.actual as f64 - before as f64) * 100.0 / before.max(1) as f64;
                let relation = if finding.status == Status::Within { "within" } else { "over" };
                finding.message += &format!("{change:+.1}% from {before}, {relation} {setting}");
                self.findings.push(Finding { baseline: Some(before), ..finding }.with_details(limit));
            }
        }
    }
}

fn hold(amount: &Amount, Cap { kind, allowed, place }: &Cap, waivers: &Waivers, is_nearest: bool) -> Finding {
    let mut finding = amount.against(kind.limit, &kind.key(), *allowed, kind.only_warns, place);
    finding.message += &match kind.limit.unit {
        _ if finding.status == Status::Within => "within ".to_owned(),
        Unit::Forbidden(..) => "against ".to_owned(),
        _ => format!("{} over ", amount.actual - allowed),
    };
    finding.message += &kind.setting(*allowed);
    let mut finding = Finding { is_nearest, ..finding }.with_details(kind.limit);
    let allows = |cap: &Cap| cap.kind.limit.key == kind.limit.key && amount.actual <= cap.allowed;
    let covers = |(waiver, files): &&(&Budget, BTreeSet<PathBuf>)| {
        amount.file.as_ref().is_some_and(|it| files.contains(it)) && waiver.caps.iter().any(allows)
    };
    if let Some((waiver, _)) = waivers.iter().find(covers).filter(|_| finding.status != Status::Within) {
        finding.status = Status::Waived;
        finding.message += &format!(": {}", waiver.reason);
    }
    finding
}

impl Amount {
    /// Its message lacks the words about the limit.
    fn against(&self, limit: &Limit, key: &str, allowed: u64, only_warns: bool, place: &Place) -> Finding {
        let broken = if only_warns { Status::Warning } else { Status::Over };
        Finding {
            status: if self.actual > allowed { broken } else { Status::Within },
            file: self.file.as_ref().map(|_| self.subject.clone()),
            limit: key.to_owned(),
            fact: limit.fact,
            actual: self.actual,
            allowed,
            baseline: None,
            largest: if self.actual > allowed { self.largest.clone() } else { Vec::new() },
            message: format!("{}: {}, ", self.label, limit.show(self.actual)),
            is_nearest: false,
            subject: self.subject.clone(),
            place: place.clone(),
        }
    }
}

impl Finding {
    fn with_details(mut self, limit: &Limit) -> Self {
        if self.status != Status::Within {
            self.message += &format!(" ({})", self.place.whole);
            self.message
                .extend(self.largest.iter().map(|(file, amount)| format!("\n  {file}: {}", limit.show(*amount))));
        }
        self
    }
}

/// Years are counted from March, which puts the leap day last.
fn days_since_1970(Date { year, month, day }: Date) -> i64 {
    let (year, month) = (i64::from(year) - i64::from(month <= 2), (i64::from(month) + 9) % 12);
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + i64::from(day) - 719_469
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_are_counted_across_leap_years() {
        let days = [(1970, 1, 1), (2000, 3, 1), (2024, 2, 29)]
            .map(|(year, month, day)| days_since_1970(Date { year, month, day }));
        assert_eq!(days, [0, 11_017, 19_782]);
    }
}
