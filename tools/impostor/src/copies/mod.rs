//! Finds the buildings that are another one moved, turned about +Y or scaled, so that they share its impostor.

mod fingerprint;
mod similarity;

use anyhow::Result;
use bakehouse_command::Stages;
use glam::DVec3;

use self::fingerprint::Fingerprint;
pub use self::similarity::Similarity;
use crate::buildings::Buildings;

/// A copy is larger than another from this ratio on. Below it, they differ by rounding.
const MIN_LARGER_SCALE: f64 = 1.0001;
/// Emissive maps have 8 bits, so their strength is at most this multiple of the faintest emission, which keeps its colour.
const MAX_EMISSION_RATIO: f32 = 32.0;
/// A fainter one counts as this, since it hardly shows.
const MIN_KEPT_EMISSION: f32 = 0.25;

/// Every building, and the original that each is a copy of.
pub struct BuildingTable {
    /// One for each building.
    pub entries: Vec<BuildingEntry>,
    /// The indices of the buildings that are not copies. Each becomes a prototype.
    pub originals: Vec<usize>,
    /// For each original, the largest of it and its copies, which the prototype must suit.
    pub largest_copies: Vec<usize>,
    /// The approximate diagonal of each of those.
    pub diagonals_m: Vec<f64>,
    /// Emissive maps are divided by this: the brightest emission, unless that would leave the faintest too few steps.
    pub emissive_strength: f32,
    /// The brightest emissive factor of any material, and at least one.
    pub max_emission: f32,
}

pub struct BuildingEntry {
    pub name: String,
    /// The position of its node, in world space.
    pub pivot: DVec3,
    /// An index into [`BuildingTable::originals`].
    pub prototype: usize,
    /// Takes the original, in world space, to this building.
    pub from_original: Similarity,
}

pub fn find_copies(buildings: &dyn Buildings, stages: &Stages) -> Result<BuildingTable> {
    let names = buildings.names();
    let fingerprints = stages.each("read", names.len(), |building| Fingerprint::compute(buildings, building))?;

    let mut originals: Vec<usize> = Vec::new();
    let mut entries: Vec<BuildingEntry> = Vec::new();
    for (building, fingerprint) in fingerprints.iter().enumerate() {
        let match_original = |(prototype, &original): (usize, &usize)| {
            Some((prototype, fingerprints[original].find_transform_to(fingerprint)?))
        };
        let matched = originals.iter().enumerate().find_map(match_original);
        let (prototype, from_original) = matched.unwrap_or((originals.len(), Similarity::IDENTITY));
        if matched.is_none() {
            originals.push(building);
        }
        let name = names[building].clone();
        entries.push(BuildingEntry { name, pivot: fingerprint.pivot, prototype, from_original });
    }

    let scale_of = |building: usize| entries[building].from_original.scale;
    let mut largest_copies = originals.clone();
    for (building, entry) in entries.iter().enumerate() {
        if scale_of(building) > scale_of(largest_copies[entry.prototype]) * MIN_LARGER_SCALE {
            largest_copies[entry.prototype] = building;
        }
    }
    let diagonals_m = largest_copies.iter().map(|&building| fingerprints[building].diagonal_m()).collect();

    let emissions = || fingerprints.iter().flat_map(|fingerprint| &fingerprint.emissions).copied();
    let max_emission = emissions().fold(1.0, f32::max);
    let min_emission = emissions().fold(max_emission, f32::min).max(MIN_KEPT_EMISSION);
    let emissive_strength = max_emission.min(min_emission * MAX_EMISSION_RATIO);
    Ok(BuildingTable { entries, originals, largest_copies, diagonals_m, emissive_strength, max_emission })
}
