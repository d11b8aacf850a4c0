//! Cuts a level's air into rooms, alleys, streets, courtyards and open space, and finds the reverb of each by rays.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod acoustics;
mod air;
mod ambient;
mod decay;
mod document;
mod file;
mod i3dl2;
mod mix;
mod openings;
mod preview;
mod report;
pub mod sample;
mod settings;
mod shapes;
mod zones;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::text;
use serde::Serialize;

pub use crate::acoustics::Acoustics;
use crate::air::{Air, Grid};
use crate::file::{Document, Kind};
use crate::report::Report;
pub use crate::settings::Settings;
use crate::shapes::Fitter;
use crate::zones::{Neighbours, Partition};

/// Rises whenever the same level would give other bytes.
pub const OUTPUT_VERSION: u32 = 1;

/// A finished bake.
pub struct BakedReverb<'a> {
    /// The file.
    pub bytes: Vec<u8>,
    acoustics: &'a Acoustics,
    document: Document,
    misplaced_share: f64,
}

/// Finds the zones, their decays and openings, and the places for ambient sounds.
pub fn bake<'a>(acoustics: &'a Acoustics, settings: &Settings, stages: &Stages) -> Result<BakedReverb<'a>> {
    let name = || acoustics.level.world.name();
    let air = Air::new(acoustics, Grid { cell_m: settings.cell_size }, stages).with_context(name)?;
    let neighbours = stages.run("zones", || Neighbours::new(&air));
    let partition = stages.run("zones", || Partition::new(&air, &neighbours, &acoustics.level));
    let fitter = Fitter { air: &air, neighbours: &neighbours, partition: &partition };
    let mut document = document::build(acoustics, &fitter, settings, stages).with_context(name)?;
    document.ambient = stages.run("ambient", || ambient::place_ambient(acoustics, &document, settings.ambient_spacing));

    let misplaced_share =
        stages.run("measure", || report::measure_misplaced(&document, &air, &partition, &acoustics.level));
    Ok(BakedReverb { bytes: serde_json::to_vec(&document)?, acoustics, document, misplaced_share })
}

impl Baked for BakedReverb<'_> {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(&self.acoustics.level, &self.document)
    }

    fn summary(&self) -> String {
        let Document { zones, openings, .. } = &self.document;
        let rooms = zones.iter().filter(|zone| zone.kind == Kind::Room).count();
        format!(
            "{}, {} and {}",
            text::counted(rooms, "room", "rooms"),
            text::counted(zones.len() - rooms, "zone outdoors", "zones outdoors"),
            text::counted(openings.len(), "opening", "openings")
        )
    }
}
