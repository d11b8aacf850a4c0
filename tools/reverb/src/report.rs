//! The fields of `--report`.

use std::collections::BTreeMap;

use bakehouse_world::Level;
use serde::Serialize;

use crate::air::Air;
use crate::file::{Document, rounded};
use crate::mix::Mixer;
use crate::zones::Partition;
use crate::{BakedReverb, Kind};

const MAX_SAMPLES: usize = 20_000;

#[derive(Serialize)]
pub struct Report {
    bytes: usize,
    zones: usize,
    shapes: usize,
    openings: usize,
    ambient: usize,
    kinds: BTreeMap<&'static str, KindReport>,
    misplaced_share: f64,
}

#[derive(Serialize)]
struct KindReport {
    zones: usize,
    /// The least, the median and the greatest, in the middle band.
    rt60_s: [f64; 3],
}

impl Report {
    pub fn new(BakedReverb { bytes, document, misplaced_share, .. }: &BakedReverb) -> Self {
        let describe = |kind: Kind| {
            let mut times_s: Vec<f64> =
                document.zones.iter().filter(|zone| zone.kind == kind).map(|zone| zone.rt60_s[1]).collect();
            times_s.sort_by(f64::total_cmp);
            let last = times_s.len().checked_sub(1)?;
            Some((
                kind.name(),
                KindReport { zones: times_s.len(), rt60_s: [0, last / 2, last].map(|index| times_s[index]) },
            ))
        };
        Self {
            bytes: bytes.len(),
            zones: document.zones.len(),
            shapes: document.zones.iter().map(|zone| zone.shapes.len()).sum(),
            openings: document.openings.len(),
            ambient: document.ambient.len(),
            kinds: Kind::ALL.into_iter().filter_map(describe).collect(),
            misplaced_share: *misplaced_share,
        }
    }
}

/// The share of the floor of rooms, alleys, streets and courtyards where the shapes give a listener another zone.
pub fn measure_misplaced(document: &Document, air: &Air, partition: &Partition, level: &Level) -> f64 {
    let mixer = Mixer::new(document);
    let members = partition
        .members
        .iter()
        .enumerate()
        .flat_map(|(zone, nodes)| nodes.iter().map(move |&node| (zone, &air.nodes[node as usize])));
    let columns = members
        .filter(|(_, node)| node.layer.storey == 0)
        .flat_map(|(zone, node)| node.columns().map(move |column| (zone, column, node.span().ear())));
    let step = columns.clone().count().div_ceil(MAX_SAMPLES).max(1);
    let found = columns
        .step_by(step)
        .map(|(zone, column, y)| mixer.holder(level.to_world(air.grid.point(column, y)).into()) == Some(zone));
    let (wrong, all) = found.fold((0, 0), |(wrong, all), is_right| (wrong + u32::from(!is_right), all + 1));
    rounded(f64::from(wrong) / f64::from(all.max(1)))
}
