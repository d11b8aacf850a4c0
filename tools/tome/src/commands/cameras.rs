//! Reads a JSON list of cameras.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use bakehouse_files::Inputs;
use bakehouse_tome_query::Camera;
use bakehouse_world::parse_id;
use serde::Deserialize;
use serde_json::Value;

const DEFAULT_UP: [f64; 3] = [0.0, 1.0, 0.0];

/// One entry of the list, as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a camera")]
struct CameraJson {
    eye: [f64; 3],
    forward: [f64; 3],
    up: Option<[f64; 3]>,
    fov_y: Option<f64>,
    height: Option<f64>,
    aspect: f64,
    near: f64,
    far: Option<f64>,
    clip_plane: Option<ClipPlaneJson>,
    #[serde(default)]
    closed_gates: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a point and a normal")]
struct ClipPlaneJson {
    point: [f64; 3],
    normal: [f64; 3],
}

#[derive(Debug)]
pub struct ListedCamera {
    pub camera: Camera,
    pub closed_gates: Vec<ClosedGate>,
}

#[derive(Debug)]
pub struct ClosedGate {
    pub id: u64,
    /// The number or text that stands for the id in the list, for messages.
    pub written: Value,
}

pub fn read_cameras(path: &Path, inputs: &Inputs) -> Result<Vec<ListedCamera>> {
    parse_cameras(path, &inputs.read_text(path)?)
}

fn parse_cameras(path: &Path, text: &str) -> Result<Vec<ListedCamera>> {
    let file = path.display();
    let list: Vec<CameraJson> = serde_json::from_str(text).map_err(|error| {
        anyhow!("{file}: {error}; write a list of {{\"eye\", \"forward\", \"up\", \"fov_y\", \"aspect\", \"near\"}}")
    })?;
    let convert = |(index, entry)| convert_camera(entry).with_context(|| format!("{file}: camera {index}"));
    list.into_iter().enumerate().map(convert).collect()
}

fn convert_camera(entry: CameraJson) -> Result<ListedCamera> {
    let CameraJson { eye, forward, aspect, near, .. } = entry;
    let up = entry.up.unwrap_or(DEFAULT_UP);
    let camera = match (entry.fov_y, entry.height) {
        (Some(fov_y), None) => Camera::perspective(eye, forward, up, fov_y, aspect, near),
        (None, Some(height)) => Camera::orthographic(eye, forward, up, height, aspect, near),
        _ => bail!("give either fov_y, or for an orthographic camera height"),
    };
    let camera =
        entry.clip_plane.map_or(camera, |ClipPlaneJson { point, normal }| camera.with_clip_plane(point, normal));

    let mut closed_gates = Vec::new();
    for written in entry.closed_gates {
        let Some(id) = parse_id(&written) else {
            bail!("{written} is not a gate's id; write a whole number, 0 or more, or a text");
        };
        closed_gates.push(ClosedGate { id, written });
    }
    Ok(ListedCamera { camera: camera.with_far(entry.far.unwrap_or(f64::INFINITY)), closed_gates })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_camera_with(fields: &str) -> Result<ListedCamera> {
        let text = format!(r#"[{{"eye": [0, 0, 0], "forward": [1, 0, 0], "aspect": 1, "near": 0.1, {fields}}}]"#);
        Ok(parse_cameras(Path::new("a.json"), &text)?.remove(0))
    }

    #[test]
    fn a_gate_is_named_by_its_number_or_its_text() {
        let listed = parse_camera_with(r#""fov_y": 60, "closed_gates": [7, "8", "cellar"]"#).unwrap();
        assert_eq!(listed.camera.up, DEFAULT_UP);
        assert_eq!(listed.camera.far, f64::INFINITY);
        let ids: Vec<u64> = listed.closed_gates.iter().map(|gate| gate.id).collect();
        assert_eq!(ids, [7, 8, parse_id(&"cellar".into()).unwrap()]);
    }

    #[test]
    fn a_camera_has_one_lens() {
        let error = parse_camera_with(r#""fov_y": 60, "height": 2"#).unwrap_err();
        assert!(format!("{error:#}").starts_with("a.json: camera 0: give either"), "{error:#}");
    }
}
