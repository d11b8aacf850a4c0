//! `bake-tome verify`: compares a tome with rays cast at its level.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bakehouse_command::{Baked, Failed, Run};
use bakehouse_files::{Inputs, text};
use bakehouse_model::Pose;
use bakehouse_tome_query::{Camera, Error, Tome};
use clap::{Parser, value_parser};
use serde::Serialize;

use super::cameras::read_cameras;
use super::open_tome;
use crate::ground_truth::{GroundTruth, random_cameras};
use crate::level::{Level, VOXELS_PER_HOLE};
use crate::preview;
use crate::settings::LevelOptions;
use crate::verify::{Miss, Verifier, VerifyReport};

pub const OUTPUT_HELP: &str = "Write the figures as JSON if no object is lost, as a target for make";

/// The summary lists up to this many misses. The report has them all.
const MAX_PRINTED_MISSES: usize = 10;
/// A level with animations is also drawn at these shares of their length.
const PLAYED_SHARES: [f64; 4] = [1.0, 0.5, 0.25, 0.75];

/// Draws the level from many cameras, and fails if the tome hides what they see.
#[derive(Parser)]
#[command(name = "bake-tome verify", version)]
pub struct Options {
    #[command(flatten)]
    level: LevelOptions,
    /// The tome that was baked from those models, in that order. It knows the Level options, unless 0.1.0 baked it
    #[arg(required = true, help_heading = "Views")]
    tome: PathBuf,
    /// Random cameras to try: on floors, in the air, and outside
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..=1_000_000), help_heading = "Views")]
    views: u32,
    /// The seed of the random cameras
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Views")]
    seed: u64,
    /// Try these cameras instead, listed as for query
    #[arg(long, value_name = "FILE", conflicts_with_all = ["views", "seed"], help_heading = "Views")]
    cameras: Option<PathBuf>,
    /// The rays of each view
    #[arg(long, value_name = "N", default_value_t = 320 * 180, value_parser = value_parser!(u32).range(16..=1 << 24), help_heading = "Views")]
    rays: u32,
}

struct Verified {
    name: String,
    report: VerifyReport,
    /// The preview, which is drawn while the level of its pose is at hand.
    picture: Option<Vec<u8>>,
}

pub fn run(options: &Options, run: &mut Run) -> Result<()> {
    let tome = &open_last_argument(options, &run.inputs)?;
    let name = options.tome.display().to_string();
    let mut level_options = options.level.clone();
    level_options.complete_from(tome.options()).with_context(|| name.clone())?;
    let read_level = |pose: Pose| {
        let world = level_options.read_world(pose, &run.inputs, &run.stages)?;
        Level::as_drawn(&world, &level_options, tome.space().voxel * VOXELS_PER_HOLE)
    };

    let at_rest = read_level(Pose::Rest)?;
    let truth = GroundTruth::new(&at_rest);
    let cameras: Vec<Camera> = match &options.cameras {
        Some(list) => read_cameras(list, &run.inputs)?.into_iter().map(|listed| listed.camera).collect(),
        None => random_cameras(&truth, options.views as usize, options.seed),
    };
    let with_list = options.cameras.as_ref().map(|list| format!(" with {}", list.display())).unwrap_or_default();
    let verifier = Verifier { tome, cameras: &cameras, rays: options.rays as usize, stages: &run.stages };
    let mut report = VerifyReport::default();
    let mut picture = None;
    let mut verify_pose = |truth: &GroundTruth, pose: Pose| {
        let worst_before = report.worst_miss().map(|miss| miss.pixels);
        verifier.verify_pose(truth, pose, &mut report).with_context(|| format!("{name}{with_list}"))?;
        let worst = report.worst_miss();
        if run.wanted().preview && (picture.is_none() || worst.map(|miss| miss.pixels) > worst_before) {
            picture = Some(preview::draw_level(truth, tome, worst.map(|miss| cameras[miss.view]), pose)?);
        }
        anyhow::Ok(())
    };

    verify_pose(&truth, Pose::Rest)?;
    let moves = at_rest.objects.iter().any(|object| object.is_animated);
    for (animation, share) in PLAYED_SHARES.into_iter().enumerate().filter(|_| moves) {
        let pose = Pose::Playing { animation, share };
        verify_pose(&GroundTruth::new(&read_level(pose)?), pose)?;
    }

    let verified = Verified { name, report, picture };
    run.publish(&verified)?;
    if !verified.report.misses.is_empty() {
        let misses = list_misses(&verified.report.misses);
        bail!(Failed(format!(
            "{}\n{} hides what is visible; bake it again{misses}",
            verified.summary(),
            verified.name
        )));
    }
    if run.writes_file() {
        run.write(&run.output(), (serde_json::to_string_pretty(&verified.report)? + "\n").as_bytes())?;
    }
    Ok(())
}

impl Baked for Verified {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        self.picture.clone().context("no view was drawn")
    }

    fn summary(&self) -> String {
        let VerifyReport { views, frustum_views, overdraw, misses, closed_gaps, .. } = &self.report;
        let seams = match closed_gaps.len() {
            0 => String::new(),
            count => format!(", {count} reached only through a seam"),
        };
        let views = text::counted(*views, "view", "views");
        format!(
            "{}: {views} ({frustum_views} by frustum only), over-draw {overdraw:.2}, {} missed{seams}",
            self.name,
            misses.len()
        )
    }
}

/// Opens the tome. If the last argument is something else, the error says where the tome should go.
fn open_last_argument(options: &Options, inputs: &Inputs) -> Result<Tome> {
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

/// A line for each of the misses with the most pixels.
fn list_misses(misses: &[Miss]) -> String {
    let mut sorted: Vec<&Miss> = misses.iter().collect();
    sorted.sort_by_key(|miss| Reverse(miss.pixels));
    let line = |Miss { eye, id, name, pixels, .. }: &Miss| {
        format!("\n  {id} `{}`: {} from {eye:.2?}", text::printable(name), text::counted(*pixels, "pixel", "pixels"))
    };
    sorted.into_iter().take(MAX_PRINTED_MISSES).map(line).collect()
}
