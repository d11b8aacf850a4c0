//! Kits and props that are made of boxes.

use serde_json::{Value, json};

use super::Project;
use super::buildings::TestBuilding;
use super::city::{City, feature, rectangle, street};
use super::scene::Scene;

/// The lowest corner, the highest, and the name of the material.
pub type Cuboid<'a> = ([f32; 3], [f32; 3], &'a str);

pub const WALL: Cuboid = ([-1.5, 0.0, -0.2], [1.5, 3.0, 0.0], "brick");
pub const WINDOW: Cuboid = ([-0.6, 1.0, -0.1], [0.6, 2.3, 0.04], "glass");
pub const DOOR: Cuboid = ([-0.55, 0.0, -0.1], [0.55, 2.2, 0.04], "wood");

const KIT: &str = "name = 'plain'
[[module]]
model = 'kit/window_wall.glb'
[[module]]
model = 'kit/door_wall.glb'
role = 'door'
";

pub fn cuboids(cuboids: &[Cuboid]) -> TestBuilding {
    let mut model = TestBuilding::default();
    for &(low, high, name) in cuboids {
        let shade = name.len() as f32 / 16.0;
        model.add_box_of(
            low,
            high,
            json!({"name": name, "pbrMetallicRoughness": {"baseColorFactor": [shade, 0.3, 0.2, 1]}}),
        );
    }
    model
}

pub fn model(project: &Project, name: &str, parts: &[Cuboid]) {
    project.write(name, cuboids(parts).finish());
}

/// A box that stands on its origin, by its width, height and depth.
pub fn prop(project: &Project, name: &str, [x, y, z]: [f32; 3]) {
    model(project, name, &[([-x / 2.0, 0.0, -z / 2.0], [x / 2.0, y, z / 2.0], "iron")]);
}

/// Writes `kit.toml`, with a wall, a door and some more lines.
pub fn kit(project: &Project, more: &str) {
    model(project, "kit/window_wall.glb", &[WALL, WINDOW]);
    model(project, "kit/door_wall.glb", &[WALL, DOOR]);
    project.write("kit.toml", format!("{KIT}{more}"));
}

/// One street along the X axis. Its sidewalks are from 4 to 8 m from its middle, and its blocks reach to 40 m.
pub fn high_street() -> Vec<Value> {
    vec![
        street("high", json!([[-60, 0], [60, 0]]), json!({"width": 8, "sidewalk": 4})),
        rectangle("edge", [-60.0, -40.0, 60.0, 40.0], json!({"kind": "boundary"})),
    ]
}

pub fn footprint(id: &str, corners: Value, mut properties: Value) -> Value {
    let mut ring = corners.as_array().unwrap().clone();
    ring.push(ring[0].clone());
    properties["kind"] = "building".into();
    feature("Polygon", json!([ring]), id, properties)
}

impl City {
    /// With [`kit`], as `buildings.glb`.
    #[track_caller]
    pub fn buildings(&self, more: &str, options: &str) -> Scene {
        kit(&self.project, more);
        Scene::bake(&self.project, &format!("bake-buildings layout.geojson --kit kit.toml {options}"), "buildings")
    }

    /// Writes `props.toml`, and a few models that it may name.
    pub fn rules(&self, rules: &str) {
        prop(&self.project, "post.glb", [0.3, 4.0, 0.3]);
        prop(&self.project, "bin.glb", [0.6, 1.0, 0.6]);
        prop(&self.project, "bench.glb", [1.8, 0.8, 0.6]);
        self.project.write("props.toml", rules);
    }

    #[track_caller]
    pub fn props(&self, rules: &str, options: &str) -> Scene {
        self.rules(rules);
        Scene::bake(&self.project, &format!("bake-props layout.geojson --rules props.toml {options}"), "props")
    }
}
