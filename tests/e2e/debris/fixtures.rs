//! Boxes as props, sets and water, and a reader of their animation that is built on the `gltf` crate alone.

use bakehouse_geometry::{Bounds, Mesh};
use glam::{Mat4, Quat, Vec3};
use gltf::animation::util::ReadOutputs;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::gltf_file::GltfFile;

/// A closed box between two corners.
pub fn block(min: [f32; 3], max: [f32; 3]) -> Mesh {
    let corner =
        |bits: usize| Vec3::from([0, 1, 2].map(|axis| if bits >> axis & 1 == 0 { min[axis] } else { max[axis] }));
    let quads = [[1, 3, 7, 5], [0, 4, 6, 2], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh { positions: (0..8).map(corner).collect(), triangles }
}

/// A floor whose top is at zero.
pub fn floor() -> Mesh {
    block([-30.0, -0.2, -5.0], [30.0, 0.0, 5.0])
}

/// A box about its node's origin.
pub fn prop(name: &str, centre: [f32; 3], size: [f32; 3], density: impl Into<Value>) -> (Mesh, Value) {
    let node = json!({"name": name, "translation": centre, "extras": {"density": density.into()}});
    (block(size.map(|side| side * -0.5), size.map(|side| side * 0.5)), node)
}

/// A GLB with a node for each mesh. Those without a parent are the scene's roots.
pub fn encode_model(nodes: &[(Mesh, Value)]) -> Vec<u8> {
    let mut glb = GltfFile::default();
    for (mesh, node) in nodes {
        let positions = glb.positions(&mesh.positions);
        let indices = glb.indices(&mesh.triangles);
        let mut node = node.clone();
        let primitive = json!({"attributes": {"POSITION": positions}, "indices": indices});
        node["mesh"] = json!(glb.push("meshes", json!({"primitives": [primitive]})));
        glb.push("nodes", node);
    }
    let children: Vec<&Value> = nodes.iter().filter_map(|(_, node)| node["children"].as_array()).flatten().collect();
    let roots: Vec<usize> = (0..nodes.len()).filter(|node| !children.contains(&&json!(node))).collect();
    glb.finish(&roots)
}

pub const COMMAND: &str = "bake-debris sim --props props.glb --shot shot.glb -o out.glb";

/// Writes the shot and the props that [`COMMAND`] reads.
pub fn write_scene(project: &Project, set: Mesh, props: &[(Mesh, Value)]) {
    project.write("shot.glb", encode_model(&[(set, json!({}))]));
    project.write("props.glb", encode_model(props));
}

/// Bakes the scene into `out.glb`, and returns the report.
#[track_caller]
pub fn bake(project: &Project, options: &str) -> Value {
    project.line(&format!("{COMMAND} --report out.json {options}")).succeeds();
    project.json("out.json")
}

/// One prop's animation in `out.glb`.
#[derive(Default)]
pub struct PlayedProp {
    pub times: Vec<f32>,
    pub translations: Vec<Vec3>,
    pub rotations: Vec<Quat>,
    /// The vertices of its node and those below, with its scale applied.
    points: Vec<Vec3>,
}

impl PlayedProp {
    pub fn read(project: &Project, name: &str) -> Self {
        let file = gltf::Gltf::from_slice(&project.read("out.glb")).unwrap();
        let node = file.nodes().find(|node| node.name() == Some(name)).unwrap();
        let mut played = Self { points: collect_points(&file, &node), ..Self::default() };
        let channels = file.animations().next().unwrap().channels();
        for channel in channels.filter(|channel| channel.target().node().index() == node.index()) {
            let reader = channel.reader(|_| file.blob.as_deref());
            match reader.read_outputs().unwrap() {
                ReadOutputs::Translations(keys) => played.translations = keys.map(Vec3::from).collect(),
                ReadOutputs::Rotations(keys) => played.rotations = keys.into_f32().map(Quat::from_array).collect(),
                _ => panic!("only translations and rotations are animated"),
            }
            played.times = reader.read_inputs().unwrap().collect();
        }
        played
    }

    /// The box around it at a key.
    pub fn bounds(&self, key: usize) -> Bounds {
        Bounds::around(self.points.iter().map(|&point| self.translations[key] + self.rotations[key] * point))
    }

    pub fn last_translation(&self) -> Vec3 {
        self.translations[self.translations.len() - 1]
    }

    /// The earliest key that differs from key 0.
    pub fn first_move(&self) -> Option<usize> {
        let has_moved =
            |&key: &usize| self.translations[key] != self.translations[0] || self.rotations[key] != self.rotations[0];
        (1..self.translations.len()).find(has_moved)
    }
}

/// The vertices of a node and those below it, with its scale applied and not its translation or rotation.
fn collect_points(file: &gltf::Gltf, top: &gltf::Node) -> Vec<Vec3> {
    let (_, _, scale) = top.transform().decomposed();
    let mut points = Vec::new();
    let mut pending = vec![(top.clone(), Mat4::from_scale(scale.into()))];
    while let Some((node, matrix)) = pending.pop() {
        for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
            let positions = primitive.reader(|_| file.blob.as_deref()).read_positions().unwrap();
            points.extend(positions.map(|position| matrix.transform_point3(position.into())));
        }
        for child in node.children() {
            let local = Mat4::from_cols_array_2d(&child.transform().matrix());
            pending.push((child, matrix * local));
        }
    }
    points
}
