//! `bake-nav sector` and `bake-nav join`: a large level's navmesh, as a job for each sector and one that joins them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bakehouse_command::{Run, expect_extension};
use bakehouse_model::Pose;
use clap::Parser;

use crate::agent_mesh::Baker;
use crate::{BakedNav, EngineOutputs, Level, LevelOptions, Settings, sectors};

/// Bakes the ground and links of one sector from bake-sectors, for `bake-nav join`.
#[derive(Parser)]
#[command(name = "bake-nav sector", version)]
pub struct SectorOptions {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    level: LevelOptions,
}

/// Joins the sectors of a level into one navmesh.
#[derive(Parser)]
#[command(name = "bake-nav join", version)]
pub struct JoinOptions {
    /// What `bake-nav sector` wrote, for every sector
    #[arg(value_name = "SECTOR", required = true)]
    sectors: Vec<PathBuf>,
    #[command(flatten)]
    outputs: EngineOutputs,
}

/// The report and the preview are of the sector with its margin.
pub fn bake_sector(options: &SectorOptions, run: &mut Run) -> Result<()> {
    expect_extension(&run.output(), &["sector"])?;
    let world = options.level.world.read_animated(&options.level.models, Pose::Rest, &run.inputs, &run.stages)?;
    let sector = world.expect_sector()?;
    let level = run.stages.run("roles", || Level::new(&world, &options.level))?;
    run.warn(&level.warnings);
    let baker = Baker { level: &level, settings: &options.settings, cache: None, stages: &run.stages };
    let (bytes, meshes) = sectors::bake(sector, baker).with_context(|| level.name.clone())?;
    run.write(&run.output(), &bytes)?;
    run.publish(&BakedNav { bytes, level, meshes, wanted: run.wanted() })
}

pub fn join(options: &JoinOptions, run: &mut Run) -> Result<()> {
    let files = sectors::FORMAT.read_all(&options.sectors, &run.inputs, &run.stages)?;
    let (level, meshes) = sectors::join(&files, &run.stages)?;
    BakedNav::new(level, meshes, run.wanted()).deliver(&options.outputs, run)
}
