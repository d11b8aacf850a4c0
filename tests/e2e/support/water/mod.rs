//! Small simulations to bake, and a player for the result that is built on the `gltf` crate alone.

pub mod player;
pub mod shapes;

use bakehouse_geometry::Mesh;
use glam::Vec2;

use self::player::Player;
use crate::support::Project;

/// An ASCII PLY file.
pub fn encode_ply(mesh: &Mesh) -> String {
    let vertices = mesh.positions.len();
    let faces = mesh.triangles.len();
    let mut text = format!(
        "ply\nformat ascii 1.0\nelement vertex {vertices}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    );
    text.extend(mesh.positions.iter().map(|point| format!("{} {} {}\n", point.x, point.y, point.z)));
    text.extend(mesh.triangles.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n")));
    text
}

/// A project with frames 1 to `count` in the folder `sim`.
pub fn simulate(count: usize, surface: impl Fn(usize) -> Mesh) -> Project {
    let project = Project::new();
    for frame in 1..=count {
        project.write(&format!("sim/water_{frame}.ply"), encode_ply(&surface(frame)));
    }
    project
}

/// Writes `ground.ply`: a wide floor at height zero.
pub fn add_ground(project: &Project) {
    project.write("ground.ply", encode_ply(&shapes::pool(Vec2::splat(-9.0), Vec2::splat(9.0), 0.0)));
}

/// Bakes `sim` into `out.glb`, and returns the report.
#[track_caller]
pub fn bake(project: &Project, options: &str) -> serde_json::Value {
    project.line(&format!("bake-fluid sim -o out.glb --report out.json {options}")).succeeds();
    project.json("out.json")
}

/// Opens what [`bake`] wrote.
pub fn open_output(project: &Project) -> Player {
    Player::open(&project.read("out.glb"))
}

/// A number from a report.
#[track_caller]
pub fn number(value: &serde_json::Value) -> f32 {
    value.as_f64().unwrap() as f32
}
