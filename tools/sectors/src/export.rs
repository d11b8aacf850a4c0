//! Copies pieces of the level into a sector's GLBs.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_geometry::Wrap;
use bakehouse_model::writer::{
    Glb, ImageId, Indices, MAX_TRANSFORM_ERROR, MaterialId, Mesh, MeshId, Node, NodeId, Primitive, Transform,
};
use bakehouse_model::{Instance, Light, Lines, ModelMesh};
use bakehouse_world::{NodeKey, Sector};
use glam::{DMat4, DQuat, DVec3, Vec3, Vec3Swizzles};
use serde_json::json;

use crate::BakedSectors;
use crate::materials::IMAGE_FOLDER;
use crate::sorting::Contents;

/// Writes one file. Meshes, materials and images are numbered as they are first needed.
pub struct Exporter<'a> {
    baked: &'a BakedSectors<'a>,
    glb: Glb,
    /// If wide meshes are cut to a sector's margin.
    cut_to: Option<&'a Contents>,
    meshes: BTreeMap<(usize, usize), Option<MeshId>>,
    materials: BTreeMap<(usize, usize), MaterialId>,
    images: BTreeMap<usize, ImageId>,
}

impl<'a> Exporter<'a> {
    /// What bakers read: all that is in the sector and its margin, and a node that says which sector it is.
    pub fn level(baked: &'a BakedSectors, contents: &'a Contents) -> Result<Vec<u8>> {
        let mut exporter = Self::new(baked, Some(contents));
        let mark = exporter.glb.node(Node { extras: json!({Sector::KEY: contents.sector}), ..Node::named("sector") });
        exporter.finish(vec![mark], contents.near.iter().copied())
    }

    /// What an engine draws: the whole pieces of one model that the sector owns.
    pub fn own_part(baked: &'a BakedSectors, contents: &Contents, model: usize) -> Result<Vec<u8>> {
        let pieces = contents.own.iter().copied().filter(|&piece| baked.sorting.pieces[piece].top.model == model);
        Self::new(baked, None).finish(Vec::new(), pieces)
    }

    fn new(baked: &'a BakedSectors, cut_to: Option<&'a Contents>) -> Self {
        let glb = Glb::new("bake-sectors");
        Self { baked, glb, cut_to, meshes: BTreeMap::new(), materials: BTreeMap::new(), images: BTreeMap::new() }
    }

    fn finish(mut self, mut roots: Vec<NodeId>, pieces: impl Iterator<Item = usize>) -> Result<Vec<u8>> {
        let mut credit = None;
        for top in pieces.map(|piece| self.baked.sorting.pieces[piece].top) {
            credit = credit.or(self.baked.world.node(top).extras["credit"].as_str());
            roots.push(self.copy_piece(top));
        }
        self.glb.finish_with_credit(roots, credit)?.to_bytes()
    }

    /// Without recursion, since a file may nest its nodes to any depth.
    fn copy_piece(&mut self, top: NodeKey) -> NodeId {
        let BakedSectors { world, sorting, ids, .. } = self.baked;
        let model = &world.models[top.model];
        let kept_children =
            |node: usize| model.nodes[node].children.iter().filter(|&&child| sorting.is_kept[top.model][child]);
        let transform = nearest_transform(model.nodes[top.node].world);
        let mut parents_first = vec![(top.node, transform, transform.matrix())];
        let mut next = 0;
        while let Some(&(node, _, placed)) = parents_first.get(next) {
            for &child in kept_children(node) {
                let local = nearest_transform(model.nodes[child].local);
                parents_first.push((child, local, placed * local.matrix()));
            }
            next += 1;
        }

        let mut written = BTreeMap::new();
        for (index, transform, placed) in parents_first.into_iter().rev() {
            let key = NodeKey { node: index, ..top };
            let children = kept_children(index).map(|child| written[child]).collect();
            let mut node =
                Node { transform, children, extras: ids.extras(world, key), ..Node::named(&world.node(key).name) };
            self.add_mesh(key, placed, &mut node);
            let first_light = model.lights.partition_point(|light| light.node < index);
            if let Some(light) = model.lights.get(first_light).filter(|light| light.node == index) {
                node = self.add_light(key, light, placed, node);
            }
            written.insert(index, self.glb.node(node));
        }
        written[&top.node]
    }

    /// A light that is aimed at another node goes to a child, which is turned that way.
    fn add_light(&mut self, key: NodeKey, light: &Light, placed: DMat4, mut node: Node) -> Node {
        let stored = self.glb.light(light);
        let Some(target) = light.target else { return node.with_light(stored) };
        let target = self.baked.world.node(NodeKey { node: target, ..key }).world.w_axis.truncate();
        let forward = placed.inverse().transform_point3(target).normalize_or(DVec3::NEG_Z);
        let transform = Transform { rotation: DQuat::from_rotation_arc(DVec3::NEG_Z, forward), ..Transform::default() };
        node.children.push(self.glb.node(Node { transform, ..Node::default() }.with_light(stored)));
        node
    }

