//! The buildings of a bake, with all that is known of them before the atlas is packed.

use anyhow::{Context, Result};
use bakehouse_command::{Stages, Wanted};

use crate::buildings::Buildings;
use crate::copies::BuildingTable;
use crate::prototype::Prototype;
use crate::settings::Settings;
use crate::source::{Source, SourceLoader};

/// The preview shows this many prototypes. Renders are kept only for those, which bounds their memory.
pub const MAX_PREVIEWED_PROTOTYPES: usize = 12;

pub struct District<'a> {
    pub settings: &'a Settings,
    pub has_preview: bool,
    pub table: BuildingTable,
    /// One for each of the table's originals.
    pub prototypes: Vec<Prototype>,
    loader: SourceLoader<'a>,
}

/// Builds a prototype for each building that is not a copy.
pub fn build_prototypes<'a>(
    buildings: &'a dyn Buildings,
    table: BuildingTable,
    settings: &'a Settings,
    wanted: Wanted,
    stages: &Stages,
) -> Result<District<'a>> {
    let aligns_walls = settings.octahedral_grid().is_none();
    let loader = SourceLoader::new(buildings, table.emissive_strength, aligns_walls);
    let prototypes = stages.each("proxies", table.originals.len(), |prototype| {
        let building = table.originals[prototype];
        let source = loader.load(building)?;
        let is_previewed = wanted.preview && prototype < MAX_PREVIEWED_PROTOTYPES;
        Prototype::build(&source, settings, is_previewed).with_context(|| format!("`{}`", buildings.names()[building]))
    })?;
    Ok(District { settings, has_preview: wanted.preview, table, prototypes, loader })
}

impl District<'_> {
    /// Loads the building that a prototype was built from.
    pub fn load_source(&self, prototype: usize) -> Result<Source> {
        self.loader.load(self.table.originals[prototype])
    }
}
