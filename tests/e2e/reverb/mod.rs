//! `bake-reverb`.

mod complaints;
mod files;
mod promises;
mod surfaces;
mod zones;

use std::collections::BTreeSet;

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::levels::Level;
use crate::support::spaces::{TURN, points_within, sample, turned};

struct Baked {
    project: Project,
    file: Value,
}

#[track_caller]
fn bake(level: &Level, options: &str) -> Baked {
    bake_in(Project::new(), level, options)
}

#[track_caller]
fn bake_in(project: Project, level: &Level, options: &str) -> Baked {
    project.write("level.glb", level.clone().turned(TURN).glb());
    project.line(&format!("bake-reverb level.glb -o reverb.json --report report.json {options}")).succeeds();
    Baked { file: project.json("reverb.json"), project }
}

/// With the air's own absorption, in dB a metre.
fn eyring_s([x, y, z]: [f64; 3], absorption: f64, air_db: f64) -> f64 {
    let volume = x * y * z;
    0.161 * volume / (-2.0 * (x * y + y * z + x * z) * (1.0 - absorption).ln() + 4.0 * volume * air_db / 4.343)
}

/// The hall of [`Level::hall`], with a doorway 2.1 m high in a wall across it.
fn doorway(width: f64) -> Level {
    let mut level = Level::two_rooms(-width / 2.0, width / 2.0);
    level.add("lintel", [-0.05, 2.1, -width / 2.0], [0.05, 3.1, width / 2.0]);
    level
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

impl Baked {
    /// The points are those before the turn.
    #[track_caller]
    fn hear(&self, points: impl IntoIterator<Item = DVec3>) -> Vec<Value> {
        let points = points.into_iter().map(|at| json!({"at": turned(at).to_array()}));
        sample(&self.project, "bake-reverb", "reverb.json", points.collect())
    }

    /// Every value of a field that is heard in a box.
    #[track_caller]
    fn within(&self, min: [f64; 3], max: [f64; 3], field: &str) -> Vec<String> {
        let lines = self.hear(points_within(min, max, 200));
        BTreeSet::from_iter(lines.iter().map(|line| line[field].as_str().unwrap().to_owned())).into_iter().collect()
    }

    #[track_caller]
    fn zone_at(&self, point: [f64; 3]) -> &Value {
        let id = &self.hear([point.into()])[0]["zone"];
        self.list("zones").iter().find(|zone| zone["id"] == *id).unwrap()
    }

    fn list(&self, name: &str) -> &[Value] {
        self.file[name].as_array().unwrap()
    }

    fn count(&self, kind: &str) -> usize {
        self.list("zones").iter().filter(|zone| zone["kind"] == kind).count()
    }
}
