//! The props' nodes and meshes, and their animation, as a GLB.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_model::writer::{Glb, short_numbers};
use bakehouse_model::{Instance, Model, Primitive};
use glam::{DMat4, Quat, Vec3, Vec4};
use serde_json::{Value, json};

use crate::Debris;
use crate::materials::Materials;

const UV_SETS: [&str; 4] = ["TEXCOORD_0", "TEXCOORD_1", "TEXCOORD_2", "TEXCOORD_3"];
const COLOUR_SETS: [&str; 4] = ["COLOR_0", "COLOR_1", "COLOR_2", "COLOR_3"];

/// A node's transform, in the parts that an animation can drive.
#[derive(Clone, Copy)]
pub struct Parts {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Parts {
    /// The nearest to a matrix, which may shear or flatten.
    fn of(matrix: DMat4) -> Self {
        let translation = matrix.w_axis.truncate().as_vec3();
        if !matrix.determinant().is_normal() {
            return Self { translation, rotation: Quat::IDENTITY, scale: Vec3::ONE };
        }
        let (scale, rotation, _) = matrix.to_scale_rotation_translation();
        Self { translation, rotation: rotation.normalize().as_quat(), scale: scale.as_vec3() }
    }

    fn matrix(self) -> DMat4 {
        let rotation = self.rotation.as_dquat().normalize();
        DMat4::from_scale_rotation_translation(self.scale.as_dvec3(), rotation, self.translation.as_dvec3())
    }
}

/// Where a node is in the world, at rest.
pub fn rest(model: &Model, node: usize) -> Parts {
    Parts::of(model.nodes[node].world)
}

impl Debris<'_> {
    /// The whole file. `image` gives the bytes of one of the model's images.
    pub fn glb<'a>(&self, image: &dyn Fn(usize) -> Result<Cow<'a, [u8]>>) -> Result<Vec<u8>> {
        let mut glb = Glb::new("bake-debris", false);
        let materials = Materials::write(self.model, &mut glb, image)?;
        let instances = self.model.instances.iter().map(|instance| (instance.node, instance)).collect();
        let mut writer = Writer { glb, model: self.model, materials, instances, meshes: BTreeMap::new() };
        let times = writer.glb.times(&self.frames.iter().map(|frame| frame.seconds as f32).collect::<Vec<_>>());
        let (mut roots, mut channels, mut samplers) = (Vec::new(), Vec::new(), Vec::new());
        for (prop, track) in self.props.iter().zip(&self.tracks) {
            let (mut rest, centre) = (rest(self.model, prop.node), prop.hull.centre);
            // Between keys a node turns about its origin, so one that is far from the prop would swing it about.
            if rest.translation.distance(centre) > prop.hull.radius {
                rest.translation = centre;
            }
            let node = writer.tree(prop.node, rest);
            let places: Vec<Vec3> = track.poses.iter().map(|pose| pose.carry(rest.translation, centre)).collect();
            let turns: Vec<Vec4> = track.poses.iter().map(|it| (it.turn * rest.rotation).normalize().into()).collect();
            let keys =
                [("translation", writer.glb.data("places", &places)), ("rotation", writer.glb.data("turns", &turns))];
            for (path, output) in keys {
                channels.push(json!({"sampler": samplers.len(), "target": {"node": node, "path": path}}));
                samplers.push(json!({"input": times, "output": output}));
            }
            roots.push(node);
        }
        writer.glb.push("animations", json!({"name": "debris", "channels": channels, "samplers": samplers}));
        writer.glb.scene(&roots, json!({}));
        writer.glb.finish()
    }
}

struct Writer<'a> {
    glb: Glb,
    model: &'a Model,
    materials: Materials,
    /// By node.
    instances: BTreeMap<usize, &'a Instance>,
    /// The model's meshes that were written unchanged, which nodes can share.
    meshes: BTreeMap<usize, usize>,
}

impl Writer<'_> {
    /// Writes a node and all below it, children first.
    fn tree(&mut self, top: usize, parts: Parts) -> usize {
        let mut order = vec![(top, parts, parts.matrix())];
        let mut next = 0;
        while let Some(&(node, _, world)) = order.get(next) {
            for &child in &self.model.nodes[node].children {
                let local = Parts::of(world.inverse() * self.model.nodes[child].world);
                order.push((child, local, world * local.matrix()));
            }
            next += 1;
        }
        let mut written = BTreeMap::new();
        for (node, parts, world) in order.into_iter().rev() {
            let source = &self.model.nodes[node];
            let mut entry = json!({
                "name": source.name,
                "translation": short_numbers(&parts.translation.to_array()),
                "rotation": short_numbers(&parts.rotation.to_array()),
                "scale": short_numbers(&parts.scale.to_array()),
            });
            if !source.extras.is_null() {
                entry["extras"] = source.extras.clone();
            }
            if !source.children.is_empty() {
                entry["children"] = source.children.iter().map(|child| json!(written[child])).collect();
            }
            if let Some(mesh) = self.instances.get(&node).copied().and_then(|instance| self.mesh(instance, world)) {
                entry["mesh"] = json!(mesh);
            }
            written.insert(node, self.glb.push("nodes", entry));
        }
        written[&top]
    }

    /// What the node's transform, now `world`, no longer does is applied to a copy of the mesh.
    fn mesh(&mut self, instance: &Instance, world: DMat4) -> Option<usize> {
        let (source, left_over) = (&self.model.meshes[instance.mesh], world.inverse() * instance.transform);
        let is_unchanged = left_over.abs_diff_eq(DMat4::IDENTITY, 1e-4);
        if source.primitives.is_empty() {
            return None;
        } else if is_unchanged && let Some(&mesh) = self.meshes.get(&instance.mesh) {
            return Some(mesh);
        }
        let primitive =
            |it: &Primitive| if is_unchanged { self.primitive(it) } else { self.primitive(&it.transformed(left_over)) };
        let primitives: Vec<Value> = source.primitives.iter().map(primitive).collect();
        let mesh = self.glb.push("meshes", json!({"name": source.name, "primitives": primitives}));
        if is_unchanged {
            self.meshes.insert(instance.mesh, mesh);
        }
        Some(mesh)
    }

    fn primitive(&mut self, primitive: &Primitive) -> Value {
        let glb = &mut self.glb;
        let mut attributes = json!({"POSITION": glb.positions(&primitive.mesh.positions)});
        if let Some(normals) = &primitive.normals {
            let normals: Vec<Vec3> = normals.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
            attributes["NORMAL"] = json!(glb.attribute("NORMAL", &normals));
            if let Some(tangents) = &primitive.tangents {
                let mended = |tangent: &Vec4| tangent.truncate().normalize_or(Vec3::X).extend(tangent.w);
                attributes["TANGENT"] =
                    json!(glb.attribute("TANGENT", &tangents.iter().map(mended).collect::<Vec<_>>()));
            }
        }
        for (name, uvs) in UV_SETS.into_iter().zip(&primitive.uv_sets) {
            attributes[name] = json!(glb.attribute(name, uvs));
        }
        for (name, colours) in COLOUR_SETS.into_iter().zip(&primitive.colour_sets) {
            let colours: Vec<Vec4> = colours.iter().map(|colour| colour.clamp(Vec4::ZERO, Vec4::ONE)).collect();
            attributes[name] = json!(glb.attribute(name, &colours));
        }
        let (indices, material) = (glb.indices(&primitive.mesh.triangles), self.materials.index(primitive.material));
        json!({"attributes": attributes, "indices": indices, "material": material})
    }
}
