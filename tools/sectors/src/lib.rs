//! Cuts a level into square sectors, so that each is baked as a job of its own and an edit rebakes only those near it.
//!
//! A sector's files hold nothing that depends on the rest of the level: no number of a node, mesh or image in the source.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod export;
mod ids;
mod materials;
mod preview;
mod settings;
mod sorting;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::{Inputs, text};
pub use bakehouse_model::Pose;
use bakehouse_model::{Decay, Light, LightKind};
use bakehouse_world::World;
use serde::Serialize;
use serde_json::json;

use crate::export::Exporter;
use crate::ids::Ids;
use crate::materials::{IMAGE_FOLDER, Materials};
pub use crate::settings::Settings;
use crate::sorting::{Contents, Sorting};

/// Rises whenever the same level would give other files.
pub const OUTPUT_VERSION: u32 = 1;
/// Of the index.
const FORMAT_VERSION: u32 = 1;
/// Beside a folder for each model.
const LEVEL_FOLDER: &str = "with-margin";

/// A level that is sorted into its sectors.
pub struct BakedSectors<'a> {
    world: &'a World,
    settings: &'a Settings,
    /// For each model, the name of the folder that its sectors go to.
    folders: Vec<String>,
    ids: Ids,
    materials: Materials,
    sorting: Sorting,
}

/// Sorts the level. [`BakedSectors::write`] then makes the files.
pub fn bake<'a>(
    world: &'a World,
    settings: &'a Settings,
    inputs: &Inputs,
    stages: &Stages,
) -> Result<BakedSectors<'a>> {
    ensure!(world.sector.is_none(), "{}: this is a sector already; give the whole level", world.name());
    refuse_what_would_be_lost(world)?;
    let folders = folder_names(world)?;
    let (ids, sorting) = stages.join("sort", || Ids::new(world, &folders), || Sorting::new(world, settings));
    let sorting = sorting?;
    let materials = stages.run("materials", || Materials::new(world, inputs))?;
    Ok(BakedSectors { world, settings, folders, ids, materials, sorting })
}

/// Sectors are glTF without animations.
fn refuse_what_would_be_lost(world: &World) -> Result<()> {
    if let Some(object) = world.objects().find(|object| world.node(object.key).reach.is_some()) {
        let name = &world.node(object.key).name;
        let file = object.model.path.display();
        bail!("{file}: node `{name}` is animated, and a sector holds only what stands still; --ignore it");
    }
    world.lights()?;
    for model in &world.models {
        let is_lost = |light: &&Light| {
            light.kind == LightKind::Area
                || (light.kind != LightKind::Directional && light.decay != Decay::INVERSE_SQUARE)
        };
        if let Some(light) = model.lights.iter().find(is_lost) {
            let name = &model.nodes[light.node].name;
            bail!("{}: glTF cannot hold the light `{name}`; export it as glTF, or --ignore it", model.path.display());
        }
    }
    Ok(())
}

fn folder_names(world: &World) -> Result<Vec<String>> {
    let mut owners = BTreeMap::new();
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    for path in world.models.iter().map(|model| &model.path) {
        ensure!(
            !name(path).eq_ignore_ascii_case(LEVEL_FOLDER),
            "{}: that name is taken by a folder; rename it",
            path.display()
        );
        if let Some(other) = owners.insert(name(path).to_lowercase(), path) {
            bail!("{} and {} would share a folder of sectors; rename one", other.display(), path.display());
        }
    }
    Ok(world.models.iter().map(|model| name(&model.path)).collect())
}

impl BakedSectors<'_> {
    /// Gives `write` each file: the index, and the rest in the folder that has the index's stem for its name.
    pub fn write(
        &self,
        index: &Path,
        stages: &Stages,
        write: impl Fn(&Path, &[u8]) -> Result<()> + Sync,
    ) -> Result<()> {
        let folder = index.with_extension("");
        for image in &self.materials.images {
            write(&folder.join(IMAGE_FOLDER).join(&image.file_name), &image.bytes)?;
        }
        stages.each("write", self.sorting.sectors.len(), |number| {
            let contents = &self.sorting.sectors[number];
            let file_name = PathBuf::from(contents.sector.name()).with_extension("glb");
            write(&folder.join(LEVEL_FOLDER).join(&file_name), &Exporter::level(self, contents)?)?;
            contents.own_models(&self.sorting).try_for_each(|model| {
                write(&folder.join(&self.folders[model]).join(&file_name), &Exporter::own_part(self, contents, model)?)
            })
        })?;
        write(index, self.index(&folder.file_name().unwrap_or_default().to_string_lossy()).as_bytes())
    }

    /// With a line for each sector.
    fn index(&self, folder: &str) -> String {
        let entry = |contents: &Contents| {
            let name = contents.sector.name();
            let models = contents.own_models(&self.sorting).map(|model| &self.folders[model]);
            let models: BTreeMap<_, _> = models.map(|model| (model, format!("{folder}/{model}/{name}.glb"))).collect();
            let level = format!("{folder}/{LEVEL_FOLDER}/{name}.glb");
            json!({"name": name, "place": contents.sector.place, "level": level, "models": models}).to_string()
        };
        let list: String = text::json_lines(self.sorting.sectors.iter().map(entry).collect()).collect();
        let Settings { sector_size, margin, .. } = self.settings;
        format!(
            "{{\"sectors_version\":{FORMAT_VERSION},\"size_m\":{sector_size},\"margin_m\":{margin},\"sectors\":{list}}}\n"
        )
    }

    fn own_triangles(&self, contents: &Contents) -> usize {
        contents.own.iter().map(|&piece| self.sorting.pieces[piece].triangles).sum()
    }
}

impl Baked for BakedSectors<'_> {
    fn report(&self) -> impl Serialize {
        let triangles = || self.sorting.sectors.iter().map(|contents| self.own_triangles(contents));
        json!({
            "sectors": self.sorting.sectors.len(),
            "triangles": triangles().sum::<usize>(),
            "largest_sector_triangles": triangles().max(),
            "images": self.materials.images.len(),
        })
    }

    fn warnings(&self) -> Vec<String> {
        self.world.warnings.clone()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        format!("{} of {} m", text::counted(self.sorting.sectors.len(), "sector", "sectors"), self.settings.sector_size)
    }
}
