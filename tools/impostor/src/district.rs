//! The buildings of a bake, with all that is known of them before the atlas is packed.

use anyhow::{Context, Result};
use bakehouse_command::{Stages, Wanted};

use crate::buildings::Buildings;
use crate::copies::BuildingTable;
use crate::prototype::Prototype;
use crate::settings::Settings;
use crate::source::{Source, SourceLoader};

/// The preview has this many rows, one for each level of detail of the first prototypes.
const MAX_PREVIEW_ROWS: usize = 12;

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
        let max_scale = table.entries[table.largest_copies[prototype]].from_original.scale;
        Prototype::build(&source, max_scale, settings).with_context(|| format!("`{}`", buildings.names()[building]))
    })?;
    Ok(District { settings, has_preview: wanted.preview, table, prototypes, loader })
}

impl District<'_> {
    /// The name of a prototype's building, if it is in the preview.
    pub fn previewed_name(&self, prototype: usize) -> Option<&str> {
        let is_previewed = self.has_preview && prototype * self.prototypes[prototype].lods.len() < MAX_PREVIEW_ROWS;
        is_previewed.then(|| self.table.entries[self.table.originals[prototype]].name.as_str())
    }

    /// Loads the building that a prototype was built from.
    pub fn load_source(&self, prototype: usize) -> Result<Source> {
        self.loader.load(self.table.originals[prototype])
    }
}
