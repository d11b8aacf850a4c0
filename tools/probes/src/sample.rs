//! `bake-probes sample`: the light at some points, from the baked file alone.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bakehouse_command::Run;
use bakehouse_irradiance::Volume;
use clap::Parser;
use glam::DVec3;
use serde::{Deserialize, Serialize};

const FORM: &str = r#"{"at": [x, y, z], "normal": [x, y, z]}"#;

/// Prints a line of JSON for each point, with its irradiance.
#[derive(Parser)]
#[command(name = "bake-probes sample", version)]
pub struct Options {
    /// Baked probes
    probes: PathBuf,
    /// A JSON list of {"at": [x, y, z], "normal": [x, y, z]}
    #[arg(long, value_name = "FILE")]
    points: PathBuf,
}

#[derive(Deserialize)]
struct Point {
    at: [f64; 3],
    normal: [f64; 3],
}

#[derive(Serialize)]
struct Answer {
    irradiance: [f32; 3],
}

/// The command.
pub fn run(options: &Options, run: &mut Run) -> Result<()> {
    let volume =
        Volume::decode(&run.inputs.read(&options.probes)?).with_context(|| options.probes.display().to_string())?;
    let mut lines = String::new();
    for (index, point) in run.inputs.read_list::<Point>(&options.points, FORM)?.into_iter().enumerate() {
        let normal = DVec3::from(point.normal).try_normalize().with_context(|| {
            format!("{}: point {index} has a normal of no length; give it a direction", options.points.display())
        })?;
        lines += &serde_json::to_string(&Answer {
            irradiance: volume.irradiance(point.at.into(), normal.as_vec3()).into(),
        })?;
        lines.push('\n');
    }
    run.write_lines(&lines)
}
