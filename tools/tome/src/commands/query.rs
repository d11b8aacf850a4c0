//! `bake-tome query`: what each of some cameras may see.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bakehouse_files::{Inputs, writing};
use bakehouse_tome_query::{Gate, Method, Scratch, Tome, Visibility, Visible};
use serde_json::{Value, json};

use super::cameras::{ClosedGate, read_cameras};

/// Distances are printed to the millimetre. They are rounded down, so that they stay lower bounds.
const MILLIMETRES_PER_METRE: f64 = 1e3;
const NANOSECONDS_PER_MICROSECOND: f64 = 1e3;
/// The error for an unknown gate lists up to this many of the tome's.
const MAX_LISTED_GATES: usize = 20;

pub fn run(tome: &Tome, camera_list: &Path, inputs: &Inputs) -> Result<()> {
    let gates: Vec<Gate> = (0..).map_while(|index| tome.gate(index)).collect();
    let mut scratch = Scratch::new(tome, Scratch::DEFAULT_CELLS);
    for (index, listed) in read_cameras(camera_list, inputs)?.into_iter().enumerate() {
        let place = || format!("{}: camera {index}", camera_list.display());
        let is_closed = mark_closed_gates(&gates, &listed.closed_gates).with_context(place)?;

        let started = Instant::now();
        let visibility = tome.query(&listed.camera, &is_closed, &mut scratch);
        let elapsed = started.elapsed();

        let answer = answer_json(&visibility.with_context(place)?, elapsed);
        writing::print(format!("{answer}\n"))?;
    }
    Ok(())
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

fn answer_json(visibility: &Visibility, elapsed: Duration) -> Value {
    // The parts of one node share an id, which gets the distance of the nearest.
    let mut distances_m = BTreeMap::<u64, f64>::new();
    let mut parts = Vec::new();
    for object in visibility.objects() {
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
        "microseconds": elapsed.as_nanos() as f64 / NANOSECONDS_PER_MICROSECOND,
        "distances_m": distances_m.values().collect::<Vec<_>>(),
        "parts": parts,
        "cells": visibility.cell_count(),
        "method": match visibility.method() {
            Method::Portals => "portals",
            Method::ScratchFull => "scratch-full",
            _ => "frustum",
        },
    })
}
