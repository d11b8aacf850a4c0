//! `bake-markup`.

mod edges;
mod promises;
mod walls;
mod wishes;

use glam::DVec3;
use serde_json::Value;

use crate::support::Project;
use crate::support::levels::{Level, floor};
use crate::support::spaces::{TURN, unturned};

struct Baked {
    project: Project,
    file: Value,
    warnings: String,
}

/// Ground that gets no markup itself, with a block 8 m square on it.
fn block(height: f64) -> Level {
    let mut level = floor(60.0, 60.0);
    level.add("block", [-4.0, 0.0, -4.0], [4.0, height, 4.0]);
    level
}

#[track_caller]
fn bake(level: &Level, options: &str) -> Baked {
    bake_file(&level.clone().turned(TURN).glb(), options)
}

#[track_caller]
fn bake_file(glb: &[u8], options: &str) -> Baked {
    let project = Project::new();
    project.write("level.glb", glb);
    let warnings =
        project.line(&format!("bake-markup level.glb -o markup.json --obstacles floor {options}")).succeeds().stderr;
    Baked { file: project.json("markup.json"), project, warnings }
}

/// As they were before the turn.
fn points(list: &Value) -> Vec<DVec3> {
    list.as_array().unwrap().iter().map(unturned).collect()
}

fn length_m(entry: &Value) -> f64 {
    points(&entry["points"]).array_windows().map(|[from, to]| from.distance(*to)).sum()
}

impl Baked {
    fn list(&self, name: &str) -> &[Value] {
        self.file[name].as_array().unwrap()
    }

    /// The lengths of a list's lines, in decimetres and in order.
    fn lengths_dm(&self, name: &str) -> Vec<u32> {
        let mut lengths: Vec<u32> =
            self.list(name).iter().map(|entry| (length_m(entry) * 10.0).round() as u32).collect();
        lengths.sort_unstable();
        lengths
    }

    fn on(&self, name: &str, node: &str) -> Vec<&Value> {
        self.list(name).iter().filter(|entry| entry["node"] == node).collect()
    }
}
