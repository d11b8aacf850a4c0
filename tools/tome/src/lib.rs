//! Builds a visibility tome: cuts the space between a level's surfaces into cells, and joins those by portals.
//!
//! Internal to Bakehouse: this interface may change in any release. Games use `bakehouse-tome-query`.

mod bins;
mod cluster_files;
pub mod commands;
mod export;
mod graph;
mod grid;
mod ground_truth;
mod level;
mod polygon;
mod preview;
mod report;
mod sectors;
mod settings;
mod store;
mod tile;
mod tile_baker;
mod unlinked;
mod verify;
mod write;

use anyhow::Result;
use bakehouse_command::{Baked, Stages};
use bakehouse_files::TileCache;
pub use bakehouse_model::Pose;
use bakehouse_tome_query::{Camera, Tome};
use serde::Serialize;

pub use crate::cluster_files::{clusters_glb, clusters_glb_warning, clusters_json};
use crate::ground_truth::GroundTruth;
pub use crate::level::Level;
use crate::report::Report;
pub use crate::settings::{LevelOptions, Settings};
use crate::unlinked::Unlinked;

/// Rises whenever the same level would give another tome. Cached tiles are keyed by it.
pub const OUTPUT_VERSION: u32 = 5;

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
    options: &LevelOptions,
    settings: &Settings,
    store: Option<&TileCache>,
    stages: &Stages,
) -> Result<BakedTome> {
    let preview_camera = preview::given_camera(settings)?;
    let tiles = Unlinked::bake(&mut level, options, settings, store, stages)?;
    let (bytes, report) = tiles.link(&level, stages)?;
    Ok(BakedTome { bytes, level, preview_camera, report })
}

impl Baked for BakedTome {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        if self.report.objects != 1 || self.level.sector.is_some() {
            return Vec::new();
        }
        let name = &self.level.name;
        vec![format!(
            "{name}: the level is one object, so no part of it can be skipped; cut it with --cluster-size, and draw the GLB of --clusters-output"
        )]
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw_level(&GroundTruth::new(&self.level), &Tome::open(&self.bytes)?, self.preview_camera, Pose::Rest)
    }

    fn summary(&self) -> String {
        self.report.summary()
    }
}
