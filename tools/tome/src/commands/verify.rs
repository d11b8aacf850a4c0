//! `bake-tome verify`: holds a tome against rays cast at its level.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bakehouse_command::{Failed, Stages};
use bakehouse_files::{Inputs, text, writing};
use clap::{Args, value_parser};

use super::{cameras, open, write};
use crate::LevelOptions;
use crate::level::VOXELS_A_HOLE;
use crate::reference::Reference;
use crate::verify::{Miss, Verdict, verify};

const VERIFIED_PIXELS: usize = 320 * 180;
const MAX_PRINTED: usize = 10;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    level: LevelOptions,
    /// The tome that was baked from it, with the same Level options
    #[arg(required = true, help_heading = "Views")]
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

pub fn run(options: &Options, inputs: &Inputs) -> Result<()> {
    let tome = open(&options.tome, inputs);
    let first = &options.level.models[0];
    if tome.is_err() && open(first, inputs).is_ok() {
        bail!("{} is the tome; give the level first, and its tome second", first.display());
    }
    let tome = tome?;
    let stages = Stages::start(options.jobs, options.quiet)?;
    let level = options.level.read(tome.space().voxel * VOXELS_A_HOLE, inputs, &stages)?;
    let reference = Reference::new(&level);
    let cameras = match &options.cameras {
        Some(list) => cameras::read(list, inputs)?.into_iter().map(|(camera, _)| camera).collect(),
        None => reference.random_cameras(options.views as usize, options.seed),
    };
    let name = options.tome.display();
    let against = options.cameras.as_ref().map(|list| format!(" with {}", list.display())).unwrap_or_default();
    let verdict =
        verify(&reference, &tome, &cameras, VERIFIED_PIXELS, &stages).with_context(|| format!("{name}{against}"))?;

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
    sorted.into_iter().take(MAX_PRINTED).map(line).collect()
}
