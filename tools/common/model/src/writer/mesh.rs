//! Meshes: vertex attributes, and the triangles or lines between the vertices.

use std::collections::BTreeMap;

use bakehouse_geometry::Bounds;
use glam::{Vec2, Vec3, Vec4};
use serde::Serialize;
use serde_json::Value;

use super::Glb;
use super::accessor::{AccessorElement, Unorm8x4, Unorm16x2};
use super::buffer_view::Usage;
use super::document::{AccessorId, MaterialId, MeshId, push};

const LINES_MODE: u32 = 1;

/// The geometry that a node draws.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// May be empty.
    pub name: String,
    /// Primitives without indices are left out.
    pub primitives: Vec<Primitive>,
    /// Left out if null.
    pub extras: Value,
}

/// Geometry of one material. Each attribute is empty, or has a value for every position.
#[derive(Clone, Debug, Default)]
pub struct Primitive {
    /// In metres, in the node's space.
    pub positions: Vec<Vec3>,
    /// Of unit length.
    pub normals: Vec<Vec3>,
    /// Of unit length, with 1 or -1 in `w`.
    pub tangents: Vec<Vec4>,
    /// With V running down the image.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Whether UVs are stored in 16 bits. They must then lie from 0 to 1.
    pub quantizes_uvs: bool,
    /// Linear RGBA, from 0 to 1.
    pub colour_sets: Vec<Vec<Vec4>>,
    /// For a mesh whose node has a skin.
    pub skinning: Option<Skinning>,
    /// How far its one morph target moves each vertex at full weight. The weight at rest is zero.
    pub morph_offsets: Vec<Vec3>,
    /// What that target adds to each normal.
    pub morph_normals: Vec<Vec3>,
    /// What is drawn between the vertices.
    pub indices: Indices,
    /// Without one, a reader uses glTF's default.
    pub material: Option<MaterialId>,
}

/// The four joints that move each vertex.
#[derive(Clone, Debug)]
pub struct Skinning {
    /// Indices into the skin's joints; 0 where the weight is zero.
    pub joints: Vec<[u16; 4]>,
    /// They sum to 255.
    pub weights: Vec<[u8; 4]>,
}

/// What is drawn between a primitive's vertices.
#[derive(Clone, Debug)]
pub enum Indices {
    /// Anticlockwise seen from the front.
    Triangles(Vec<[u32; 3]>),
    /// Separate segments.
    Lines(Vec<[u32; 2]>),
}

#[derive(Serialize)]
pub struct MeshJson {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    primitives: Vec<PrimitiveJson>,
    #[serde(skip_serializing_if = "Value::is_null")]
    extras: Value,
}

#[derive(Serialize)]
struct PrimitiveJson {
    attributes: BTreeMap<String, AccessorId>,
    indices: AccessorId,
    #[serde(skip_serializing_if = "Option::is_none")]
    material: Option<MaterialId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    targets: Vec<MorphTargetJson>,
}

#[derive(Serialize)]
struct MorphTargetJson {
    #[serde(rename = "POSITION")]
    position: AccessorId,
    #[serde(rename = "NORMAL", skip_serializing_if = "Option::is_none")]
    normal: Option<AccessorId>,
}

impl Default for Indices {
    fn default() -> Self {
        Self::Triangles(Vec::new())
    }
}

impl Indices {
    fn flattened(&self) -> &[u32] {
        match self {
            Self::Triangles(triangles) => triangles.as_flattened(),
            Self::Lines(lines) => lines.as_flattened(),
        }
    }
}

impl Mesh {
    /// A mesh of one primitive.
    pub fn new(name: impl Into<String>, primitive: Primitive) -> Self {
        Self { name: name.into(), primitives: vec![primitive], extras: Value::Null }
    }
}

