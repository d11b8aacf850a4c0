//! The commands that look into a tome: `query`, `verify` and `export`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use bakehouse_command::{Failed, Stages};
use bakehouse_files::{Inputs, Outputs, text, writing};
use bakehouse_tome::{Miss, Reference, VOXELS_A_HOLE, Verdict};
use bakehouse_tome_query::{Method, Scratch, Tome, Visible};
use clap::{Args, Parser, value_parser};
use serde_json::json;

use super::cameras;
use super::level::LevelOptions;

pub const NAMES: [&str; 3] = ["query", "verify", "export"];
const VERIFIED_PIXELS: usize = 320 * 180;
const MOST_PRINTED: usize = 10;

#[derive(Parser)]
#[command(name = "bake-tome")]
enum Tool {
    /// Prints a line of JSON for each camera, with the ids of what it may see
    Query {
        /// A baked tome
        tome: PathBuf,
        /// A JSON list of {"eye", "forward", "up", "fov_y", "aspect", "near"}, with the angle in degrees
        #[arg(long, value_name = "FILE")]
        cameras: PathBuf,
    },
    /// Casts rays at the level from many cameras, and fails if the tome hides what they see
    Verify(Box<Verify>),
    /// Writes the cells and portals as a GLB
    Export {
        /// A baked tome
        tome: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

#[derive(Args)]
struct Verify {
    #[command(flatten)]
    level: LevelOptions,
    /// The tome that was baked from it, with the same Level options
    #[arg(help_heading = "Views")]
    tome: PathBuf,
    /// Random cameras to try
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..=1_000_000), help_heading = "Views")]
    views: u32,
    /// Gives other random cameras
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Views")]
    seed: u64,
    /// Try these cameras instead, listed as for query
    #[arg(long, value_name = "FILE", conflicts_with_all = ["views", "seed"], help_heading = "Views")]
    cameras: Option<PathBuf>,
    /// Write every figure, miss and closed gap as JSON; - is standard output
    #[arg(long, value_name = "FILE", help_heading = "Every command")]
    report: Option<PathBuf>,
    /// Threads, 1 to 1024 [default: one a core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), help_heading = "Every command")]
    jobs: Option<u16>,
    /// Print errors only
    #[arg(short, long, help_heading = "Every command")]
    quiet: bool,
}

pub fn run() -> Result<()> {
    let inputs = Inputs::default();
    match Tool::parse() {
        Tool::Query { tome, cameras } => query(&open(&tome, &inputs)?, &cameras, &inputs),
        Tool::Verify(options) => verify(&options, &inputs),
        Tool::Export { tome, output } => {
            write(&output, &bakehouse_tome::cells_and_portals(&open(&tome, &inputs)?)?, &inputs)
        }
    }
}

fn open(path: &Path, inputs: &Inputs) -> Result<Tome> {
    Tome::open(&inputs.read(path)?).with_context(|| path.display().to_string())
}

fn write(path: &Path, bytes: &[u8], inputs: &Inputs) -> Result<()> {
    let mut outputs = Outputs::default();
    outputs.stage(path, bytes)?;
    outputs.commit(&inputs.paths())
}

