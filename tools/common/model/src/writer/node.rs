//! Nodes, their GPU instances, and skins.

use std::collections::BTreeMap;

use anyhow::Result;
use glam::{DMat4, DQuat, DVec3, Mat4, Quat, Vec3, Vec4};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::buffer_view::Usage;
use super::document::{AccessorId, MeshId, NodeId, SkinId, push};
use super::{Glb, widen};

const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// A node of the scene graph.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// May be empty.
    pub name: String,
    /// Into its parent's space.
    pub transform: Transform,
    /// What it draws.
    pub mesh: Option<MeshId>,
    /// The skin that deforms the mesh.
    pub skin: Option<SkinId>,
    /// If there are any, the mesh is drawn once at each, in the node's space. The file then needs
    /// EXT_mesh_gpu_instancing.
    pub instances: Vec<Transform>,
    /// The nodes below.
    pub children: Vec<NodeId>,
    /// Left out if null.
    pub extras: Value,
    /// The data of extensions that a reader may ignore, by name.
    pub extensions: BTreeMap<&'static str, Value>,
}

/// A transform in the parts that an animation can drive: scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In metres.
    pub translation: DVec3,
    /// Of unit length.
    pub rotation: DQuat,
    /// Along the node's own axes.
    pub scale: DVec3,
}

/// The joints that deform a mesh.
#[derive(Clone, Debug)]
pub struct Skin {
    /// May be empty.
    pub name: String,
    /// The node above all the joints, which may be one of them.
    pub skeleton: NodeId,
    /// Each joint, with the inverse of its world transform in the bind pose.
    pub joints: Vec<(NodeId, Mat4)>,
}

/// Its JSON parts are kept as text, which takes far less memory than a `Value`.
#[derive(Serialize)]
pub struct NodeJson {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    translation: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rotation: Option<[f64; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mesh: Option<MeshId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skin: Option<SkinId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<NodeId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extras: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extensions: Option<Box<RawValue>>,
}

fn to_text(json: &impl Serialize) -> Box<RawValue> {
    to_raw_value(json).expect("its keys are strings")
}

impl NodeJson {
    /// Gives it those of some extras that it lacks.
    pub fn inherit(&mut self, extras: &Map<String, Value>) -> Result<()> {
        let mut own: Value = self.extras.as_deref().map_or("null", RawValue::get).parse()?;
        for (key, value) in extras {
            if own[key].is_null() {
                own[key] = value.clone();
            }
        }
        self.extras = Some(to_text(&own));
        Ok(())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SkinJson {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    skeleton: NodeId,
    joints: Vec<NodeId>,
    inverse_bind_matrices: AccessorId,
}

impl Default for Transform {
    fn default() -> Self {
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }
}

impl Transform {
    /// A translation alone.
    pub fn at(translation: DVec3) -> Self {
        Self { translation, ..Self::default() }
    }

    /// A translation in single precision, which is written with no more digits than it has.
    pub fn at_f32(translation: Vec3) -> Self {
        Self::from_f32(translation, Quat::IDENTITY, Vec3::ONE)
    }

    /// A transform in single precision, which is written with no more digits than it has.
    pub fn from_f32(translation: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self {
            translation: translation.to_array().map(widen).into(),
            rotation: DQuat::from_array(rotation.to_array().map(widen)),
            scale: scale.to_array().map(widen).into(),
        }
    }

    /// The transform nearest to a matrix, in single precision. Shear is lost, and a singular matrix keeps only its
    /// translation.
    pub fn nearest_to(matrix: DMat4) -> Self {
        let translation = matrix.w_axis.truncate().as_vec3();
        if !matrix.determinant().is_normal() {
            return Self::at_f32(translation);
        }
        let (scale, rotation, _) = matrix.to_scale_rotation_translation();
        Self::from_f32(translation, rotation.normalize().as_quat(), scale.as_vec3())
    }

    /// As one matrix.
    pub fn matrix(self) -> DMat4 {
        DMat4::from_scale_rotation_translation(self.scale, self.rotation.normalize(), self.translation)
    }
}

impl Node {
    /// An empty node at its parent's origin.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

impl Glb {
    /// Adds a node, after its children.
    pub fn node(&mut self, node: Node) -> NodeId {
        let Node { name, transform, mesh, skin, instances, children, extras, mut extensions } = node;
        if mesh.is_some() && !instances.is_empty() {
            extensions.insert(INSTANCING, self.store_instances(&instances));
        }
        for extension in extensions.keys() {
            self.document.declare(extension);
        }

        let Transform { translation, rotation, scale } = transform;
        let json = NodeJson {
            name,
            translation: (translation != DVec3::ZERO).then_some(translation.into()),
            rotation: (rotation != DQuat::IDENTITY).then_some(rotation.into()),
            scale: (scale != DVec3::ONE).then_some(scale.into()),
            mesh,
            skin,
            children,
            extras: (!extras.is_null()).then(|| to_text(&extras)),
            extensions: (!extensions.is_empty()).then(|| to_text(&extensions)),
        };
        NodeId(push(&mut self.document.nodes, json))
    }

    /// Adds a skin, after its joints.
    pub fn skin(&mut self, Skin { name, skeleton, joints }: Skin) -> SkinId {
        let (joints, matrices): (Vec<NodeId>, Vec<Mat4>) = joints.into_iter().unzip();
        let inverse_bind_matrices = self.accessor(Usage::Data("inverse bind matrices"), &matrices);
        SkinId(push(&mut self.document.skins, SkinJson { name, skeleton, joints, inverse_bind_matrices }))
    }

    /// A reader without the extension would draw one mesh in place of all, so it is required.
    fn store_instances(&mut self, instances: &[Transform]) -> Value {
        self.document.require(INSTANCING);
        let translations: Vec<Vec3> = instances.iter().map(|instance| instance.translation.as_vec3()).collect();
        let rotations: Vec<Vec4> = instances.iter().map(|instance| instance.rotation.as_quat().into()).collect();
        let scales: Vec<Vec3> = instances.iter().map(|instance| instance.scale.as_vec3()).collect();
        json!({"attributes": {
            "TRANSLATION": self.accessor(Usage::Data("instance translations"), &translations),
            "ROTATION": self.accessor(Usage::Data("instance rotations"), &rotations),
            "SCALE": self.accessor(Usage::Data("instance scales"), &scales),
        }})
    }
}
