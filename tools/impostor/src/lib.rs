//! Turns buildings into impostors: a few hundred triangles each, with their look projected onto shared atlas pages.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! No stage holds more than the buildings that its threads are working on, so each is loaded several times.

mod atlas;
mod budget;
mod buildings;
mod charted_mesh;
mod charts;
mod copies;
mod district;
mod export;
mod lod;
mod maps;
mod measure;
mod octahedral;
mod oriented_box;
mod outline;
mod page;
mod planar;
mod preview;
mod probe;
mod project;
mod prototype;
mod proxy;
mod render;
mod report;
mod screen;
mod settings;
mod source;
mod texels;
mod textured_mesh;
mod topology;
mod views;

use anyhow::Result;
use bakehouse_command::{Baked, Stages, Wanted};
use serde::Serialize;

use crate::atlas::{AtlasLayout, AtlasPacker};
pub use crate::buildings::{Building, BuildingFiles, BuildingOptions, Buildings, ModelSubset};
use crate::district::District;
pub use crate::export::OutputFiles;
pub use crate::octahedral::Dome;
use crate::page::Page;
use crate::report::Report;
pub use crate::settings::{PageFormat, Settings};

/// Rises whenever the same buildings would give other bytes.
pub const OUTPUT_VERSION: u32 = 4;

/// A finished bake.
pub struct Impostors<'a> {
    /// The GLB, and the pages that go beside it.
    pub files: OutputFiles,
    district: District<'a>,
    pages: Vec<Page>,
    report: Report,
}

/// Bakes a district. `stem` starts the names of the pages that go beside the GLB.
pub fn bake<'a>(
    buildings: &'a dyn Buildings,
    settings: &'a Settings,
    stem: &str,
    wanted: Wanted,
    stages: &Stages,
) -> Result<Impostors<'a>> {
    settings.check()?;
    let table = copies::find_copies(buildings, stages)?;
    settings.check_texel_count(&table.diagonals_m)?;
    let district = district::build_prototypes(buildings, table, settings, wanted, stages)?;
    let packer = stages.run("share", || AtlasPacker::new(&district.prototypes, settings));

    let bake_layout = |layout: AtlasLayout| {
        let pages = page::bake_pages(layout, &district, stages)?;
        let files = stages.run("export", || export::export_files(&district, &pages, stem))?;
        Ok((files, pages))
    };
    let (files, pages) = match settings.max_bytes {
        Some(max_bytes) => budget::bake_within_budget(&packer, settings, max_bytes, stages, bake_layout)?,
        None => bake_layout(stages.run("pack", || packer.pack_fewest_pages())?)?,
    };

    let report = Report::new(&district, &pages);
    Ok(Impostors { files, district, pages, report })
}

impl Baked for Impostors<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        self.report.warnings(&self.district)
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw_preview(&self.pages)
    }

    fn summary(&self) -> String {
        self.report.summary()
    }
}