    /// `placed` is the new node's transform into the world.
    fn add_mesh(&mut self, key: NodeKey, placed: DMat4, node: &mut Node) {
        let model = &self.baked.world.models[key.model];
        let instances = model.instances_of(key.node);
        let Some(first) = instances.first().filter(|_| placed.determinant().is_normal()) else { return };
        let source = &model.meshes[first.mesh];
        let remainder = |instance: &Instance| placed.inverse() * instance.transform;
        if let Some(contents) = self.cut_to.filter(|_| self.baked.sorting.wide.contains(&key)) {
            let triangles = contents.cut.get(&key).map_or(&[][..], Vec::as_slice);
            let parts = cut(source, first, triangles, contents.sector);
            node.mesh = self.store_mesh(key.model, source, &parts, remainder(first));
        } else if instances.len() == 1 && !remainder(first).abs_diff_eq(DMat4::IDENTITY, MAX_TRANSFORM_ERROR) {
            // A node cannot hold a shear.
            node.mesh = self.store_mesh(key.model, source, &source.primitives, remainder(first));
        } else {
            if !self.meshes.contains_key(&(key.model, first.mesh)) {
                let stored = self.store_mesh(key.model, source, &source.primitives, DMat4::IDENTITY);
                self.meshes.insert((key.model, first.mesh), stored);
            }
            node.mesh = self.meshes[&(key.model, first.mesh)];
            let placements = instances.iter().map(|instance| nearest_transform(remainder(instance)));
            node.instances = placements.filter(|_| instances.len() > 1).collect();
        }
    }

    fn store_mesh(
        &mut self,
        model: usize,
        source: &ModelMesh,
        triangles: &[bakehouse_model::Primitive],
        transform: DMat4,
    ) -> Option<MeshId> {
        let is_moved = !transform.abs_diff_eq(DMat4::IDENTITY, MAX_TRANSFORM_ERROR);
        let mut primitives = Vec::new();
        for part in triangles.iter().filter(|part| !part.mesh.triangles.is_empty()) {
            let placed = if is_moved { part.transformed(transform) } else { part.clone() };
            primitives.push(Primitive { material: Some(self.material(model, part.material)), ..placed.into() });
        }
        for Lines { positions, segments, material } in &source.lines {
            primitives.push(Primitive {
                positions: positions.iter().map(|end| transform.transform_point3(end.as_dvec3()).as_vec3()).collect(),
                indices: Indices::Lines(segments.clone()),
                material: material.map(|material| self.material(model, material)),
                ..Primitive::default()
            });
        }
        self.glb.mesh(Mesh { name: source.name.clone(), primitives, extras: source.extras.clone() })
    }

    fn material(&mut self, model: usize, number: usize) -> MaterialId {
        let Self { baked, glb, materials, images, .. } = self;
        *materials.entry((model, number)).or_insert_with(|| {
            let mut material = baked.materials.converted[&(model, number)].clone();
            for slot in material.textures_mut() {
                let shared = &baked.materials.images[slot.image];
                let link = || glb.linked_image(shared.format, format!("../{IMAGE_FOLDER}/{}", shared.file_name));
                slot.image = images.entry(slot.image).or_insert_with(link).slot(Wrap::Repeat).image;
            }
            glb.material(&material)
        })
    }
}

/// Its translation keeps all its digits, which matter far out in the world.
fn nearest_transform(matrix: DMat4) -> Transform {
    Transform { translation: matrix.w_axis.truncate(), ..Transform::nearest_to(matrix) }
}

/// Some of a mesh's triangles, clipped to a sector's margin.
fn cut(
    mesh: &ModelMesh,
    instance: &Instance,
    triangles: &[[u32; 2]],
    sector: Sector,
) -> Vec<bakehouse_model::Primitive> {
    let [min, max] = sector.corners(sector.margin_m);
    let in_world = |position: Vec3| instance.transform.transform_point3(position.as_dvec3()).xz();
    let cut_primitive = |triangles: &[[u32; 2]]| {
        let source = &mesh.primitives[triangles[0][0] as usize];
        let mut part = source.subset(triangles.iter().map(|&[_, triangle]| triangle as usize));
        for axis in 0..2 {
            part = part.clipped(|position| (in_world(position) - min)[axis] as f32);
            part = part.clipped(|position| (max - in_world(position))[axis] as f32);
        }
        part
    };
    triangles.chunk_by(|one, other| one[0] == other[0]).map(cut_primitive).collect()
}
