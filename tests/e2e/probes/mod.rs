//! `bake-probes`.

mod complaints;
mod files;
mod light;
mod placement;
mod promises;

use std::f64::consts::PI;

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::levels::{Level, Part};
use crate::support::spaces::{TURN, sample, turned, vector};

struct Baked {
    project: Project,
    report: Value,
    warnings: String,
}

fn matte(colour: [f64; 3]) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": [colour[0], colour[1], colour[2], 1.0]}})
}

fn paint(parts: &mut [Part], reflectance: f64, emission: f64) {
    for part in parts {
        part.material = matte([reflectance; 3]);
        part.material["emissiveFactor"] = json!([emission, emission, emission]);
    }
}

/// A glTF file with one light, which shines down.
fn light_file(at: [f64; 3], light: Value) -> String {
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let node = json!({"translation": turned(at).to_array(), "rotation": [-half, 0, 0, half], "extensions": {"KHR_lights_punctual": {"light": 0}}});
    let lights = json!({"KHR_lights_punctual": {"lights": [light]}});
    json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [node], "extensions": lights}).to_string()
}

#[track_caller]
fn bake(level: &Level, options: &str) -> Baked {
    bake_in(Project::new(), &level.clone().turned(TURN).glb(), options)
}

#[track_caller]
fn bake_in(project: Project, glb: &[u8], options: &str) -> Baked {
    project.write("level.glb", glb);
    let warnings = project
        .line(&format!("bake-probes level.glb {options} -o level.probes --report report.json"))
        .succeeds()
        .stderr;
    Baked { report: project.json("report.json"), project, warnings }
}

impl Baked {
    /// The irradiance over pi, at points with normals, before the turn.
    #[track_caller]
    fn colours(&self, points: impl IntoIterator<Item = (DVec3, DVec3)>) -> Vec<DVec3> {
        let points = points
            .into_iter()
            .map(|(at, normal)| json!({"at": turned(at).to_array(), "normal": turned(normal).to_array()}));
        sample(&self.project, "bake-probes", "level.probes", points.collect())
            .iter()
            .map(|line| vector(&line["irradiance"]) / PI)
            .collect()
    }

    #[track_caller]
    fn colour(&self, at: [f64; 3], normal: DVec3) -> DVec3 {
        self.colours([(at.into(), normal)])[0]
    }

    /// The least and the most of any colour, for six normals at each point.
    #[track_caller]
    fn range(&self, points: &[DVec3]) -> [f64; 2] {
        let normals = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let colours = self.colours(normals.flat_map(|normal| points.iter().map(move |&at| (at, normal))));
        colours.iter().fold([f64::MAX, f64::MIN], |[min, max], colour| {
            [min.min(colour.min_element()), max.max(colour.max_element())]
        })
    }

    fn count(&self, field: &str) -> u64 {
        self.report[field].as_u64().unwrap()
    }
}
