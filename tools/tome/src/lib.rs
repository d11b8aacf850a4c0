//! Builds a visibility tome: voxelises a level, groups its empty voxels into cells, and joins those by portals.
//!
//! Internal to Bakehouse: this interface may change in any release. Games use `bakehouse-tome-query`.

mod cache;
mod chain;
pub mod commands;
mod export;
mod grid;
mod level;
mod link;
mod preview;
mod reference;
mod report;
mod settings;
mod store;
mod tile;
mod verify;
mod write;

use std::cell::RefCell;
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use bakehouse_command::Stages;

pub use crate::cache::TileStore;
use crate::grid::Grid;
use crate::level::Blocks;
pub use crate::level::Level;
use crate::report::Report;
pub use crate::settings::{LevelOptions, Settings};
pub use crate::store::FolderStore;

/// Rises whenever the same level would give another tome. Cached tiles are keyed by it.
pub const OUTPUT_VERSION: u32 = 2;

/// A finished bake.
pub struct BakedTome {
    /// The file.
    pub bytes: Vec<u8>,
    /// What it was built from.
    pub level: Level,
    /// Where the preview's camera stands, and what it looks at.
    preview_line: Option<([f64; 3], [f64; 3])>,
    report: Report,
}

/// Builds a level's tome. Tiles that `store` has from an earlier bake are not built again.
pub fn bake(
    mut level: Level,
    settings: &Settings,
    store: Option<&dyn TileStore>,
    stages: &Stages,
) -> Result<BakedTome> {
    let preview_line = settings.eye.zip(settings.look_at);
    if preview_line.is_some_and(|(eye, target)| eye == target) {
        bail!("--eye and --look-at are the same point; move one");
    }
    settings.view_box.iter().for_each(|&corners| level.add_view_volume(corners));
    let (bytes, report) = run_stages(&level, settings, store, stages).with_context(|| level.name.clone())?;
    Ok(BakedTome { bytes, level, preview_line, report })
}

fn run_stages(
    level: &Level,
    settings: &Settings,
    store: Option<&dyn TileStore>,
    stages: &Stages,
) -> Result<(Vec<u8>, Report)> {
    thread_local!(static WORKSPACE: RefCell<tile::Workspace> = RefCell::default());

    let angle = settings.grid_angle.unwrap_or_else(|| stages.run("grid", || grid::wall_angle(level)));
    let grid = stages.run("grid", || Grid::around(level, angle))?;
    let hides = |triangle: usize| level.surfaces[triangle].blocks != Blocks::Never;
    let sorted =
        stages.run("sort", || grid.sort(level, |triangle| hides(triangle) || level.object_of(triangle).is_target))?;

    let sorted: Vec<(u32, Vec<u32>)> = sorted.into_iter().collect();
    let baker = cache::Baker {
        level,
        grid: &grid,
        backface_threshold: settings.backface_threshold,
        store,
        twins: Mutex::default(),
    };
    let tiles = stages.each("tiles", sorted.len(), |index| {
        Ok(WORKSPACE.with_borrow_mut(|workspace| baker.tile(sorted[index].0, &sorted[index].1, workspace)))
    })?;

    let (file, report) = stages.run("link", || write::tome(level, &grid, &tiles))?;
    let (triangles, occluder_triangles) =
        (level.surfaces.len(), (0..level.surfaces.len()).filter(|&at| hides(at)).count());
    Ok((file, Report { triangles, occluder_triangles, voxel_m: level.voxel, grid_angle_degrees: angle, ..report }))
}
