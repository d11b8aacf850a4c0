//! Finds the charts that look the same.

use foldhash::{HashMap, HashMapExt};

use super::ChartId;
use crate::draft::{Content, Draft};

/// For each chart of each draft, the first that it can stand in for. No texel may differ, so a sign is never lost.
pub fn likes(drafts: &[Draft]) -> Vec<Vec<ChartId>> {
    let mut firsts: HashMap<(usize, usize), Vec<(ChartId, &Content)>> = HashMap::new();
    let mut likes = vec![Vec::new(); drafts.len()];
    for (number, draft) in drafts.iter().enumerate() {
        for (chart, need) in draft.needs.iter().enumerate() {
            let size = match &need.content {
                Content::Flat(_) => (0, 0),
                Content::Probed(patch, _) => (patch.width, patch.height),
                Content::Unique => (usize::MAX, chart),
            };
            let known = firsts.entry(size).or_default();
            let first = known.iter().find(|(_, other)| is_like(other, &need.content)).map(|&(id, _)| id);
            if first.is_none() {
                known.push(((number, chart), &need.content));
            }
            likes[number].push(first.unwrap_or((number, chart)));
        }
    }
    likes
}

fn is_like(first: &Content, second: &Content) -> bool {
    match (first, second) {
        (Content::Flat(a), Content::Flat(b)) => a.is_like(b),
        (Content::Probed(a, in_a), Content::Probed(b, in_b)) => {
            (0..a.texels.len()).all(|at| !(in_a[at] || in_b[at]) || a.texels[at].is_like(&b.texels[at]))
        }
        _ => false,
    }
}
