//! `bake-tome verify`: compares a tome with rays cast at its level.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bakehouse_command::{Failed, Stages, values};
use bakehouse_files::{Inputs, text, writing};
use bakehouse_tome_query::{Error, Tome};
use clap::{Args, value_parser};

use super::cameras::read_cameras;
use super::{open_tome, write_output};
use crate::ground_truth::GroundTruth;
use crate::level::VOXELS_PER_HOLE;
use crate::settings::LevelOptions;
use crate::verify::{Miss, VerifyReport, verify_tome};

/// The summary lists up to this many misses or closed gaps. The report has them all.
const MAX_PRINTED_MISSES: usize = 10;

#[derive(Args)]
pub struct VerifyOptions {
    #[command(flatten)]
    level: LevelOptions,
    /// The tome that was baked from those models, in that order and with the same Level options
    #[arg(required = true, help_heading = "Views")]
    tome: PathBuf,
    /// Random cameras to try
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..=1_000_000), help_heading = "Views")]
    views: u32,
    /// The seed of the random cameras
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Views")]
    seed: u64,
    /// Try these cameras instead, listed as for query
    #[arg(long, value_name = "FILE", conflicts_with_all = ["views", "seed"], help_heading = "Views")]
    cameras: Option<PathBuf>,
    /// Write every figure, miss and closed gap as JSON; - is standard output
    #[arg(long, value_name = "FILE", help_heading = "Every command")]
    report: Option<PathBuf>,
    /// Threads, 1 to 1024 [default: one a core]
    #[arg(short, long, value_name = "N", value_parser = values::threads(), help_heading = "Every command")]
    jobs: Option<u16>,
    /// Print errors only
    #[arg(short, long, help_heading = "Every command")]
    quiet: bool,
}

pub fn run(options: &VerifyOptions, inputs: &Inputs) -> Result<()> {
    let tome = open_last_argument(options, inputs)?;
    let stages = Stages::start(options.jobs, options.quiet)?;
    let level = options.level.read(tome.space().voxel * VOXELS_PER_HOLE, inputs, &stages)?;
    let truth = GroundTruth::new(&level);
    let cameras = match &options.cameras {
        Some(list) => read_cameras(list, inputs)?.into_iter().map(|listed| listed.camera).collect(),
        None => truth.random_cameras(options.views as usize, options.seed),
    };

    let name = options.tome.display();
    let with_list = options.cameras.as_ref().map(|list| format!(" with {}", list.display())).unwrap_or_default();
    let report = verify_tome(&truth, &tome, &cameras, &stages).with_context(|| format!("{name}{with_list}"))?;

    let json = serde_json::to_string_pretty(&report)? + "\n";
    let is_report_on_stdout = options.report.as_deref() == Some(Path::new("-"));
    match &options.report {
        Some(_) if is_report_on_stdout => writing::print(json)?,
        Some(path) => write_output(path, json.as_bytes(), inputs)?,
        None => {}
    }
    if !options.quiet && !is_report_on_stdout {
        writing::print(text::printable(&format!("{name}: {}\n", summarise(&report))))?;
    }

    if !report.misses.is_empty() {
        let misses = list_misses(&report.misses);
        bail!(Failed(format!("{name} hides what is visible; bake it again if the level has changed{misses}")));
    }
    Ok(())
}

/// Opens the tome. If the last argument is something else, the error says where the tome should go.
fn open_last_argument(options: &VerifyOptions, inputs: &Inputs) -> Result<Tome> {
    let error = match open_tome(&options.tome, inputs) {
        Ok(tome) => return Ok(tome),
        Err(error) => error,
    };
    if let Some(misplaced) = options.level.models.iter().find(|model| open_tome(model, inputs).is_ok()) {
        bail!("{} is the tome; give the level first, and its tome last", misplaced.display());
    }
    if error.downcast_ref() == Some(&Error::NotATome) {
        bail!("{}: this is not a tome; give the level first, and its tome last", options.tome.display());
    }
    Err(error)
}

fn summarise(report: &VerifyReport) -> String {
    let VerifyReport { views, frustum_views, overdraw, misses, closed_gaps, .. } = report;
    format!(
        "{views} views ({frustum_views} by frustum only), over-draw {overdraw:.2}, {} missed, {} hidden by a closed gap{}",
        misses.len(),
        closed_gaps.len(),
        list_misses(closed_gaps)
    )
}

/// A line for each of the misses with the most pixels.
fn list_misses(misses: &[Miss]) -> String {
    let mut sorted: Vec<&Miss> = misses.iter().collect();
    sorted.sort_by_key(|miss| Reverse(miss.pixels));
    let line = |Miss { eye, id, name, pixels, gap, .. }: &Miss| {
        let name = text::printable(name);
        let pixels = text::counted(*pixels, "pixel", "pixels");
        let through = gap.map(|gap| format!(", through a gap at {gap:.2?}")).unwrap_or_default();
        format!("\n  {id} `{name}`: {pixels} from {eye:.2?}{through}")
    };
    sorted.into_iter().take(MAX_PRINTED_MISSES).map(line).collect()
}
