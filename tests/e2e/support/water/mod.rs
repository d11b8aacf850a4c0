//! Small simulations to bake, and a player for the result that is built on the `gltf` crate alone.

pub mod player;
pub mod shapes;

use bakehouse_geometry::Mesh;

use crate::support::Project;

/// An ASCII PLY file.
pub fn ply(mesh: &Mesh) -> String {
    let (vertices, faces) = (mesh.positions.len(), mesh.triangles.len());
    let mut text = format!(
        "ply\nformat ascii 1.0\nelement vertex {vertices}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    );
    text.extend(mesh.positions.iter().map(|at| format!("{} {} {}\n", at.x, at.y, at.z)));
    text.extend(mesh.triangles.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n")));
    text
}

/// A project with frames 1 to `count` in the folder `sim`.
pub fn simulate(count: usize, frame: impl Fn(usize) -> Mesh) -> Project {
    let project = Project::new();
    (1..=count).for_each(|number| project.write(&format!("sim/water_{number}.ply"), ply(&frame(number))));
    project
}

/// Bakes `sim` into `out.glb`, and returns the report.
#[track_caller]
pub fn bake(project: &Project, options: &str) -> serde_json::Value {
    project.line(&format!("bake-fluid sim -o out.glb --report out.json {options}")).succeeds();
    project.json("out.json")
}

/// A number from a report.
#[track_caller]
pub fn figure(value: &serde_json::Value) -> f32 {
    value.as_f64().unwrap() as f32
}
