//! Boxes as props, sets and water, and a reader of their animation that is built on the `gltf` crate alone.

use bakehouse_geometry::Mesh;
use glam::{Mat4, Quat, Vec3};
use gltf::animation::util::ReadOutputs;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::gltf_file::GltfFile;

/// A closed box between two corners.
pub fn block(low: [f32; 3], high: [f32; 3]) -> Mesh {
    let corner =
        |bits: usize| Vec3::from([0, 1, 2].map(|axis| if bits >> axis & 1 == 0 { low[axis] } else { high[axis] }));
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

/// A GLB with a node for each mesh. Those that are nobody's child are the scene.
pub fn model(nodes: &[(Mesh, Value)]) -> Vec<u8> {
    let mut glb = GltfFile::default();
    for (mesh, node) in nodes {
        let (positions, indices) = (glb.positions(&mesh.positions), glb.indices(&mesh.triangles));
        let mut node = node.clone();
        let primitive = json!({"attributes": {"POSITION": positions}, "indices": indices});
        node["mesh"] = json!(glb.push("meshes", json!({"primitives": [primitive]})));
        glb.push("nodes", node);
    }
    let children: Vec<&Value> = nodes.iter().filter_map(|(_, node)| node["children"].as_array()).flatten().collect();
    glb.finish(&(0..nodes.len()).filter(|node| !children.contains(&&json!(node))).collect::<Vec<_>>())
}

pub const COMMAND: &str = "bake-debris sim --props props.glb --shot shot.glb -o out.glb";

pub fn stage(project: &Project, set: Mesh, props: &[(Mesh, Value)]) {
    project.write("shot.glb", model(&[(set, json!({}))]));
    project.write("props.glb", model(props));
}

/// Bakes what was staged into `out.glb`, and returns the report.
#[track_caller]
pub fn bake(project: &Project, options: &str) -> Value {
    project.line(&format!("{COMMAND} --report out.json {options}")).succeeds();
    project.json("out.json")
}

/// One prop's animation in `out.glb`.
#[derive(Default)]
pub struct Played {
    pub times: Vec<f32>,
    pub places: Vec<Vec3>,
    pub turns: Vec<Quat>,
    /// The vertices of its node and those below, with its scale applied.
    points: Vec<Vec3>,
}

impl Played {
    pub fn read(project: &Project, name: &str) -> Self {
        let file = gltf::Gltf::from_slice(&project.read("out.glb")).unwrap();
        let (node, mut played) = (file.nodes().find(|node| node.name() == Some(name)).unwrap(), Self::default());
        for channel in file.animations().next().unwrap().channels() {
            let reader = channel.reader(|_| file.blob.as_deref());
            match reader.read_outputs().unwrap() {
                _ if channel.target().node().index() != node.index() => continue,
                ReadOutputs::Translations(keys) => played.places = keys.map(Vec3::from).collect(),
                ReadOutputs::Rotations(keys) => played.turns = keys.into_f32().map(Quat::from_array).collect(),
                _ => panic!("only places and turns are animated"),
            }
            played.times = reader.read_inputs().unwrap().collect();
        }
        let mut left = vec![(Mat4::from_scale(node.transform().decomposed().2.into()), node)];
        while let Some((matrix, node)) = left.pop() {
            for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
                let points = primitive.reader(|_| file.blob.as_deref()).read_positions().unwrap();
                played.points.extend(points.map(|point| matrix.transform_point3(point.into())));
            }
            left.extend(node.children().map(|it| (matrix * Mat4::from_cols_array_2d(&it.transform().matrix()), it)));
        }
        played
    }

    /// The box around it at a key.
    pub fn bounds(&self, key: usize) -> bakehouse_geometry::Bounds {
        bakehouse_geometry::Bounds::around(self.points.iter().map(|&point| self.places[key] + self.turns[key] * point))
    }

    pub fn last_place(&self) -> Vec3 {
        self.places[self.places.len() - 1]
    }

    /// The first key that differs from the one before.
    pub fn first_move(&self) -> Option<usize> {
        (1..self.places.len()).find(|&key| (self.places[key], self.turns[key]) != (self.places[0], self.turns[0]))
    }
}
