//! Turns buildings into impostors: a few hundred triangles each, with their look projected onto shared atlas pages.
//!
//! Internal to Bakehouse: this interface may change in any release.
//!
//! No stage holds more than the buildings that its threads are working on, so each is loaded several times.

mod atlas;
mod budget;
mod buildings;
mod charts;
mod copies;
mod draft;
mod export;
mod maps;
mod octahedral;
mod page;
mod patch;
mod picture;
mod preview;
mod project;
mod proxy;
mod report;
mod settings;
mod source;

use anyhow::{Context, Result};
use bakehouse_command::{Stages, Wanted};

use crate::atlas::{Atlas, Layout};
pub use crate::buildings::{Building, BuildingOptions, Buildings, Models};
use crate::copies::Census;
use crate::draft::Draft;
pub use crate::export::Files;
use crate::page::Page;
use crate::report::Report;
pub use crate::settings::{Dome, Octahedral, Settings, TextureKind};
use crate::source::Loader;

/// Rises whenever the same buildings would give other bytes.
pub const OUTPUT_VERSION: u32 = 2;

/// A finished bake.
pub struct Impostors<'a> {
    /// The GLB, and the pages that go beside it.
    pub files: Files,
    district: District<'a>,
    pages: Vec<Page>,
    report: Report,
}

/// All that is known of the buildings before their texels have a place.
struct District<'a> {
    settings: &'a Settings,
    /// Whether pictures are kept for a preview.
    has_preview: bool,
    loader: Loader<'a>,
    census: Census,
    /// One for each of the census's originals.
    drafts: Vec<Draft>,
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
    let census = Census::take(buildings, stages)?;
    settings.check_texels(&census.diagonals_m)?;
    let loader = Loader::new(buildings, census.brightest_emission, settings.octahedral().is_none());
    let drafts = stages.each("proxies", census.originals.len(), |draft| {
        let building = census.originals[draft];
        let has_portraits = wanted.preview && draft < preview::MOST_BUILDINGS;
        Draft::new(&loader.load(building)?, settings, has_portraits)
            .with_context(|| format!("`{}`", buildings.names()[building]))
    })?;
    let district = District { settings, has_preview: wanted.preview, loader, census, drafts };
    let atlas = stages.run("share", || Atlas::new(&district.drafts, settings));

    let paint = |layout: Layout| {
        let pages = layout.pages.into_iter().map(|plan| Page::paint(plan, &district, stages));
        let pages = pages.collect::<Result<Vec<Page>>>()?;
        Ok((stages.run("export", || export::files(&district, &pages, stem))?, pages))
    };
    let (files, pages) = match settings.max_bytes {
        Some(limit) => budget::fit(&atlas, limit, stages, paint)?,
        None => paint(stages.run("pack", || atlas.at_least(1.0, settings.atlas))?)?,
    };

    let report = Report::new(&district, &pages);
    Ok(Impostors { files, district, pages, report })
}
