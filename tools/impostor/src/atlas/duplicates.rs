//! Finds the charts that look the same, so that they can share texels.

use foldhash::{HashMap, HashMapExt};

use super::layout::ChartId;
use crate::probe::ChartContent;
use crate::prototype::Prototype;

/// Only charts with the same key are compared.
#[derive(Eq, Hash, PartialEq)]
enum BucketKey {
    Flat,
    Probed { width: usize, height: usize },
}

/// For each chart of each prototype, in the order of their ids, the first chart that looks the same, which may be
/// itself. Every texel of their probes must match, so a wall with a sign is never replaced by one without.
pub fn find_canonical_charts(prototypes: &[Prototype]) -> Vec<Vec<ChartId>> {
    let mut buckets: HashMap<BucketKey, Vec<(ChartId, &ChartContent)>> = HashMap::new();
    let mut find_canonical = |id: ChartId| {
        let content = &id.request(prototypes).content;
        let key = match content {
            ChartContent::Flat(_) => BucketKey::Flat,
            ChartContent::Probed(probe) => BucketKey::Probed { width: probe.grid.width, height: probe.grid.height },
            ChartContent::Unique => return id,
        };
        let bucket = buckets.entry(key).or_default();
        let earlier = bucket.iter().find(|(_, other)| contents_match(other, content)).map(|&(earlier, _)| earlier);
        if earlier.is_none() {
            bucket.push((id, content));
        }
        earlier.unwrap_or(id)
    };
    let of_prototype = |prototype: usize| ChartId::all_of(prototypes, prototype).map(&mut find_canonical).collect();
    (0..prototypes.len()).map(of_prototype).collect()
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
