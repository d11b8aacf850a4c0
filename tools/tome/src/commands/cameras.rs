//! A JSON list of cameras.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bakehouse_files::Inputs;
use bakehouse_tome_query::Camera;
use bakehouse_world::parse_id;
use serde::Deserialize;
use serde_json::Value;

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
    closed_gates: Vec<Value>,
}

/// Each camera, with the ids of the gates that are closed for it.
pub fn read(path: &Path, inputs: &Inputs) -> Result<Vec<(Camera, Vec<u64>)>> {
    parse(path, &inputs.read_text(path)?)
}

fn parse(path: &Path, text: &str) -> Result<Vec<(Camera, Vec<u64>)>> {
    let shown = path.display();
    let list: Vec<Written> = serde_json::from_str(text).map_err(|error| {
        anyhow!("{shown}: {error}; write a list of {{\"eye\", \"forward\", \"up\", \"fov_y\", \"aspect\", \"near\"}}")
    })?;
    let camera = |(index, it): (usize, Written)| {
        let up = it.up.unwrap_or([0.0, 1.0, 0.0]);
        let camera = match (it.fov_y, it.height) {
            (Some(fov_y), None) => Camera::perspective(it.eye, it.forward, up, fov_y, it.aspect, it.near),
            (None, Some(height)) => Camera::orthographic(it.eye, it.forward, up, height, it.aspect, it.near),
            _ => bail!("{shown}: camera {index}: give either fov_y, or for an orthographic camera height"),
        };
        let gate = |id| parse_id(id).ok_or_else(|| anyhow!("{shown}: camera {index}: {id} is not a gate's id"));
        let closed_gates = it.closed_gates.iter().map(gate).collect::<Result<_>>()?;
        Ok((camera.with_far(it.far.unwrap_or(f64::INFINITY)), closed_gates))
    };
    list.into_iter().enumerate().map(camera).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one(fields: &str) -> Result<(Camera, Vec<u64>)> {
        let text = format!(r#"[{{"eye": [0, 0, 0], "forward": [1, 0, 0], "aspect": 1, "near": 0.1, {fields}}}]"#);
        Ok(parse(Path::new("a.json"), &text)?.remove(0))
    }

    #[test]
    fn a_gate_is_named_by_its_number_or_its_text() {
        let (camera, closed) = one(r#""fov_y": 60, "closed_gates": [7, "cellar"]"#).unwrap();
        assert_eq!((camera.up, camera.far), ([0.0, 1.0, 0.0], f64::INFINITY));
        assert_eq!(closed, [7, parse_id(&"cellar".into()).unwrap()]);
    }

    #[test]
    fn a_camera_has_one_lens() {
        assert!(
            one(r#""fov_y": 60, "height": 2"#).unwrap_err().to_string().starts_with("a.json: camera 0: give either")
        );
    }
}
