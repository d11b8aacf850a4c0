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
mod settings;
mod store;
mod tile;
mod tile_baker;
mod verify;
mod write;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages};
use bakehouse_files::TileCache;
pub use bakehouse_model::Pose;
use bakehouse_tome_query::{Camera, Tome, format};
use serde::Serialize;

pub use crate::cluster_files::{clusters_glb, clusters_glb_warning, clusters_json};
use crate::graph::{coarsen, link, prune};
use crate::grid::Grid;
use crate::ground_truth::GroundTruth;
pub use crate::level::Level;
use crate::report::Report;
pub use crate::settings::{LevelOptions, Settings};
use crate::tile_baker::{TileBaker, Tiles};
use crate::write::TomeWriter;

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
    level.add_view_boxes(&settings.view_box);
    let name = || level.name.clone();

    let angle = settings.grid_angle.unwrap_or_else(|| stages.run("grid", || grid::find_wall_angle(&level)));
    let grid = &stages.run("grid", || Grid::around(&level, angle)).with_context(name)?;
    let listings = &bins::choose_listings(&level, grid);
    let bins = stages.run("sort", || bins::fill_bins(&level, grid, listings)).with_context(name)?;
    let view_volumes = &tile_baker::find_view_volumes(&level, grid);
    let backface_threshold = settings.backface_threshold;
    let baker = TileBaker { level: &level, grid, listings, view_volumes, backface_threshold, store };
    let Tiles { placed: mut tiles, sides, cached_count } = baker.bake_tiles(&bins, stages)?;

    let neighbours = link::find_neighbours(&tiles, &grid.space);
    stages.run("link", || link::link_tiles(&mut tiles, &sides, &neighbours, format::tolerance(level.voxel_m) as f32));
    let cells_left_out =
        stages.run("prune", || prune::prune_cells(&mut tiles, &neighbours, view_volumes, backface_threshold));
    let far_tiles = stages.run("coarsen", || coarsen::coarsen_tiles(&tiles, &grid.space));
    let mut report = Report {
        grid_angle_degrees: angle,
        far_tiles: far_tiles.len(),
        cached_tiles: cached_count,
        cells_left_out,
        ..Report::count(&level, listings, &tiles, backface_threshold)
    };

    tiles.extend(far_tiles);
    let writer = TomeWriter { level: &level, grid, listings, options: &options.to_stored(), backface_threshold };
    let file = stages.run("write", || writer.write(&tiles)).with_context(name)?;
    report.largest_tile_bytes = file.largest_tile_bytes;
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
