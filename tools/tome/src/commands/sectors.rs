//! `bake-tome sector` and `bake-tome join`: a large level's tome, as a job for each sector and one that links them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bakehouse_command::{Baked, Run, expect_extension};
use bakehouse_files::TileCache;
use bakehouse_tome_query::Tome;
use clap::Parser;
use serde::Serialize;

use crate::report::Report;
use crate::unlinked::Unlinked;
use crate::{BakedTome, Level, LevelOptions, Pose, Settings, preview, sectors};

/// Bakes the tiles of one sector from bake-sectors, for `bake-tome join`.
#[derive(Parser)]
#[command(name = "bake-tome sector", version)]
#[command(mut_arg("grid_angle", |angle| angle.help("The voxel grid's turn about +Y [default: 0]")))]
#[command(mut_arg("cluster_size", |size| size.hide(true)))]
pub struct SectorOptions {
    #[command(flatten)]
    settings: Settings,
    /// Keep baked tiles here, so that an edit rebakes only those that it touches
    #[arg(long, value_name = "FOLDER")]
    tile_cache: Option<PathBuf>,
    #[command(flatten)]
    level: LevelOptions,
}

/// Links the sectors of a level into one tome.
#[derive(Parser)]
#[command(name = "bake-tome join", version)]
pub struct JoinOptions {
    /// What `bake-tome sector` wrote, for every sector
    #[arg(value_name = "SECTOR", required = true)]
    sectors: Vec<PathBuf>,
}

struct Joined {
    bytes: Vec<u8>,
    report: Report,
}

/// The report and the preview are those of a tome of this sector alone.
pub fn bake_sector(options: &SectorOptions, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["sector"])?;
    ensure!(
        options.level.cluster_size.is_none(),
        "sectors would number their clusters differently; remove --cluster-size"
    );
    let preview_camera = preview::given_camera(&options.settings)?;
    let world = options.level.read_world(Pose::Rest, &run.inputs, &run.stages)?;
    let sector = world.expect_sector()?;
    let mut level =
        run.stages.run("occluders", || Level::new(&world, &options.level, options.settings.smallest_hole))?;
    level.sector = Some(sector);
    run.warn(&level.warnings);

    let store = options.tile_cache.as_deref().map(TileCache::new);
    let unlinked = Unlinked::bake(&mut level, &options.level, &options.settings, store.as_ref(), &run.stages)?;
    run.warn(store.and_then(TileCache::into_warning).as_slice());
    run.write(&run.output(), &sectors::encode(sector, &level, &unlinked))?;
    let (bytes, report) = unlinked.link(&level, &run.stages)?;
    run.publish(&BakedTome { bytes, level, preview_camera, report })
}

pub fn join(options: &JoinOptions, run: &mut Run) -> Result<()> {
    let files = sectors::FORMAT.read_all(&options.sectors, &run.inputs, &run.stages)?;
    let (level, unlinked) = sectors::join(files, &run.stages)?;
    let (bytes, report) = unlinked.link(&level, &run.stages)?;
    let joined = Joined { bytes, report: Report { triangles: None, occluder_triangles: None, ..report } };
    run.publish(&joined)?;
    run.write(&run.output(), &joined.bytes)
}

impl Baked for Joined {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw_cells(&Tome::open(&self.bytes)?)
    }

    fn summary(&self) -> String {
        self.report.summary()
    }
}
