//! `bake-nav`: a level as the ground that agents can walk on, and the commands that find and explain paths on it.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::Run;
use bakehouse_files::TileCache;
use bakehouse_nav::{EngineOutputs, Level, LevelOptions, Settings, commands};
use clap::Parser;

const AFTER_HELP: &str = "Other commands, each with its own --help:
  bake-nav path level.nav --queries queries.json
  bake-nav explain level.glb --from 0,0,0 --to 12,3,5
  bake-nav sector sectors/with-margin/x0_z0.glb -o x0_z0.sector
  bake-nav join *.sector -o city.nav

Examples:
  bake-nav level.glb -o level.nav --preview plan.png
  bake-nav town.glb -o town.nav --agent dog:radius=0.25,height=0.8 --agent person:drop=3,jump=2 --gates 'door*'";

/// Builds a navmesh for any level, for agents of one size or several.
#[derive(Parser)]
#[command(name = "bake-nav", version, after_help = AFTER_HELP)]
struct Options {
    #[command(flatten)]
    outputs: EngineOutputs,
    /// Keep baked tiles here, so that an edit rebakes only those that it touches
    #[arg(long, value_name = "FOLDER")]
    tile_cache: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    level: LevelOptions,
}

fn main() -> ExitCode {
    commands::run_requested().unwrap_or_else(|| bakehouse_command::bake(bakehouse_nav::OUTPUT_VERSION, bake))
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let level = Level::read(&options.level, &run.inputs, &run.stages)?;
    run.warn(&level.warnings);

    let cache = options.tile_cache.as_deref().map(TileCache::new);
    let nav = bakehouse_nav::bake(level, &options.settings, cache.as_ref(), run.wanted(), &run.stages)?;
    run.warn(cache.and_then(TileCache::into_warning).as_slice());
    nav.deliver(&options.outputs, run)
}
