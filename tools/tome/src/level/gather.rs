//! Joins a world's nodes into one mesh, and gives each triangle the role of its node and material.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::Result;
use bakehouse_geometry::Mesh;
use bakehouse_model::{Instance, Model};
use bakehouse_world::{Object, World};
use glam::DVec3;

use super::roles::Roles;
use super::{Level, LevelGate, LevelObject, Occlusion, TriangleInfo, clusters};
use crate::settings::LevelOptions;

/// Every opaque triangle occludes unless its node is told not to. Later stages take out the small and single-sided ones.
pub fn gather_level(world: &World, options: &LevelOptions, voxel_m: f64) -> Result<Level> {
    let roles = Roles::new(world, options)?;
    let warnings = roles.warnings().chain(world.shared_id_warning()?).collect();
    let mut level = Level { name: world.name(), origin: world.origin, voxel_m, warnings, ..Level::default() };

    let mut gate_of_node = BTreeMap::new();
    for Object { key, model, instances } in world.objects() {
        let gate_node = roles.gate.holder(key);
        if let Some(node) = gate_node
            && let Entry::Vacant(entry) = gate_of_node.entry(node)
        {
            entry.insert(level.gates.len() as u32);
            level.gates.push(LevelGate { id: world.id(node)?, name: world.node(node).name.clone() });
        }
        let occlusion = match roles.occluder.of(key) {
            Some(false) => Occlusion::Never,
            _ => gate_node.map_or(Occlusion::Always, |node| Occlusion::Gate(gate_of_node[&node])),
        };
        let object = LevelObject {
            id: world.id(key)?,
            part: None,
            name: world.node(key).name.clone(),
            cluster: None,
            triangles: 0..0,
            is_target: roles.target.of(key) != Some(false),
            always_occludes: roles.occluder.of(key) == Some(true),
        };
        // Instances share their triangles, so they cannot be drawn in clusters of their own.
        let cluster_size_m = options.cluster_size.filter(|_| instances.len() == 1);

        let first_object = level.objects.len();
        for instance in instances {
            let (mesh, info) = place_instance(model, instance, level.origin, occlusion);
            if roles.view_volume.of(key) == Some(true) {
                level.view_volumes.push(mesh.bounds());
            } else if !mesh.triangles.is_empty() {
                add_mesh(&mut level, &object, &mesh, &info, cluster_size_m);
            }
        }
        number_parts(&mut level.objects[first_object..]);
    }
    Ok(level)
}

/// An instance's triangles, measured from `origin`. The opaque ones get `occlusion`, and the others never occlude.
fn place_instance(
    model: &Model,
    instance: &Instance,
    origin: DVec3,
    occlusion: Occlusion,
) -> (Mesh, Vec<TriangleInfo>) {
    let mut mesh = Mesh::default();
    let mut info = Vec::new();
    for primitive in &model.meshes[instance.mesh].primitives {
        mesh.append(&instance.to_world_mesh(primitive, origin));
        let material = &model.materials[primitive.material];
        let opaque = material.is_opaque();
        let occlusion = if opaque { occlusion } else { Occlusion::Never };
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
