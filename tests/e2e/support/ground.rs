//! The ground's GLB, read with the `gltf` crate.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec2};
use serde_json::Value;

use super::city::{City, text};
use super::triangles::{crossing, normal};

pub struct Triangle {
    /// East, north and height.
    pub corners: [DVec3; 3],
    pub uvs: [Vec2; 3],
    /// Of the vertex colours.
    pub lowest_alpha: f32,
    pub kind: String,
    pub material: String,
    pub surface: String,
}

pub struct Ground {
    pub triangles: Vec<Triangle>,
    pub document: Value,
}

impl Triangle {
    pub fn centre(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / 3.0
    }

    pub fn normal(&self) -> DVec3 {
        normal(self.corners)
    }

    fn weights(&self, place: DVec2) -> DVec3 {
        let [a, b, c] = self.corners.map(|corner| corner.truncate() - place);
        let weights = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
        weights / weights.element_sum()
    }

    /// How its UV changes for a step on the map.
    pub fn uv_step(&self, step: DVec2) -> Vec2 {
        let change = self.weights(self.centre().truncate() + step) - self.weights(self.centre().truncate());
        (0..3).map(|corner| self.uvs[corner] * change[corner] as f32).sum()
    }
}

impl Ground {
    #[track_caller]
    pub fn of(city: &City, options: &str) -> Self {
        city.project
            .line(format!("bake-ground layout.geojson -o ground.glb --report ground.json {options}").trim())
            .succeeds();
        let bytes = city.project.read("ground.glb");
        let file = gltf::Gltf::from_slice(&bytes).unwrap();
        let mut triangles = Vec::new();
        for node in file.nodes() {
            let [x, y, z] = node.transform().decomposed().0.map(f64::from);
            for primitive in node.mesh().unwrap().primitives() {
                let reader = primitive.reader(|_| file.blob.as_deref());
                let on_map = |[east, up, south]: [f32; 3]| {
                    DVec3::new(x + f64::from(east), -z - f64::from(south), y + f64::from(up))
                };
                let positions: Vec<DVec3> = reader.read_positions().unwrap().map(on_map).collect();
                let uvs: Vec<Vec2> = reader.read_tex_coords(0).unwrap().into_f32().map(Vec2::from).collect();
                let colours: Vec<[f32; 4]> =
                    reader.read_colors(0).into_iter().flat_map(|colours| colours.into_rgba_f32()).collect();
                let indices: Vec<usize> =
                    reader.read_indices().unwrap().into_u32().map(|index| index as usize).collect();
                let extras: Value =
                    serde_json::from_str(primitive.material().extras().as_ref().unwrap().get()).unwrap();
                triangles.extend(indices.as_chunks::<3>().0.iter().map(|corners| {
                    Triangle {
                        corners: corners.map(|corner| positions[corner]),
                        uvs: corners.map(|corner| uvs[corner]),
                        lowest_alpha: corners
                            .iter()
                            .filter_map(|&corner| colours.get(corner))
                            .fold(1.0, |lowest, colour| colour[3].min(lowest)),
                        kind: text(&extras["kind"]).to_owned(),
                        material: primitive.material().name().unwrap().to_owned(),
                        surface: text(&extras["surface"]).to_owned(),
                    }
                }));
            }
        }
        Self { triangles, document: serde_json::from_slice(&gltf::Glb::from_slice(&bytes).unwrap().json).unwrap() }
    }

    /// Everything but markings on the vertical line through a place, from the top down.
    pub fn layers(&self, east: f64, north: f64) -> Vec<(f64, &Triangle)> {
        // Off any edge that lies along a round number.
        let place = DVec2::new(east + 1.3e-4, north + 0.7e-4);
        let hit = |triangle| {
            let weights = Triangle::weights(triangle, place);
            (weights.is_finite() && weights.min_element() >= 0.0)
                .then(|| (weights.dot(triangle.corners.map(|corner| corner.z).into()), triangle))
        };
        let mut layers: Vec<(f64, &Triangle)> =
            self.triangles.iter().filter(|triangle| triangle.kind != "marking").filter_map(hit).collect();
        layers.sort_by(|a, b| b.0.total_cmp(&a.0));
        layers
    }

    #[track_caller]
    pub fn top(&self, east: f64, north: f64) -> &Triangle {
        self.layers(east, north)[0].1
    }

    #[track_caller]
    pub fn height(&self, east: f64, north: f64) -> f64 {
        self.layers(east, north)[0].0
    }

    pub fn markings(&self) -> impl Iterator<Item = &Triangle> {
        self.triangles.iter().filter(|triangle| triangle.kind == "marking")
    }

    /// The middles of the edges that no other triangle runs back along.
    pub fn open_edges(&self) -> Vec<DVec3> {
        let mut balance = HashMap::<_, (i32, DVec3)>::new();
        for triangle in self.triangles.iter().filter(|triangle| triangle.kind != "marking") {
            for [from, to] in [[0, 1], [1, 2], [2, 0]].map(|ends| ends.map(|end| triangle.corners[end])) {
                // Offset, since the grid's own points would lie on the borders between these cells.
                let [a, b] = [from, to].map(|end| (end * 2000.0 + 0.37).floor().as_i64vec3().to_array());
                balance.entry((a.min(b), a.max(b))).or_insert((0, from.midpoint(to))).0 += a.cmp(&b) as i32;
            }
        }
        balance.into_values().filter(|(count, _)| *count != 0).map(|(_, middle)| middle).collect()
    }

    /// The triangles that a segment passes through.
    fn hits(&self, from: DVec3, to: DVec3) -> impl Iterator<Item = &Triangle> {
        self.triangles.iter().filter(move |triangle| crossing(triangle.corners, from, to).is_some())
    }

    pub fn blocks(&self, from: DVec3, to: DVec3) -> bool {
        self.hits(from, to).next().is_some()
    }

    /// Whether a renderer that culls back faces would draw anything along a line of sight.
    pub fn shows_a_front(&self, from: DVec3, to: DVec3) -> bool {
        self.hits(from, to).any(|triangle| triangle.normal().dot(to - from) < 0.0)
    }
}
