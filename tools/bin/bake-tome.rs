//! `bake-tome`: a level as cells and portals, and the commands that read such a tome.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bakehouse_command::Run;
use bakehouse_files::TileCache;
use bakehouse_tome::{Level, LevelOptions, Pose, Settings, commands};
use clap::Parser;

const AFTER_HELP: &str = "Other commands, each with its own --help:
  bake-tome query level.tome --cameras cameras.json
  bake-tome verify level.glb level.tome
  bake-tome export level.tome -o cells.glb
  bake-tome sector sectors/with-margin/x0_z0.glb -o x0_z0.sector
  bake-tome join *.sector -o city.tome

Examples:
  bake-tome level.glb -o level.tome --smallest-hole 0.5 --gates 'door*' --preview level.png
  bake-tome streets.glb houses.fbx -o town.tome";

/// Builds cells and portals for any level, so that a game can skip what is hidden.
#[derive(Parser)]
#[command(name = "bake-tome", version, after_help = AFTER_HELP)]
struct Options {
    #[command(flatten)]
    settings: Settings,
    /// Keep baked tiles here, so that an edit rebakes only those that it touches
    #[arg(long, value_name = "FOLDER")]
    tile_cache: Option<PathBuf>,
    /// Write the level as a GLB of clusters; or, if the name does not end in .glb, their triangles as JSON
    #[arg(long, value_name = "FILE", requires = "cluster_size")]
    clusters_output: Option<PathBuf>,
    #[command(flatten)]
    level: LevelOptions,
}

fn main() -> ExitCode {
    commands::run_requested().unwrap_or_else(|| bakehouse_command::bake(bakehouse_tome::OUTPUT_VERSION, bake))
}

fn bake(options: &Options, run: &mut Run) -> Result<()> {
    let world = options.level.read_world(Pose::Rest, &run.inputs, &run.stages)?;
    let level = run.stages.run("occluders", || Level::new(&world, &options.level, options.settings.smallest_hole))?;
    run.warn(&level.warnings);

    let store = options.tile_cache.as_deref().map(TileCache::new);
    let tome = bakehouse_tome::bake(level, &options.level, &options.settings, store.as_ref(), &run.stages)?;
    run.warn(store.and_then(TileCache::into_warning).as_slice());
    run.publish(&tome)?;

    run.write(&run.output(), &tome.bytes)?;
    if let Some(path) = &options.clusters_output {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb")) {
            run.warn(bakehouse_tome::clusters_glb_warning(&tome.level).as_slice());
            run.write(path, &bakehouse_tome::clusters_glb(&tome.level, &world, &run.inputs)?)?;
        } else {
            run.write(path, bakehouse_tome::clusters_json(&tome.level).as_bytes())?;
        }
    }
    Ok(())
}
