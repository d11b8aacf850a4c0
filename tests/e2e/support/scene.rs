//! A GLB of buildings or props, read with the `gltf` crate. Points are east, north and height.

use glam::{DMat4, DQuat, DVec2, DVec3};
use serde_json::{Value, json};

use super::city::{contains, list, number, text};
use super::triangles::{crossing, normal};

/// A node, or one of its instances.
#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub extras: Value,
    pub world: DMat4,
    /// Those of its own mesh.
    pub triangles: Vec<[DVec3; 3]>,
    pub materials: Vec<String>,
    pub children: Vec<Node>,
}

pub struct Scene {
    pub roots: Vec<Node>,
    pub report: Value,
    pub warnings: String,
}

fn on_map(world: DVec3) -> DVec3 {
    DVec3::new(world.x, -world.z, world.y)
}

/// From `[x, z]`.
pub fn corners(points: &Value) -> Vec<DVec2> {
    list(points).map(|point| DVec2::new(number(&point[0]), -number(&point[1]))).collect()
}

fn instances(file: &gltf::Gltf, attributes: &Value) -> Vec<DMat4> {
    let floats = |key: &str| -> Vec<f64> {
        let Some(accessor) = attributes[key].as_u64().and_then(|index| file.accessors().nth(index as usize)) else {
            return Vec::new();
        };
        let bytes = &file.blob.as_ref().unwrap()[accessor.view().unwrap().offset() + accessor.offset()..];
        let words = bytes[..accessor.count() * accessor.size()].as_chunks::<4>().0;
        words.iter().map(|&word| f32::from_le_bytes(word).into()).collect()
    };
    let [translations, rotations, scales] = ["TRANSLATION", "ROTATION", "SCALE"].map(floats);
    let instance = |(index, translation): (usize, &[f64])| {
        let scale = scales.chunks(3).nth(index).map_or(DVec3::ONE, DVec3::from_slice);
        let rotation = rotations.chunks(4).nth(index).map_or(DQuat::IDENTITY, DQuat::from_slice);
        DMat4::from_scale_rotation_translation(scale, rotation, DVec3::from_slice(translation))
    };
    translations.chunks(3).enumerate().map(instance).collect()
}

