//! Finds the buildings that are another one moved, turned about +Y or scaled, so that they share its impostor.

mod fingerprint;
mod similarity;

use anyhow::Result;
use bakehouse_command::Stages;
use glam::DVec3;

use self::fingerprint::Fingerprint;
pub use self::similarity::Similarity;
use crate::buildings::Buildings;

/// Every building, and the original that each is a copy of.
pub struct BuildingTable {
    /// One for each building.
    pub entries: Vec<BuildingEntry>,
    /// The indices of the buildings that are not copies. Each becomes a prototype.
    pub originals: Vec<usize>,
    /// The approximate diagonal of each original.
    pub diagonals_m: Vec<f64>,
    /// The brightest emissive factor of any material, and at least one. Emissive maps are divided by it.
    pub emissive_strength: f32,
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
    let mut entries = Vec::new();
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

    let diagonals_m = originals.iter().map(|&original| fingerprints[original].diagonal_m()).collect();
    let emissive_strength = fingerprints.iter().map(|fingerprint| fingerprint.max_emission).fold(1.0, f32::max);
    Ok(BuildingTable { entries, originals, diagonals_m, emissive_strength })
}
