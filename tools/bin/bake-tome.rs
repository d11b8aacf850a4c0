//! `bake-tome`: a level as cells and portals, and the commands that look into such a tome.

mod tome {
    pub mod cameras;
    pub mod level;
    pub mod store;
    pub mod tools;
}

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use bakehouse_command::{BakeOptions, Baker, Run, values};
use bakehouse_files::text;
use bakehouse_tome::{Level, Reference, Settings, TileStore};
use bakehouse_tome_query::{Camera, Tome};
use clap::Parser;
use serde_json::json;

use crate::tome::level::LevelOptions;
use crate::tome::store::Folder;
use crate::tome::tools;

const AFTER_HELP: &str = "Other commands, each with its own --help:
  bake-tome query level.tome --cameras cameras.json
  bake-tome verify level.glb level.tome
  bake-tome export level.tome -o cells.glb

Example:
  bake-tome level.glb -o level.tome --smallest-hole 0.5 --gates 'door*' --preview level.png";

/// Builds cells and portals for any level, so that a game can skip what is hidden.
#[derive(Parser)]
#[command(name = "bake-tome", version, after_help = AFTER_HELP)]
struct Options {
    /// Gaps this wide always stay open; narrower ones may be closed. Halving it takes some four times as long
    #[arg(long, value_name = "METRES", default_value_t = 0.5, value_parser = values::between(1e-6, 1e6))]
    smallest_hole: f64,
    /// Cameras in a cell with a larger share of back faces around it get frustum culling only, 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, value_parser = values::between(0.0, 1.0))]
    backface_threshold: f64,
    /// A box that cameras stay in, by two corners; may be repeated [default: everywhere]
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = two_corners, allow_hyphen_values = true)]
    view_box: Vec<[[f64; 3]; 2]>,
    /// The voxel grid's turn about +Y [default: that of the level's walls]
    #[arg(long, value_name = "DEGREES", value_parser = values::between(-360.0, 360.0), allow_hyphen_values = true)]
    grid_angle: Option<f64>,
    /// Keep baked tiles here, so that an edit rebakes only those that it touches
    #[arg(long, value_name = "FOLDER")]
    tile_cache: Option<PathBuf>,
    /// Write the triangles of each cluster as JSON
    #[arg(long, value_name = "FILE", requires = "cluster_size")]
    clusters_output: Option<PathBuf>,
    /// Where the preview's camera stands [default: on some floor]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, requires = "look_at", allow_hyphen_values = true)]
    eye: Option<[f64; 3]>,
    /// The point that it looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, requires = "eye", allow_hyphen_values = true)]
    look_at: Option<[f64; 3]>,
    #[command(flatten)]
    level: LevelOptions,
    #[command(flatten)]
    shared: BakeOptions,
}

impl Baker for Options {
    const OUTPUT_VERSION: u32 = bakehouse_tome::OUTPUT_VERSION;

    fn shared(&self) -> &BakeOptions {
        &self.shared
    }
}

fn main() -> ExitCode {
    match std::env::args_os().nth(1) {
        Some(word) if tools::NAMES.iter().any(|name| word == *name) => bakehouse_command::guard(tools::run),
        _ => bakehouse_command::bake(bake),
    }
}

fn bake(options: &Options, run: &mut Run) -> Result<String> {
    let mut level = options.level.read(options.smallest_hole, &run.inputs, &run.stages)?;
    options.view_box.iter().for_each(|&corners| level.add_view_volume(corners));
    level.warnings.iter().for_each(|warning| run.warn(warning));

    let settings = Settings { backface_threshold: options.backface_threshold as f32, grid_angle: options.grid_angle };
    let cache = options.tile_cache.as_deref().map(Folder::new);
    let baked = bakehouse_tome::bake(&level, settings, cache.as_ref().map(|it| it as &dyn TileStore), &run.stages);
    let (bytes, report) = baked.with_context(|| options.level.model.display().to_string())?;
    cache.and_then(Folder::into_warning).into_iter().for_each(|warning| run.warn(warning));

    if report.objects == 1 {
        let name = options.level.model.display();
        run.warn(format!(
            "{name}: the level is one object, so no part of it can be skipped; cut it with --cluster-size"
        ));
    }
    run.report(&report)?;
    run.write(&options.shared.output, &bytes)?;
    if let Some(path) = &options.clusters_output {
        run.write(path, clusters(&level).as_bytes())?;
    }
    run.preview(|| {
        let reference = Reference::new(&level);
        bakehouse_tome::preview(&reference, &Tome::open(&bytes)?, &preview_camera(options, &reference)?)
    })?;
    let cached =
        if report.cached_tiles > 0 { format!(" ({} from the cache)", report.cached_tiles) } else { String::new() };
    let (objects, tiles) =
        (text::counted(report.objects, "object", "objects"), text::counted(report.tiles, "tile", "tiles"));
    Ok(format!("{objects}, {} cells and {} portals in {tiles}{cached}", report.cells, report.portals))
}

fn clusters(level: &Level) -> String {
    let cut = level.objects.iter().filter(|object| object.cluster.is_some());
    let entries = cut.map(|it| json!({"id": it.id, "name": it.name, "part": it.part, "triangles": it.cluster}));
    entries.collect::<serde_json::Value>().to_string() + "\n"
}

fn preview_camera(options: &Options, reference: &Reference) -> Result<Camera> {
    let Some((eye, target)) = options.eye.zip(options.look_at) else { return Ok(reference.random_cameras(1, 1)[0]) };
    if eye == target {
        bail!("--eye and --look-at are the same point; move one");
    }
    let forward = [0, 1, 2].map(|axis| target[axis] - eye[axis]);
    let up = if forward[0] == 0.0 && forward[2] == 0.0 { [0.0, 0.0, -1.0] } else { [0.0, 1.0, 0.0] };
    Ok(Camera::perspective(eye, forward, up, 60.0, 16.0 / 9.0, 0.05))
}

fn two_corners(text: &str) -> Result<[[f64; 3]; 2], String> {
    match text.split(',').map(values::number).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[a, b, c, d, e, f]) => Ok([[a, b, c], [d, e, f]]),
        _ => Err("expected six numbers: X,Y,Z,X,Y,Z".to_owned()),
    }
}