fn read(file: &gltf::Gltf, document: &Value, node: &gltf::Node, parent: DMat4) -> Vec<Node> {
    let written = &document["nodes"][node.index()];
    let own = parent * glam::Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4();
    let mut copies = instances(file, &written["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]);
    copies.resize(copies.len().max(1), DMat4::IDENTITY);
    let primitives = || node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
    let copy = |copy: DMat4| {
        let world = own * copy;
        let mut triangles = Vec::new();
        for primitive in primitives() {
            let reader = primitive.reader(|_| file.blob.as_deref());
            let place = |position: [f32; 3]| on_map(world.transform_point3(position.map(f64::from).into()));
            let positions: Vec<DVec3> = reader.read_positions().unwrap().map(place).collect();
            let points: Vec<DVec3> =
                reader.read_indices().unwrap().into_u32().map(|it| positions[it as usize]).collect();
            triangles.extend(points.as_chunks::<3>().0);
        }
        Node {
            name: node.name().unwrap_or_default().to_owned(),
            extras: written["extras"].clone(),
            world,
            triangles,
            materials: primitives().map(|it| it.material().name().unwrap_or_default().to_owned()).collect(),
            children: node.children().flat_map(|child| read(file, document, &child, own)).collect(),
        }
    };
    copies.into_iter().map(copy).collect()
}

impl Node {
    pub fn id(&self) -> &str {
        text(&self.extras["id"])
    }

    pub fn at(&self) -> DVec3 {
        on_map(self.world.w_axis.truncate())
    }

    /// Where its +Z points.
    pub fn facing(&self) -> DVec2 {
        on_map(self.world.z_axis.truncate()).truncate().normalize()
    }

    pub fn footprint(&self) -> Vec<DVec2> {
        corners(&self.extras["footprint"])
    }

    pub fn covers(&self, place: DVec2) -> bool {
        let mut ring = self.footprint();
        ring.extend(ring.first().copied());
        let ring: Vec<[f64; 2]> = ring.into_iter().map(Into::into).collect();
        contains(&json!({"geometry": {"type": "Polygon", "coordinates": [ring]}}), place)
    }

    pub fn eaves(&self) -> f64 {
        number(&self.extras["base"]) + number(&self.extras["height"])
    }

    pub fn modules(&self, role: &str) -> Vec<&Node> {
        self.children.iter().filter(|child| child.extras["role"] == role).collect()
    }

    /// Its own, and its children's.
    pub fn all_triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.iter().chain(self.children.iter().flat_map(|child| &child.triangles)).copied()
    }

    /// The first front of a triangle on a segment, as a renderer that culls back faces would draw it, and its normal.
    pub fn trace(&self, from: DVec3, to: DVec3) -> Option<(DVec3, DVec3)> {
        let hits = self.all_triangles().filter_map(|corners| Some((crossing(corners, from, to)?, normal(corners))));
        let hits = hits.filter(|(_, normal)| normal.dot(to - from) < 0.0);
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(share, normal)| (from.lerp(to, share), normal))
    }

    /// The height of its top, and the normal there.
    #[track_caller]
    pub fn top(&self, east: f64, north: f64) -> (f64, DVec3) {
        // Off any edge that lies along a round number.
        let place = DVec2::new(east + 1.3e-4, north + 0.7e-4);
        let (point, normal) = self.trace(place.extend(999.0), place.extend(-999.0)).expect("a roof");
        (point.z, normal)
    }
}

impl Scene {
    /// Runs a command line that lacks only its outputs.
    #[track_caller]
    pub fn bake(project: &super::Project, line: &str, name: &str) -> Self {
        let outcome = project.line(&format!("{line} -o {name}.glb --report {name}.json")).succeeds();
        let bytes = project.read(&format!("{name}.glb"));
        let document: Value = serde_json::from_slice(&gltf::Glb::from_slice(&bytes).unwrap().json).unwrap();
        // The crate's checks would refuse instancing, and it cannot read a scene without nodes.
        let file = document["nodes"].is_array().then(|| gltf::Gltf::from_slice_without_validation(&bytes).unwrap());
        let roots = file.iter().flat_map(|file| file.default_scene().unwrap().nodes().map(move |node| (file, node)));
        let roots = roots.flat_map(|(file, node)| read(file, &document, &node, DMat4::IDENTITY)).collect();
        Self { roots, report: project.json(&format!("{name}.json")), warnings: outcome.stderr }
    }

    pub fn buildings(&self) -> impl Iterator<Item = &Node> {
        self.roots.iter().filter(|node| node.extras["footprint"].is_array())
    }

    #[track_caller]
    pub fn building_at(&self, east: f64, north: f64) -> &Node {
        self.buildings().find(|node| node.covers(DVec2::new(east, north))).expect("a building")
    }

    #[track_caller]
    pub fn find(&self, id: &str) -> &Node {
        self.roots.iter().find(|node| node.extras["id"] == id).unwrap_or_else(|| panic!("no node has the id {id}"))
    }

    pub fn of_rule(&self, rule: &str) -> Vec<&Node> {
        self.roots.iter().filter(|node| node.extras["rule"] == rule).collect()
    }

    /// What the report says of a rule.
    #[track_caller]
    pub fn tally(&self, rule: &str) -> &Value {
        list(&self.report["rules"]).find(|tally| tally["name"] == rule).unwrap()
    }

    /// The status of each edit.
    pub fn statuses(&self) -> Vec<&str> {
        list(&self.report["edits"]).map(|edit| text(&edit["status"])).collect()
    }
}
