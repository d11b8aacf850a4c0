//! Compares amounts with a cap, or with a baseline.

use crate::amount::Amount;
use crate::baseline::Reference;
use crate::budgets::{Cap, Growth, Place};
use crate::finding::{Finding, Status};
use crate::limits::{LIMITS, Limit, Unit};
use crate::measurements::{Group, Measurements};
use crate::waivers::Waivers;

/// A finding for each file from the largest, or one for their total.
pub fn check_cap(
    measurements: &mut Measurements,
    group: &Group,
    Cap { kind, allowed, place }: &Cap,
    waivers: &Waivers,
) -> Vec<Finding> {
    let key = kind.key();
    let limit = kind.limit;
    let setting = kind.setting(*allowed);
    let threshold = Threshold { limit, key: &key, only_warns: kind.only_warns, place };
    let to_finding = |(rank, amount): (usize, &Amount)| {
        let relation = match limit.unit {
            _ if amount.actual <= *allowed => "within".to_owned(),
            Unit::Forbidden(..) => "against".to_owned(),
            _ => format!("{} over", amount.actual - allowed),
        };
        let mut finding =
            Finding { is_nearest: rank == 0, ..threshold.compare(amount, *allowed, &format!("{relation} {setting}")) };
        if finding.status != Status::Within
            && !amount.is_total
            && let Some(reason) = waivers.reason(&amount.subject, limit, amount.actual)
        {
            finding.status = Status::Waived;
            finding.message += &format!(": {reason}");
        }
        finding
    };
    let amounts = measurements.amounts(group, limit, &key, place);
    amounts.iter().filter(|amount| amount.is_total == kind.is_total).enumerate().map(to_finding).collect()
}

/// Findings on the growth of the size on disk, and of all else that the budget limits. A new file counts only toward
/// its group.
pub fn check_growth(
    measurements: &mut Measurements,
    group: &Group,
    growth: &Growth,
    reference: Reference,
    denies_warnings: bool,
) -> Vec<Finding> {
    let Growth { percent, only_warns, ref place } = *growth;
    let key = if only_warns { "warn-growth" } else { "max-growth" };
    let baseline = if let Reference::Baseline(baseline) = reference { Some(baseline) } else { None };
    let mut unjudged = None;
    let mut findings = Vec::new();
    for limit in LIMITS {
        let amounts = match group.budget.caps.iter().find(|cap| cap.kind.limit.key == limit.key) {
            Some(cap) => measurements.amounts(group, limit, &cap.kind.key(), &cap.place),
            None if limit.fact == "bytes" => measurements.amounts(group, limit, key, place),
            None => continue,
        };
        let saved = |amount: &Amount| baseline?.get(amount, limit.fact);
        let is_lacking = |amount: &&Amount| baseline.is_none_or(|baseline| baseline.lacks(amount, limit.fact));
        unjudged = unjudged
            .or(amounts.iter().rfind(is_lacking).map(|amount| format!("`{}` of {}", limit.fact, amount.subject)));
        // The total of a single file would repeat that file's finding.
        let is_alone = matches!(&amounts[..], [file, _] if saved(file).is_some());
        for amount in amounts.iter().filter(|amount| !(amount.is_total && is_alone)) {
            let Some(before) = saved(amount) else { continue };
            let allowed = before.saturating_add((before as f64 * percent / 100.0) as u64);
            let change = (amount.actual as f64 - before as f64) * 100.0 / before.max(1) as f64;
            let relation = if amount.actual <= allowed { "within" } else { "over" };
            let words = format!("{change:+.1}% from {before}, {relation} {key} = \"{percent}%\"");
            let finding = Threshold { limit, key, only_warns, place }.compare(amount, allowed, &words);
            findings.push(Finding { baseline: Some(before), ..finding });
        }
    }

    let cause = match (reference, unjudged) {
        (Reference::Present, _) | (_, None) => return findings,
        (Reference::Missing, Some(_)) => "is not checked without --baseline; give it".to_owned(),
        (Reference::Baseline(_), Some(amount)) => {
            format!("is not checked, since the baseline lacks {amount}; give another")
        }
    };
    let message = format!("{}: `{key}` {cause}, or save one with --save-baseline alone", place.whole);
    if only_warns && !denies_warnings { &mut measurements.warnings } else { &mut measurements.errors }.push(message);
    findings
}

/// The line of a budget that an amount is held to.
struct Threshold<'a> {
    limit: &'a Limit,
    key: &'a str,
    only_warns: bool,
    place: &'a Place,
}

impl Threshold<'_> {
    /// `comparison` follows the amount in the message.
    fn compare(&self, amount: &Amount, allowed: u64, comparison: &str) -> Finding {
        let Self { limit, key, only_warns, place } = *self;
        let mut message = format!("{}: {}, {comparison}", amount.label, limit.show(amount.actual));
        let mut status = Status::Within;
        let mut largest = Vec::new();
        if amount.actual > allowed {
            status = if only_warns { Status::Warning } else { Status::Over };
            largest.clone_from(&amount.largest);
            message += &format!(" ({})", place.whole);
            let named =
                |(file, size): &(String, u64)| format!("\n  {}: {}", file.replace('\n', "\\n"), limit.show(*size));
            message.extend(largest.iter().map(named));
        }
        Finding {
            status,
            file: (!amount.is_total).then(|| amount.subject.clone()),
            limit: key.to_owned(),
            fact: limit.fact,
            actual: amount.actual,
            allowed,
            baseline: None,
            largest,
            message,
            is_nearest: false,
            subject: amount.subject.clone(),
            place: place.clone(),
        }
    }
}