fn query(tome: &Tome, list: &Path, inputs: &Inputs) -> Result<()> {
    let gates: Vec<u64> = (0..).map_while(|index| tome.gate(index)).map(|gate| gate.id).collect();
    let mut scratch = Scratch::new(tome, Scratch::DEFAULT_CELLS);
    for (index, (camera, closed_ids)) in cameras::read(list, inputs)?.into_iter().enumerate() {
        let place = || format!("{}: camera {index}", list.display());
        if let Some(id) = closed_ids.iter().find(|id| !gates.contains(id)) {
            bail!("{}: no gate has the id {id}; the tome's are {gates:?}", place());
        }
        let closed: Vec<bool> = gates.iter().map(|id| closed_ids.contains(id)).collect();
        let started = Instant::now();
        let seen = tome.query(&camera, &closed, &mut scratch);
        let microseconds = started.elapsed().as_nanos() as f64 / 1e3;

        let (seen, mut distances) = (seen.with_context(place)?, BTreeMap::new());
        for object in seen.objects() {
            let distance = (f64::from(object.distance) * 1e3).floor() / 1e3;
            distances.entry(object.id).and_modify(|known: &mut f64| *known = known.min(distance)).or_insert(distance);
        }
        let mut parts: Vec<_> =
            seen.objects().iter().filter(|it| it.part != Visible::WHOLE).map(|it| (it.id, it.part)).collect();
        parts.sort_unstable();
        let line = json!({
            "visible": distances.keys().collect::<Vec<_>>(),
            "microseconds": microseconds,
            "distances_m": distances.values().collect::<Vec<_>>(),
            "parts": parts,
            "cells": seen.cell_count(),
            "method": match seen.method() {
                Method::Portals => "portals",
                Method::ScratchFull => "scratch-full",
                _ => "frustum",
            },
        });
        writing::print(format!("{line}\n"))?;
    }
    Ok(())
}

fn verify(options: &Verify, inputs: &Inputs) -> Result<()> {
    let tome = open(&options.tome, inputs);
    if tome.is_err() && open(&options.level.model, inputs).is_ok() {
        bail!("{} is the tome; give the level first, and its tome second", options.level.model.display());
    }
    let (tome, stages) = (tome?, Stages::start(options.jobs, options.quiet)?);
    let level = options.level.read(tome.space().voxel * VOXELS_A_HOLE, inputs, &stages)?;
    let reference = Reference::new(&level);
    let cameras = match &options.cameras {
        Some(list) => cameras::read(list, inputs)?.into_iter().map(|(camera, _)| camera).collect(),
        None => reference.random_cameras(options.views as usize, options.seed),
    };
    let name = options.tome.display();
    let against = options.cameras.as_ref().map(|list| format!(" with {}", list.display())).unwrap_or_default();
    let verdict = bakehouse_tome::verify(&reference, &tome, &cameras, VERIFIED_PIXELS, &stages)
        .with_context(|| format!("{name}{against}"))?;

    let (report, to_stdout) =
        (serde_json::to_string_pretty(&verdict)? + "\n", options.report.as_deref() == Some(Path::new("-")));
    match &options.report {
        Some(_) if to_stdout => writing::print(report)?,
        Some(path) => write(path, report.as_bytes(), inputs)?,
        None => {}
    }
    if !options.quiet && !to_stdout {
        writing::print(text::printable(&format!("{name}: {}\n", summary(&verdict))))?;
    }
    match &verdict.misses[..] {
        [] => Ok(()),
        misses => Err(Failed(format!(
            "{name} hides what is visible; bake it again if the level has changed{}",
            listed(misses)
        ))
        .into()),
    }
}

fn summary(verdict: &Verdict) -> String {
    let Verdict { views, frustum_views, overdraw, misses, closed_gaps, .. } = verdict;
    let (missed, gaps) = (misses.len(), closed_gaps.len());
    format!(
        "{views} views ({frustum_views} by frustum only), over-draw {overdraw:.2}, {missed} missed, {gaps} hidden by a closed gap{}",
        listed(closed_gaps)
    )
}

/// The largest first.
fn listed(misses: &[Miss]) -> String {
    let mut sorted: Vec<&Miss> = misses.iter().collect();
    sorted.sort_by_key(|miss| std::cmp::Reverse(miss.pixels));
    let line = |Miss { eye, id, name, pixels, gap, .. }: &Miss| {
        let through = gap.map(|gap| format!(", through a gap at {gap:.2?}")).unwrap_or_default();
        format!(
            "\n  {id} `{}`: {} from {eye:.2?}{through}",
            text::printable(name),
            text::counted(*pixels, "pixel", "pixels")
        )
    };
    sorted.into_iter().take(MOST_PRINTED).map(line).collect()
}
