//! Builds a city's houses from an artist's kit.
//!
//! Blocks are cut into [`lots`], each gets its [`massing`], its walls are divided into bays as a [`facade`], and the
//! [`assembly`] places the modules and closes the building under its [`roof`].
//!
//! Internal to Bakehouse: this interface may change in any release.

mod assembly;
mod choices;
mod draft;
mod export;
mod facade;
mod kit;
mod lots;
mod massing;
mod preview;
mod report;
mod roof;
mod settings;
mod shell;
mod site;

use anyhow::{Result, ensure};
use bakehouse_city::plane::{self, ShapeIndex};
use bakehouse_city::{Layout, Problem};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::text;
use bakehouse_model::writer::GlbFile;
use serde::Serialize;

use crate::assembly::{Assembly, Neighbours};
pub use crate::draft::Draft;
use crate::export::Writer;
pub use crate::kit::Catalogue;
pub use crate::lots::Edits;
use crate::lots::Lots;
use crate::massing::Building;
use crate::report::Report;
pub use crate::settings::Settings;
use crate::site::Site;

/// Rises whenever the same layout and kits would give other buildings.
pub const OUTPUT_VERSION: u32 = 1;
/// Of walls that are not party walls. It is some ten million modules, and several gigabytes.
const MAX_WALL_AREA_M2: f64 = 8e7;

/// A finished bake.
pub struct BakedBuildings<'a> {
    /// A node for each building and each alley.
    pub glb: GlbFile,
    site: Site<'a>,
    lots: Lots,
    buildings: Vec<Building<'a>>,
    /// One for each building, without its generated mesh.
    assemblies: Vec<Assembly<'a>>,
    generated_triangles: usize,
    problems: Vec<Problem>,
}

/// Builds on every block, and on the plan's footprints.
pub fn bake<'a>(
    layout: &'a Layout,
    catalogue: &'a Catalogue,
    edits: &'a Edits,
    settings: &'a Settings,
    stages: &Stages,
) -> Result<BakedBuildings<'a>> {
    if !edits.is_empty() {
        layout.expect_fixed_origin()?;
    }
    let site = stages.run("prepare", || Site::new(layout, catalogue, settings));
    let mut lots = lots::lay_out(&site, edits, stages)?;
    let (mut buildings, unspanned) = massing::all(&site, &lots, edits, stages)?;
    let walls_m2 = |building: &Building| {
        building
            .sides
            .iter()
            .filter(|side| side.exposure.is_some())
            .map(|side| side.length_m() * building.height_m())
            .sum::<f64>()
    };
    let area_m2: f64 = buildings.iter().map(walls_m2).sum();
    ensure!(
        area_m2 <= MAX_WALL_AREA_M2,
        "the buildings would have {:.0} km² of wall, and the limit is {:.0}; lower `floors`, or bake the city in parts",
        area_m2 / 1e6,
        MAX_WALL_AREA_M2 / 1e6
    );

    let neighbours =
        Neighbours { buildings: &buildings, footprints: ShapeIndex::new(buildings.iter().map(|it| it.lot.shapes())) };
    let mut writer = Writer::new(&site);
    let mut assemblies = Vec::new();
    let mut generated_triangles = 0;
    let assemble = |number| assembly::assemble(&site, &buildings[number], &neighbours);
    stages.pipelined("assemble", buildings.len(), assemble, |mut assembly| {
        generated_triangles += assembly.shell.primitives.iter().map(|it| it.mesh.triangles.len()).sum::<usize>();
        writer.add(&site, &buildings[assemblies.len()], &mut assembly)?;
        assemblies.push(assembly);
        Ok(())
    })?;
    let glb = writer.finish(&site, &lots)?;
    let mut problems = [std::mem::take(&mut lots.problems), unspanned].concat();
    for (building, assembly) in buildings.iter_mut().zip(&mut assemblies) {
        problems.extend(building.problems.drain(..).chain(assembly.problems.drain(..)));
    }
    lots.flag_edits(&problems);
    Ok(BakedBuildings { glb, site, lots, buildings, assemblies, generated_triangles, problems })
}

impl Baked for BakedBuildings<'_> {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        let Site { catalogue, districts, .. } = &self.site;
        let mut warnings = [catalogue.library.warnings(), &catalogue.warnings].concat();
        for (name, place, _) in catalogue.districts.iter().filter(|(name, ..)| !districts.has(name)) {
            warnings.extend(place.iter().map(|place| format!("{place}: {}", districts.unknown(name))));
        }
        if self.buildings.is_empty() {
            let has_land = plane::area(&self.lots.land) > 0.0;
            warnings.push(format!(
                "nothing was built, since no block has {}",
                if has_land { "a frontage" } else { "free land or a footprint" }
            ));
        }
        warnings.extend(Problem::warnings(&self.problems));
        warnings
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        let modules = self.assemblies.iter().map(|assembly| assembly.modules.len()).sum();
        format!(
            "{} of {}{}",
            text::counted(self.buildings.len(), "building", "buildings"),
            text::counted(modules, "module", "modules"),
            bakehouse_city::edits::summary(&self.lots.edits)
        )
    }
}
