//! A JSON list of cameras.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bakehouse_files::Inputs;
use bakehouse_tome::exact_id;
use bakehouse_tome_query::Camera;
use serde::Deserialize;
use serde_json::Number;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    eye: [f64; 3],
    forward: [f64; 3],
    up: Option<[f64; 3]>,
    fov_y: Option<f64>,
    height: Option<f64>,
    aspect: f64,
    near: f64,
    far: Option<f64>,
    #[serde(default)]
    closed_gates: Vec<Number>,
}

/// Each camera, with the ids of the gates that are closed for it.
pub fn read(path: &Path, inputs: &Inputs) -> Result<Vec<(Camera, Vec<u64>)>> {
    let shown = path.display();
    let list: Vec<Written> = serde_json::from_str(&inputs.read_text(path)?).map_err(|error| {
        anyhow!("{shown}: {error}; write a list of {{\"eye\", \"forward\", \"up\", \"fov_y\", \"aspect\", \"near\"}}")
    })?;
    let camera = |(index, it): (usize, Written)| {
        let up = it.up.unwrap_or([0.0, 1.0, 0.0]);
        let camera = match (it.fov_y, it.height) {
            (Some(fov_y), None) => Camera::perspective(it.eye, it.forward, up, fov_y, it.aspect, it.near),
            (None, Some(height)) => Camera::orthographic(it.eye, it.forward, up, height, it.aspect, it.near),
            _ => bail!("{shown}: camera {index}: give either fov_y, or for an orthographic camera height"),
        };
        let gate =
            |number| exact_id(number).ok_or_else(|| anyhow!("{shown}: camera {index}: {number} is not a gate's id"));
        let closed_gates = it.closed_gates.iter().map(gate).collect::<Result<_>>()?;
        Ok((camera.with_far(it.far.unwrap_or(f64::INFINITY)), closed_gates))
    };
    list.into_iter().enumerate().map(camera).collect()
}
