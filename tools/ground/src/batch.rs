//! A tile's triangles, gathered by material.

use std::collections::BTreeMap;

use bakehouse_city::in_world;
use foldhash::HashMap;
use glam::{DVec2, DVec3, Vec2, Vec3, Vec4};
use serde::Serialize;

/// A material's `extras.kind`.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Road,
    Junction,
    Sidewalk,
    Curb,
    Block,
    Marking,
}

/// What a triangle is drawn with.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Look {
    pub kind: Kind,
    /// An index into [`crate::Styles::materials`].
    pub material: usize,
}

/// Positions and normals are east, north and up.
#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub position: DVec3,
    pub normal: DVec3,
    pub uv: DVec2,
    pub colour: Vec4,
}

impl Vertex {
    pub fn lerp(self, other: Self, share: f64) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            normal: self.normal.lerp(other.normal, share),
            uv: self.uv.lerp(other.uv, share),
            colour: self.colour.lerp(other.colour, share as f32),
        }
    }
}

/// Anticlockwise from the front.
pub struct Triangle {
    pub look: Look,
    pub corners: [Vertex; 3],
}

impl Triangle {
    pub fn centre(&self) -> DVec2 {
        self.corners.iter().map(|corner| corner.position.truncate()).sum::<DVec2>() / 3.0
    }

    /// A convex polygon.
    pub fn fan(look: Look, corners: &[Vertex]) -> impl Iterator<Item = Self> {
        (2..corners.len()).map(move |last| Self { look, corners: [corners[0], corners[last - 1], corners[last]] })
    }

    /// A flat face, with a texture that repeats every `size_m` and runs level.
    pub fn facet(look: Look, corners: [DVec3; 4], size_m: f64) -> impl Iterator<Item = Self> {
        let normal = (corners[2] - corners[0]).cross(corners[3] - corners[1]).normalize_or(DVec3::Z);
        let right = DVec3::Z.cross(normal).normalize_or(DVec3::X);
        let uv = |position: DVec3| DVec2::new(position.dot(right), position.dot(right.cross(normal))) / size_m;
        let whole = uv(corners[0]).floor();
        let corners = corners.map(|position| Vertex { position, normal, uv: uv(position) - whole, colour: Vec4::ONE });
        [[0, 1, 2], [0, 2, 3]]
            .into_iter()
            .map(move |triangle| Self { look, corners: triangle.map(|corner| corners[corner]) })
    }
}

/// In the world's axes, from the tile's origin.
#[derive(Default)]
pub struct Batch {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Empty if all are white.
    pub colours: Vec<Vec4>,
    pub triangles: Vec<[u32; 3]>,
    numbers: HashMap<[u32; 9], u32>,
}

pub struct Batches {
    pub origin: DVec2,
    by_look: BTreeMap<Look, Batch>,
}

impl Batches {
    pub fn new(origin: DVec2) -> Self {
        Self { origin, by_look: BTreeMap::new() }
    }

    /// Leaves out a triangle with two corners in one place.
    pub fn add(&mut self, Triangle { look, corners }: &Triangle) {
        let positions =
            corners.map(|corner| in_world(corner.position.truncate() - self.origin, corner.position.z).as_vec3());
        if positions[0] == positions[1] || positions[1] == positions[2] || positions[2] == positions[0] {
            return;
        }
        let batch = self.by_look.entry(*look).or_default();
        let triangle = [0, 1, 2].map(|corner| {
            let Vertex { normal, uv, colour, .. } = corners[corner];
            let position = positions[corner];
            let normal = in_world(normal.truncate(), normal.z).normalize_or(DVec3::Y).as_vec3();
            let uv = uv.as_vec2();
            let key =
                [position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x, uv.y, colour.element_sum()];
            *batch.numbers.entry(key.map(f32::to_bits)).or_insert_with(|| {
                batch.positions.push(position);
                batch.normals.push(normal);
                batch.uvs.push(uv);
                batch.colours.push(colour);
                batch.positions.len() as u32 - 1
            })
        });
        batch.triangles.push(triangle);
    }

    /// Frees what was needed only while adding.
    pub fn finished(mut self) -> Self {
        for batch in self.by_look.values_mut() {
            batch.numbers = HashMap::default();
            if batch.colours.iter().all(|&colour| colour == Vec4::ONE) {
                batch.colours = Vec::new();
            }
            batch.positions.shrink_to_fit();
            batch.normals.shrink_to_fit();
            batch.uvs.shrink_to_fit();
            batch.triangles.shrink_to_fit();
        }
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Look, &Batch)> {
        self.by_look.iter()
    }

    pub fn into_batches(self) -> impl Iterator<Item = (Look, Batch)> {
        self.by_look.into_iter()
    }
}