impl Glb {
    /// Adds a mesh, unless it draws nothing, which glTF does not allow.
    pub fn mesh(&mut self, Mesh { name, primitives, extras }: Mesh) -> Option<MeshId> {
        let drawn = primitives.iter().filter(|primitive| !primitive.indices.flattened().is_empty());
        let primitives: Vec<PrimitiveJson> = drawn.map(|primitive| self.store_primitive(primitive)).collect();
        (!primitives.is_empty()).then(|| MeshId(push(&mut self.document.meshes, MeshJson { name, primitives, extras })))
    }

    fn store_primitive(&mut self, primitive: &Primitive) -> PrimitiveJson {
        let positions = self.store_positions("POSITION", &primitive.positions);
        let mut attributes = BTreeMap::from([("POSITION".to_owned(), positions)]);
        attributes.extend(self.store_attribute("NORMAL", None, &primitive.normals));
        attributes.extend(self.store_attribute("TANGENT", None, &primitive.tangents));
        for (set, uvs) in primitive.uv_sets.iter().enumerate() {
            attributes.extend(if primitive.quantizes_uvs {
                let quantize = |uv: &Vec2| Unorm16x2((uv * f32::from(u16::MAX)).round().as_u16vec2().into());
                self.store_attribute("TEXCOORD", Some(set), &uvs.iter().map(quantize).collect::<Vec<_>>())
            } else {
                self.store_attribute("TEXCOORD", Some(set), uvs)
            });
        }
        for (set, colours) in primitive.colour_sets.iter().enumerate() {
            attributes.extend(self.store_attribute("COLOR", Some(set), colours));
        }
        if let Some(Skinning { joints, weights }) = &primitive.skinning {
            attributes.extend(self.store_joints(joints));
            attributes.extend(self.store_attribute::<Unorm8x4>("WEIGHTS", Some(0), bytemuck::cast_slice(weights)));
        }

        let (usage, mode) = match primitive.indices {
            Indices::Triangles(_) => (Usage::TriangleIndices, None),
            Indices::Lines(_) => (Usage::LineIndices, Some(LINES_MODE)),
        };
        let indices = self.store_indices(usage, primitive.indices.flattened());
        let offsets = &primitive.morph_offsets;
        let target = (!offsets.is_empty()).then(|| MorphTargetJson {
            position: self.store_positions("morph", offsets),
            normal: self.store_attribute("morph normal", None, &primitive.morph_normals).map(|(_, normal)| normal),
        });
        PrimitiveJson { attributes, indices, material: primitive.material, mode, targets: Vec::from_iter(target) }
    }

    fn store_positions(&mut self, group: &'static str, positions: &[Vec3]) -> AccessorId {
        let Bounds { min, max } = Bounds::around(positions.iter().copied());
        self.bounded_accessor(Usage::Attribute(group, 0), positions, [min.as_ref(), max.as_ref()])
    }

    fn store_attribute<T: AccessorElement>(
        &mut self,
        semantic: &'static str,
        set: Option<usize>,
        values: &[T],
    ) -> Option<(String, AccessorId)> {
        let name = set.map_or(semantic.to_owned(), |set| format!("{semantic}_{set}"));
        (!values.is_empty()).then(|| (name, self.accessor(Usage::Attribute(semantic, set.unwrap_or(0)), values)))
    }

    /// Stores joint indices, in 8 bits where they fit.
    fn store_joints(&mut self, joints: &[[u16; 4]]) -> Option<(String, AccessorId)> {
        match joints.as_flattened().iter().map(|&joint| u8::try_from(joint)).collect::<Result<Vec<u8>, _>>() {
            Ok(bytes) => self.store_attribute("JOINTS", Some(0), bytes.as_chunks::<4>().0),
            Err(_) => self.store_attribute("JOINTS", Some(0), joints),
        }
    }

    /// Stores indices, in 16 bits where they fit. The largest 16-bit value restarts a strip, so it is no index.
    fn store_indices(&mut self, usage: Usage, indices: &[u32]) -> AccessorId {
        if indices.iter().all(|&index| index < u32::from(u16::MAX)) {
            self.accessor(usage, &indices.iter().map(|&index| index as u16).collect::<Vec<_>>())
        } else {
            self.accessor(usage, indices)
        }
    }
}
