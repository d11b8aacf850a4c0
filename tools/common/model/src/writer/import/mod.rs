//! Copies a model that was read, in whatever format, into a file that is being written.

mod materials;

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_texture::srgb;
use glam::{DMat4, DVec3, Vec3, Vec4};
use serde_json::Value;

use self::materials::Materials;
use super::{Glb, Indices, Mesh, MeshId, Node, NodeId, Primitive, Transform};
use crate::{Instance, Model, ModelMesh};

/// A mesh is shared as it is while its node's transform is this near to the one that the source gave it.
pub const MAX_TRANSFORM_ERROR: f64 = 1e-4;

/// Gives the file of one of a model's images, as [`Model::image_bytes`] does.
type ReadImage<'a> = Box<dyn Fn(usize) -> Result<Cow<'a, [u8]>> + 'a>;

/// Copies one model into one file. Each mesh, material and image is stored once, when it is first needed.
pub struct Import<'a> {
    model: &'a Model,
    materials: Materials<'a>,
    /// The model's meshes that were stored unchanged.
    meshes: BTreeMap<usize, Option<MeshId>>,
}

impl<'a> Import<'a> {
    /// `read_image` gives the file of one of the model's images, as [`Model::image_bytes`] does.
    pub fn new(model: &'a Model, read_image: impl Fn(usize) -> Result<Cow<'a, [u8]>> + 'a) -> Self {
        Self { model, materials: Materials::new(model, Box::new(read_image)), meshes: BTreeMap::new() }
    }

    /// Stores a material's images, and gives the material, to be changed and then added with [`Glb::material`].
    pub fn material(&mut self, glb: &mut Glb, index: usize) -> Result<crate::Material> {
        self.materials.converted(glb, index)
    }

    /// A primitive whose material is one of the model's.
    pub(super) fn primitive(&mut self, glb: &mut Glb, source: crate::Primitive) -> Result<Primitive> {
        let material = Some(self.materials.get(glb, source.material)?);
        Ok(Primitive { material, ..source.into() })
    }

    /// All that the model draws as one mesh in metres, which any number of nodes or GPU instances can then place.
    pub fn merged_mesh(&mut self, glb: &mut Glb, name: &str) -> Result<Option<MeshId>> {
        let mut primitives = Vec::new();
        for instance in &self.model.instances {
            primitives.extend(self.convert_primitives(glb, instance.mesh, instance.transform)?);
        }
        Ok(glb.mesh(Mesh { name: name.to_owned(), primitives, extras: Value::Null }))
    }

    /// Some of the triangles that an instance draws, counted through its primitives in rising order, as a mesh that is
    /// measured from `origin` in the world.
    pub fn cut_mesh(
        &mut self,
        glb: &mut Glb,
        instance: &Instance,
        mut triangles: &[u32],
        origin: DVec3,
    ) -> Result<Option<MeshId>> {
        let ModelMesh { name, extras, primitives: sources, .. } = &self.model.meshes[instance.mesh];
        let mut primitives = Vec::new();
        let mut first = 0;
        for source in sources {
            let end = first + source.mesh.triangles.len() as u32;
            let own;
            (own, triangles) = triangles.split_at(triangles.partition_point(|&triangle| triangle < end));
            if !own.is_empty() {
                let part = source.subset(own.iter().map(|&triangle| (triangle - first) as usize));
                let placed = part.transformed(DMat4::from_translation(-origin) * instance.transform);
                primitives.push(self.primitive(glb, placed)?);
            }
            first = end;
        }
        Ok(glb.mesh(Mesh { name: name.clone(), primitives, extras: extras.clone() }))
    }

    /// A node that draws one instance where the model does.
    pub fn place_instance(&mut self, glb: &mut Glb, instance: &Instance) -> Result<Node> {
        let transform = Transform::nearest_to(instance.transform);
        Ok(Node { transform, mesh: self.store_mesh(glb, instance, transform.matrix())?, ..Node::default() })
    }

