//! `bake-reverb sample`: what is heard at some points, from the baked file alone.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bakehouse_command::Run;
use clap::Parser;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Kind;
use crate::file::{Document, rounded};
use crate::mix::Mixer;

/// Prints a line of JSON for each point, with its zone and its decay times.
#[derive(Parser)]
#[command(name = "bake-reverb sample", version)]
pub struct Options {
    /// A baked reverb file
    reverb: PathBuf,
    /// A JSON list of {"at": [x, y, z]}
    #[arg(long, value_name = "FILE")]
    points: PathBuf,
}

#[derive(Deserialize)]
struct Point {
    at: [f64; 3],
}

#[derive(Serialize)]
struct Answer<'a> {
    zone: &'a str,
    kind: Kind,
    /// Of the mix.
    rt60_s: [f64; 3],
    mix: Vec<Part<'a>>,
}

#[derive(Serialize)]
struct Part<'a> {
    zone: &'a str,
    weight: f64,
}

/// The command.
pub fn run(options: &Options, run: &mut Run) -> Result<()> {
    let document = Document::parse(&run.inputs.read_text(&options.reverb)?)
        .with_context(|| options.reverb.display().to_string())?;
    let mixer = Mixer::new(&document);
    let mut lines = String::new();
    for Point { at } in run.inputs.read_list(&options.points, r#"{"at": [x, y, z]}"#)? {
        let zone = &document.zones[mixer.zone(at.into())];
        let mix = mixer.mix(at.into());
        let rt60_s: DVec3 = mix.iter().map(|&(zone, weight)| DVec3::from(document.zones[zone].rt60_s) * weight).sum();
        let mix = mix
            .into_iter()
            .map(|(zone, weight)| Part { zone: &document.zones[zone].id, weight: rounded(weight) })
            .collect();
        lines += &serde_json::to_string(&Answer {
            zone: &zone.id,
            kind: zone.kind,
            rt60_s: rt60_s.to_array().map(rounded),
            mix,
        })?;
        lines.push('\n');
    }
    run.write_lines(&lines)
}
