//! What the tests of probes, reverb and markup share: rooms, and the errors that all three commands give.

use glam::{DQuat, DVec3};
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::levels::{Level, Part, floor};

/// Levels are turned by this, so that no wall runs along a grid.
pub const TURN: f64 = 0.4;

/// A point of a level, once that is turned.
pub fn turned(point: impl Into<DVec3>) -> DVec3 {
    DQuat::from_rotation_y(TURN) * point.into()
}

/// The reverse, for a point of a baked file.
pub fn unturned(point: &Value) -> DVec3 {
    DQuat::from_rotation_y(-TURN) * vector(point)
}

pub fn vector(numbers: &Value) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| numbers[axis].as_f64().unwrap()))
}

pub fn points_within(min: [f64; 3], max: [f64; 3], count: usize) -> Vec<DVec3> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..count).map(|_| DVec3::from([0, 1, 2].map(|axis| min[axis] + (max[axis] - min[axis]) * random.f64()))).collect()
}

impl Level {
    /// Six slabs 10 cm thick round a box of air. The fourth is the ceiling.
    pub fn add_room(&mut self, name: &str, min: [f64; 3], max: [f64; 3]) -> &mut [Part] {
        for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let mut corners = [min.map(|plane| plane - 0.1), max.map(|plane| plane + 0.1)];
            corners[1 - side][axis] = [min, max][side][axis];
            self.add(name, corners[0], corners[1]);
        }
        let first = self.parts.len() - 6;
        &mut self.parts[first..]
    }
}

/// The lines that a command's `sample` prints for some points.
#[track_caller]
pub fn sample(project: &Project, command: &str, file: &str, points: Vec<Value>) -> Vec<Value> {
    project.write("points.json", json!(points).to_string());
    let printed = project.line(&format!("{command} sample {file} --points points.json")).succeeds().stdout;
    let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), points.len());
    lines
}

/// Each gets an error that names the file, and the last good output stays.
#[track_caller]
pub fn refuses_bad_levels(command: &str, output: &str) {
    let project = Project::new();
    project.write(output, "the last bake");
    let whole = floor(4.0, 4.0).glb();
    project.write("floor.glb", &whole);
    project.write("cut.glb", &whole[..whole.len() / 2]);
    project.write("nothing.glb", "");
    project.write("flat.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n");
    project.write("wide.obj", "v 0 0 0\nv 0 0 9e4\nv 9e4 0 0\nf 1 2 3\n");
    for (arguments, words) in [
        ("cut.glb", &["cut.glb"][..]),
        ("nothing.glb", &["nothing.glb", "empty"]),
        ("missing.glb", &["missing.glb"]),
        ("flat.obj", &["flat.obj", "no triangles"]),
        ("floor.glb --nodes flor", &["floor.glb", "no triangles", "`flor`"]),
        ("floor.glb --non-occluders floor", &["floor.glb", "no triangles"]),
        ("floor.glb floor.glb", &["given twice"]),
        ("wide.obj", &["wide.obj", "90000 m across", "--scale"]),
    ] {
        project.line(&format!("{command} {arguments} -o {output}")).fails(2, words);
    }
    assert_eq!(project.text(output), "the last bake");
}

/// At one thread and at three, and without vector code.
#[track_caller]
pub fn gives_the_same_bytes(command: &str, output: &str, options: &str) {
    let project = Project::new();
    project.write("maze.glb", Level::maze(2).glb());
    let bake = |threads: &str, portable: &str| {
        let mut bake = project.command(command);
        bake.args(["maze.glb", "-o", output, "-j", threads])
            .args(options.split_whitespace())
            .env("BAKEHOUSE_PORTABLE", portable);
        crate::support::Outcome::of(&mut bake).succeeds();
        project.read(output)
    };
    assert!(bake("1", "0") == bake("3", "1"));
}
