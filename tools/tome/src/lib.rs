//! Builds a visibility tome: voxelises a level, groups its empty voxels into cells, and joins those by portals.
//!
//! Internal to Bakehouse: this interface may change in any release. Games use `bakehouse-tome-query`.

pub mod commands;
mod export;
mod grid;
mod ground_truth;
mod level;
mod link;
mod preview;
mod report;
mod settings;
mod store;
mod tile;
mod tile_baker;
mod verify;
mod write;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_tome_query::{Camera, Tome};
use serde::Serialize;

use crate::grid::Grid;
pub use crate::level::Level;
use crate::report::Report;
pub use crate::settings::{LevelOptions, Settings};
pub use crate::store::{FolderStore, TileStore};
use crate::tile_baker::TileBaker;

/// Rises whenever the same level would give another tome. Cached tiles are keyed by it.
pub const OUTPUT_VERSION: u32 = 2;

/// A finished bake.
pub struct BakedTome {
    /// The file.
    pub bytes: Vec<u8>,
    /// The level that it was built from.
    pub level: Level,
    /// The preview's camera, if the user chose one.
    preview_camera: Option<Camera>,
    report: Report,
}

/// Builds a level's tome. Tiles that `store` has from an earlier bake are not built again.
pub fn bake(
    mut level: Level,
    settings: &Settings,
    store: Option<&dyn TileStore>,
    stages: &Stages,
) -> Result<BakedTome> {
    let preview_camera = preview::choose_camera(settings)?;
    level.add_view_boxes(&settings.view_box);
    let name = || level.name.clone();

    let angle = settings.grid_angle.unwrap_or_else(|| stages.run("grid", || grid::find_wall_angle(&level)));
    let grid = stages.run("grid", || Grid::around(&level, angle)).with_context(name)?;
    let bins = stages.run("sort", || grid.bin_occluders_and_targets(&level)).with_context(name)?;
    let tiles = TileBaker::new(&level, &grid, settings, store).bake_tiles(&bins, stages)?;
    let portals = stages.run("link", || link::link_tiles(&tiles, &grid));
    let file = stages.run("link", || write::write_tome(&level, &grid, &tiles, &portals)).with_context(name)?;

    let report = Report::new(&level, angle, &tiles, &portals, &file);
    Ok(BakedTome { bytes: file.bytes, level, preview_camera, report })
}

impl Baked for BakedTome {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        if self.report.objects != 1 {
            return Vec::new();
        }
        let name = &self.level.name;
        vec![format!("{name}: the level is one object, so no part of it can be skipped; cut it with --cluster-size")]
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw_preview(&self.level, &Tome::open(&self.bytes)?, self.preview_camera)
    }

    fn summary(&self) -> String {
        self.report.summary()
    }
}
