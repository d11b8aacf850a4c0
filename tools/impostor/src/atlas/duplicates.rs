//! Finds the charts that look the same, so that they can share texels.

use foldhash::{HashMap, HashMapExt};

use super::layout::ChartId;
use crate::prototype::{ChartContent, Prototype};

/// Only charts with the same key are compared.
#[derive(Eq, Hash, PartialEq)]
enum BucketKey {
    Flat,
    Probed { width: usize, height: usize },
}

/// For each chart of each prototype, the first chart that looks the same, which may be itself. Every texel of their
/// probes must match, so a wall with a sign is never replaced by one without.
pub fn find_canonical_charts(prototypes: &[Prototype]) -> Vec<Vec<ChartId>> {
    let mut buckets: HashMap<BucketKey, Vec<(ChartId, &ChartContent)>> = HashMap::new();
    let mut canonical_charts = vec![Vec::new(); prototypes.len()];
    for (prototype, canonical_charts) in canonical_charts.iter_mut().enumerate() {
        for (chart, request) in prototypes[prototype].chart_requests.iter().enumerate() {
            let id = ChartId { prototype, chart };
            let key = match &request.content {
                ChartContent::Flat(_) => BucketKey::Flat,
                ChartContent::Probed(probe) => BucketKey::Probed { width: probe.grid.width, height: probe.grid.height },
                ChartContent::Unique => {
                    canonical_charts.push(id);
                    continue;
                }
            };
            let bucket = buckets.entry(key).or_default();
            match bucket.iter().find(|(_, content)| contents_match(content, &request.content)) {
                Some(&(earlier, _)) => canonical_charts.push(earlier),
                None => {
                    bucket.push((id, &request.content));
                    canonical_charts.push(id);
                }
            }
        }
    }
    canonical_charts
}

/// Probes must be of the same size.
fn contents_match(first: &ChartContent, second: &ChartContent) -> bool {
    match (first, second) {
        (ChartContent::Flat(a), ChartContent::Flat(b)) => a.matches(b),
        (ChartContent::Probed(a), ChartContent::Probed(b)) => (0..a.grid.texels.len())
            .filter(|&texel| a.is_covered[texel] || b.is_covered[texel])
            .all(|texel| a.grid.texels[texel].matches(&b.grid.texels[texel])),
        _ => false,
    }
}
