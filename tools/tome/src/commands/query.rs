//! `bake-tome query`: what each of some cameras may see.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bakehouse_command::{Baked, Run};
use bakehouse_files::{text, writing};
use bakehouse_tome_query::{Camera, Gate, Method, Scratch, Tome, Visible};
use clap::Parser;
use serde::Serialize;
use serde_json::{Value, json};

use super::cameras::{ClosedGate, read_cameras};
use super::open_tome;
use crate::preview;

pub const OUTPUT_HELP: &str = "Write the lines to this file [default: standard output]";

/// Distances are printed to the millimetre. They are rounded down, so that they stay lower bounds.
const MILLIMETRES_PER_METRE: f64 = 1e3;
const NANOSECONDS_PER_MICROSECOND: f64 = 1e3;
/// The error for an unknown gate lists up to this many of the tome's.
const MAX_LISTED_GATES: usize = 20;

/// Prints a line of JSON for each camera, with the ids of what it may see.
#[derive(Parser)]
#[command(name = "bake-tome query", version)]
pub struct Options {
    /// A baked tome
    tome: PathBuf,
    /// A JSON list of {"eye", "forward", "up", "fov_y", "aspect", "near"}, with the angle in degrees
    #[arg(long, value_name = "FILE")]
    cameras: PathBuf,
}

/// What one camera may see.
struct Answer {
    objects: Vec<Visible>,
    elapsed: Duration,
    cell_count: usize,
    method: Method,
}

struct Answers {
    tome: Tome,
    /// Each with whether each gate is closed.
    cameras: Vec<(Camera, Vec<bool>)>,
    all: Vec<Answer>,
    are_in_file: bool,
}

/// The fields of `query --report`.
#[derive(Serialize)]
struct Report {
    views: usize,
    /// Objects, over all views.
    reported: usize,
    median_microseconds: f64,
    p99_microseconds: f64,
}

/// The cameras are queried one after the other on one thread, so that each one's time is its own. Threads write the lines.
pub fn run(options: &Options, run: &mut Run) -> Result<()> {
    let tome = open_tome(&options.tome, &run.inputs)?;
    let gates: Vec<Gate> = (0..).map_while(|index| tome.gate(index)).collect();
    let mut scratch = Scratch::new(&tome, Scratch::DEFAULT_CELLS);
    let mut cameras = Vec::new();
    let mut all = Vec::new();
    for (index, listed) in read_cameras(&options.cameras, &run.inputs)?.into_iter().enumerate() {
        let place = || format!("{}: camera {index}", options.cameras.display());
        let is_closed = mark_closed_gates(&gates, &listed.closed_gates).with_context(place)?;

        let started = Instant::now();
        let visibility = tome.query(&listed.camera, &is_closed, &mut scratch);
        let elapsed = started.elapsed();

        let visibility = visibility.with_context(place)?;
        let objects = visibility.objects().to_vec();
        all.push(Answer { objects, elapsed, cell_count: visibility.cell_count(), method: visibility.method() });
        cameras.push((listed.camera, is_closed));
    }

    let lines = run.stages.each("answers", all.len(), |index| Ok(format!("{}\n", answer_json(&all[index]))))?.concat();
    let are_in_file = run.writes_file();
    run.publish(&Answers { tome, cameras, all, are_in_file })?;
    if are_in_file { run.write(&run.output(), lines.as_bytes()) } else { writing::print(lines) }
}

impl Baked for Answers {
    fn report(&self) -> impl Serialize {
        let mut times: Vec<Duration> = self.all.iter().map(|answer| answer.elapsed).collect();
        times.sort_unstable();
        let percentile =
            |rank: usize| to_microseconds(times.get(times.len() * rank / 100).copied().unwrap_or_default());
        Report {
            views: self.all.len(),
            reported: self.all.iter().map(|answer| answer.objects.len()).sum(),
            median_microseconds: percentile(50),
            p99_microseconds: percentile(99),
        }
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        let (camera, closed_gates) =
            self.cameras.first().context("--preview shows the first camera, and the list has none")?;
        preview::draw_answer(&self.tome, camera, closed_gates)
    }

    /// Standard output has nothing but the lines.
    fn summary(&self) -> String {
        if self.are_in_file { text::counted(self.all.len(), "view", "views") } else { String::new() }
    }
}

fn to_microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / NANOSECONDS_PER_MICROSECOND
}

/// For each of the tome's gates, whether it is among the closed ones.
fn mark_closed_gates(gates: &[Gate], closed: &[ClosedGate]) -> Result<Vec<bool>> {
    let is_unknown = |closed: &&ClosedGate| gates.iter().all(|gate| gate.id != closed.id);
    if let Some(ClosedGate { written, .. }) = closed.iter().find(is_unknown) {
        bail!("no gate has the id {written}; {}", describe_gates(gates));
    }
    Ok(gates.iter().map(|gate| closed.iter().any(|closed| closed.id == gate.id)).collect())
}

/// The tome keeps only the hash of a text id, so each gate's name is shown beside its number.
fn describe_gates(gates: &[Gate]) -> String {
    if gates.is_empty() {
        return "the tome has no gates, so bake it with --gates".to_owned();
    }
    let listed: Vec<String> =
        gates.iter().take(MAX_LISTED_GATES).map(|gate| format!("{} `{}`", gate.id, gate.name)).collect();
    let unlisted = gates.len() - listed.len();
    let more = if unlisted > 0 { format!(" and {unlisted} more") } else { String::new() };
    format!("the tome's are {}{more}", listed.join(", "))
}

fn answer_json(answer: &Answer) -> Value {
    // The parts of one node share an id, which gets the distance of the nearest.
    let mut distances_m = BTreeMap::<u64, f64>::new();
    let mut parts = Vec::new();
    for object in &answer.objects {
        let distance_m = (f64::from(object.distance) * MILLIMETRES_PER_METRE).floor() / MILLIMETRES_PER_METRE;
        let nearest_m = distances_m.entry(object.id).or_insert(distance_m);
        *nearest_m = nearest_m.min(distance_m);
        if object.part != Visible::WHOLE {
            parts.push((object.id, object.part));
        }
    }
    parts.sort_unstable();

    json!({
        "visible": distances_m.keys().collect::<Vec<_>>(),
        "microseconds": to_microseconds(answer.elapsed),
        "distances_m": distances_m.values().collect::<Vec<_>>(),
        "parts": parts,
        "cells": answer.cell_count,
        "method": match answer.method {
            Method::Portals => "portals",
            Method::ScratchFull => "scratch-full",
            _ => "frustum",
        },
    })
}
