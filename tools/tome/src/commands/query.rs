//! `bake-tome query`: what each of some cameras may see.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use bakehouse_files::{Inputs, writing};
use bakehouse_tome_query::{Method, Scratch, Tome, Visible};
use serde_json::json;

use super::cameras;

pub fn run(tome: &Tome, list: &Path, inputs: &Inputs) -> Result<()> {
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

        let seen = seen.with_context(place)?;
        let mut distances = BTreeMap::new();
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
