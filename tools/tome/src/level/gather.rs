//! Joins a world's nodes into one mesh, and gives each triangle the role of its node and material.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use bakehouse_geometry::{Bounds, Mesh};
use bakehouse_model::{Instance, Model};
use bakehouse_world::{Object, World};
use glam::DVec3;

use super::roles::Roles;
use super::{Level, LevelGate, LevelObject, Occlusion, TriangleInfo, clusters};
use crate::settings::LevelOptions;

/// Every opaque triangle occludes, unless its node is told not to, is not drawn, or is animated and no gate.
pub fn gather_level(world: &World, options: &LevelOptions, voxel_m: f64) -> Result<Level> {
    let roles = Roles::new(world, options)?;
    let name = world.name();
    let own_warnings = roles.warnings().chain(world.shared_id_warning()?).map(|warning| format!("{name}: {warning}"));
    let warnings = world.warnings.iter().cloned().chain(own_warnings).collect();
    let mut level = Level { name, origin: world.origin, voxel_m, warnings, ..Level::default() };

    let triangle_count = world.models.iter().map(|model| model.triangle_count() as usize).sum();
    level.mesh.triangles.reserve(triangle_count);
    level.triangle_info.reserve(triangle_count);

    let mut gate_of_node = BTreeMap::new();
    for drawn @ Object { key, model, instances, .. } in world.objects() {
        let to_level = |corners: [DVec3; 2]| Bounds::around(corners.map(|corner| (corner - world.origin).as_vec3()));
        let animated_reach = world.node(key).reach.map(to_level);
        let is_animated = animated_reach.is_some();
        let gate_node = roles.gate.holder(key);
        if let Some(node) = gate_node
            && let Entry::Vacant(entry) = gate_of_node.entry(node)
        {
            entry.insert(level.gates.len() as u32);
            level.gates.push(LevelGate { id: world.id(node)?, name: world.node(node).name.clone(), moves: false });
        }
        let gate = gate_node.map(|node| gate_of_node[&node]);
        if let Some(gate) = gate {
            level.gates[gate as usize].moves |= is_animated;
        }
        let occlusion = match gate {
            _ if roles.occluder.of(key) == Some(false) => Occlusion::Never,
            Some(gate) => Occlusion::Gate(gate),
            None if is_animated => Occlusion::Never,
            None => Occlusion::Always,
        };
        let mut object = LevelObject {
            id: world.id(key)?,
            part: None,
            name: world.node(key).name.clone(),
            source: (key, 0),
            cluster: None,
            reach: None,
            is_animated,
            triangles: 0..0,
            vertices: 0..0,
            is_target: roles.target.of(key) != Some(false),
            always_occludes: roles.occluder.of(key) == Some(true),
        };
        let is_drawn = !drawn.is_collision_only();

        let first_object = level.objects.len();
        let first_instance = model.instances.partition_point(|instance| instance.node < key.node);
        for (instance, index) in instances.iter().zip(first_instance..) {
            object.source = (key, index);
            object.reach = animated_reach.or_else(|| bounds_of_lines(model, instance, level.origin));
            // Instances share their triangles, and a reach is one box, so neither is cut into clusters.
            let cluster_size_m = options.cluster_size.filter(|_| instances.len() == 1 && object.reach.is_none());
            let (mesh, info) = place_instance(model, instance, level.origin, is_drawn.then_some(occlusion));
            if roles.view_volume.of(key) == Some(true) {
                level.view_volumes.push(mesh.bounds());
            } else if !mesh.triangles.is_empty() || object.reach.is_some() {
                add_mesh(&mut level, &object, &mesh, &info, cluster_size_m);
            }
        }
        number_parts(&mut level.objects[first_object..]);
    }
    Ok(level)
}

/// Measured from `origin`; `None` if it draws none.
fn bounds_of_lines(model: &Model, instance: &Instance, origin: DVec3) -> Option<Bounds> {
    let ends = model.meshes[instance.mesh].lines.iter().flat_map(|lines| &lines.positions);
    let bounds =
        Bounds::around(ends.map(|end| (instance.transform.transform_point3(end.as_dvec3()) - origin).as_vec3()));
    (!bounds.is_empty()).then_some(bounds)
}

/// An instance's triangles, measured from `origin`. The opaque ones get `occlusion`, and the others never occlude.
/// With `None`, all count as clear.
fn place_instance(
    model: &Model,
    instance: &Instance,
    origin: DVec3,
    occlusion: Option<Occlusion>,
) -> (Mesh, Vec<TriangleInfo>) {
    let mut mesh = Mesh::default();
    let mut info = Vec::new();
    for primitive in &model.meshes[instance.mesh].primitives {
        mesh.append(&instance.to_world_mesh(primitive, origin));
        let material = &model.materials[primitive.material];
        let opaque = material.is_opaque() && occlusion.is_some();
        let occlusion = occlusion.filter(|_| opaque).unwrap_or(Occlusion::Never);
        info.resize(
            mesh.triangles.len(),
            TriangleInfo { object: 0, occlusion, opaque, double_sided: material.double_sided },
        );
    }
    (mesh, info)
}

/// Adds a copy of `object` for each of the mesh's clusters.
fn add_mesh(level: &mut Level, object: &LevelObject, mesh: &Mesh, info: &[TriangleInfo], cluster_size_m: Option<f64>) {
    let first_vertex = level.mesh.positions.len() as u32;
    level.mesh.positions.extend_from_slice(&mesh.positions);

    let clusters = clusters::split_into_clusters(mesh, cluster_size_m.unwrap_or(f64::INFINITY) as f32);
    let is_split = clusters.len() > 1;
    for cluster in clusters {
        let first_triangle = level.triangle_count();
        let object_index = level.objects.len() as u32;
        let triangles = || cluster.iter().map(|&triangle| triangle as usize);
        level
            .mesh
            .triangles
            .extend(triangles().map(|triangle| mesh.triangles[triangle].map(|vertex| vertex + first_vertex)));
        level.triangle_info.extend(triangles().map(|triangle| TriangleInfo { object: object_index, ..info[triangle] }));
        level.objects.push(LevelObject {
            triangles: first_triangle..level.triangle_count(),
            vertices: if is_split { 0..0 } else { first_vertex as usize..level.mesh.positions.len() },
            cluster: is_split.then_some(cluster),
            ..object.clone()
        });
    }
}

/// Numbers the objects of one node, if it has several.
fn number_parts(objects: &mut [LevelObject]) {
    if objects.len() > 1 {
        for (part, object) in (0..).zip(objects) {
            object.part = Some(part);
        }
    }
}