    /// One of the model's nodes and all below it, with their names and extras. The new top node has `transform`, and
    /// the transforms below it compensate, so each vertex stays where the model draws it.
    pub fn subtree(&mut self, glb: &mut Glb, top: usize, transform: Transform) -> Result<NodeId> {
        let nodes = &self.model.nodes;
        let mut parents_first = vec![(top, transform, transform.matrix())];
        let mut next = 0;
        while let Some(&(node, _, world)) = parents_first.get(next) {
            for &child in &nodes[node].children {
                let local = Transform::nearest_to(world.inverse() * nodes[child].world);
                parents_first.push((child, local, world * local.matrix()));
            }
            next += 1;
        }

        let mut written = BTreeMap::new();
        for (index, transform, world) in parents_first.into_iter().rev() {
            let source = &nodes[index];
            let children = source.children.iter().map(|child| written[child]).collect();
            let mut node = Node { transform, children, extras: (*source.extras).clone(), ..Node::named(&source.name) };
            self.add_instances(glb, index, world, &mut node)?;
            written.insert(index, glb.node(node));
        }
        Ok(written[&top])
    }

    /// GPU instances become child nodes, so that the file needs no extension for them.
    fn add_instances(&mut self, glb: &mut Glb, source: usize, world: DMat4, node: &mut Node) -> Result<()> {
        let instances = self.model.instances_of(source);
        if let [only] = instances {
            node.mesh = self.store_mesh(glb, only, world)?;
            return Ok(());
        }
        for instance in instances {
            let transform = Transform::nearest_to(world.inverse() * instance.transform);
            let mesh = self.store_mesh(glb, instance, world * transform.matrix())?;
            node.children.push(glb.node(Node { transform, mesh, ..Node::default() }));
        }
        Ok(())
    }

    /// Any part of the instance's transform that `world` lacks, such as shear, is applied to a copy of the mesh.
    fn store_mesh(&mut self, glb: &mut Glb, instance: &Instance, world: DMat4) -> Result<Option<MeshId>> {
        let remainder = world.inverse() * instance.transform;
        let is_unchanged = remainder.abs_diff_eq(DMat4::IDENTITY, MAX_TRANSFORM_ERROR);
        if is_unchanged && let Some(&mesh) = self.meshes.get(&instance.mesh) {
            return Ok(mesh);
        }
        let primitives =
            self.convert_primitives(glb, instance.mesh, if is_unchanged { DMat4::IDENTITY } else { remainder })?;
        let name = self.model.meshes[instance.mesh].name.clone();
        let mesh = glb.mesh(Mesh { name, primitives, extras: Value::Null });
        if is_unchanged {
            self.meshes.insert(instance.mesh, mesh);
        }
        Ok(mesh)
    }

    fn convert_primitives(&mut self, glb: &mut Glb, mesh: usize, transform: DMat4) -> Result<Vec<Primitive>> {
        let mesh = &self.model.meshes[mesh];
        let mut primitives = Vec::new();
        for source in &mesh.primitives {
            primitives.push(self.primitive(glb, source.transformed(transform))?);
        }
        for lines in &mesh.lines {
            let positions =
                lines.positions.iter().map(|position| transform.transform_point3(position.as_dvec3()).as_vec3());
            primitives.push(Primitive {
                positions: positions.collect(),
                indices: Indices::Lines(lines.segments.clone()),
                material: lines.material.map(|material| self.materials.get(glb, material)).transpose()?,
                ..Primitive::default()
            });
        }
        Ok(primitives)
    }
}

/// Without its material. A reader keeps broken directions and colours out of range, which glTF does not allow.
impl From<crate::Primitive> for Primitive {
    fn from(source: crate::Primitive) -> Self {
        let valid_tangent = |tangent: Vec4| tangent.truncate().normalize_or(Vec3::X).extend(tangent.w);
        let valid_colour = |colour: Vec4| {
            let colour = colour.clamp(Vec4::ZERO, Vec4::ONE);
            if source.colours_are_srgb { srgb::to_linear(colour) } else { colour }
        };
        let tangents = source.tangents.filter(|_| source.normals.is_some());
        Self {
            positions: source.mesh.positions,
            normals: source.normals.into_iter().flatten().map(|normal| normal.normalize_or(Vec3::Y)).collect(),
            tangents: tangents.into_iter().flatten().map(valid_tangent).collect(),
            uv_sets: source.uv_sets,
            colour_sets: source
                .colour_sets
                .into_iter()
                .map(|set| set.into_iter().map(valid_colour).collect())
                .collect(),
            indices: Indices::Triangles(source.mesh.triangles),
            ..Self::default()
        }
    }
}
