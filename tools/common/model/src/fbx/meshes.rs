//! Polygons with attributes at their corners, as indexed triangles.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result, bail};
use glam::{DMat4, DVec3, DVec4, Vec2, Vec4};
use ufbx::Scene;

use super::{index, matrix, vector};
use crate::{Instance, Model, ModelMesh, Primitive};
use bakehouse_geometry::polygons::Polygons;

/// Beyond this many units from the origin, as in surveyed coordinates, f32 would visibly move vertices.
const FAR: f64 = 65536.0;
/// How many vertices at one position are tried before a corner gets its own; keeps a cone's tip from taking long.
const WELD_CANDIDATES: usize = 32;

pub fn add(scene: &Scene, drawn: &[&ufbx::Node], model: &mut Model) -> Result<()> {
    let mut converted = HashMap::new();
    for (node, mesh) in drawn.iter().filter_map(|node| Some((node, node.mesh.as_ref()?))) {
        // Each instance of a mesh has its own materials.
        let materials: Vec<usize> = node.materials.iter().map(|material| index(&material.element)).collect();
        let origin = origin(mesh);
        let number = match converted.entry((index(&mesh.element), materials)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let mesh = convert(mesh, origin, &new.key().1, scene.materials.len());
                let name = &node.element.name;
                model.meshes.push(if name.is_empty() {
                    mesh
                } else {
                    mesh.with_context(|| format!("object `{name}`"))
                }?);
                *new.insert(model.meshes.len() - 1)
            }
        };
        let (placed, node) = (matrix(&node.geometry_to_node), index(&node.element));
        let to_world = if mesh.skinned_is_local { model.nodes[node].world * placed } else { DMat4::IDENTITY };
        model.instances.push(Instance {
            node,
            number: 0,
            mesh: number,
            transform: to_world * DMat4::from_translation(origin),
        });
    }
    Ok(())
}

fn origin(mesh: &ufbx::Mesh) -> DVec3 {
    let first = mesh.skinned_position.values.first().map_or(DVec3::ZERO, |&position| vector(position));
    if first.abs().max_element() > FAR { first.round() } else { DVec3::ZERO }
}

fn convert(mesh: &ufbx::Mesh, origin: DVec3, materials: &[usize], no_material: usize) -> Result<ModelMesh> {
    check_corners(mesh)?;
    let mut primitives = Vec::new();
    for part in mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
        let material = materials.get(part.index as usize).copied().unwrap_or(no_material);
        primitives.push(Primitive { material, ..primitive(mesh, part, origin)? });
    }
    Ok(ModelMesh { name: mesh.element.name.to_string(), primitives, lines: Vec::new() })
}

/// Done before welding, which loses the file's order.
fn check_corners(mesh: &ufbx::Mesh) -> Result<()> {
    let ufbx::VertexVec3 { values, indices, .. } = &mesh.skinned_position;
    for (number, face) in mesh.faces.iter().enumerate() {
        for corner in face.index_begin..face.index_begin + face.num_indices {
            let fault = match at_corner(values, indices, corner as usize) {
                None => "is not in the file; copy or export it again",
                Some(position) if face.num_indices < 3 || vector(position).is_finite() => continue,
                Some(_) => "has a position that is not a finite number; repair the source mesh",
            };
            bail!("face {number} (counting from 0) uses a vertex that {fault}");
        }
    }
    Ok(())
}

fn primitive(mesh: &ufbx::Mesh, part: &ufbx::MeshPart, origin: DVec3) -> Result<Primitive> {
    let (polygons, corners) = weld(mesh, part);
    let positions = gather(&corners, |corner| (vector(mesh.skinned_position[corner]) - origin).as_vec3());
    // Tangents are stored for the bind pose only.
    let has_tangents = mesh.vertex_tangent.exists && mesh.vertex_normal.exists && mesh.skinned_is_local;
    let mut primitive = Primitive {
        mesh: polygons.into_mesh(positions)?,
        normals: mesh
            .vertex_normal
            .exists
            .then(|| gather(&corners, |at| direction(&mesh.skinned_normal, at).as_vec3())),
        tangents: has_tangents.then(|| gather(&corners, |corner| tangent(mesh, corner))),
        uv_sets: mesh.uv_sets.iter().map(|set| gather(&corners, |corner| uv(set, corner))).collect(),
        colour_sets: mesh.color_sets.iter().map(|set| gather(&corners, |corner| colour(set, corner))).collect(),
        colours_are_srgb: true,
        material: 0,
    };
    primitive.tidy_attributes();
    Ok(primitive)
}

/// A part's faces over shared vertices, and for each vertex a corner that has its attributes.
fn weld(mesh: &ufbx::Mesh, part: &ufbx::MeshPart) -> (Polygons, Vec<usize>) {
    let (mut polygons, mut corners, mut face_vertices) = (Polygons::default(), Vec::new(), Vec::new());
    let mut latest_at_position = HashMap::<u32, u32>::new();
    let mut earlier_at_position = Vec::<Option<u32>>::new();
    for face in part.face_indices.iter().map(|&face| mesh.faces[face as usize]).filter(|face| face.num_indices >= 3) {
        face_vertices.clear();
        for corner in (face.index_begin..face.index_begin + face.num_indices).map(|corner| corner as usize) {
            let position = mesh.vertex_indices[corner];
            let latest = latest_at_position.get(&position).copied();
            let candidates = std::iter::successors(latest, |&vertex| earlier_at_position[vertex as usize]);
            let known = candidates.take(WELD_CANDIDATES).find(|&vertex| alike(mesh, corners[vertex as usize], corner));
            face_vertices.push(known.unwrap_or_else(|| {
                let vertex = corners.len() as u32;
                corners.push(corner);
                earlier_at_position.push(latest_at_position.insert(position, vertex));
                vertex
            }));
        }
        polygons.push(&face_vertices);
    }
    (polygons, corners)
}

fn alike(mesh: &ufbx::Mesh, a: usize, b: usize) -> bool {
    let directions = [&mesh.vertex_normal, &mesh.vertex_tangent, &mesh.vertex_bitangent];
    directions.iter().all(|values| direction(values, a) == direction(values, b))
        && mesh.uv_sets.iter().all(|set| uv(set, a) == uv(set, b))
        && mesh.color_sets.iter().all(|set| colour(set, a) == colour(set, b))
}

fn gather<T>(corners: &[usize], value: impl Fn(usize) -> T) -> Vec<T> {
    corners.iter().copied().map(value).collect()
}

fn tangent(mesh: &ufbx::Mesh, corner: usize) -> Vec4 {
    let (normal, tangent) = (direction(&mesh.vertex_normal, corner), direction(&mesh.vertex_tangent, corner));
    tangent.extend(normal.cross(tangent).dot(direction(&mesh.vertex_bitangent, corner))).as_vec4()
}

/// A corner's value, which an OBJ face may lack though others have one.
fn at_corner<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

fn direction(directions: &ufbx::VertexVec3, corner: usize) -> DVec3 {
    at_corner(&directions.values, &directions.indices, corner).map_or(DVec3::ZERO, vector)
}

fn uv(set: &ufbx::UvSet, corner: usize) -> Vec2 {
    let uv = at_corner(&set.vertex_uv.values, &set.vertex_uv.indices, corner).unwrap_or_default();
    Vec2::new(uv.x as f32, (1.0 - uv.y) as f32)
}

fn colour(set: &ufbx::ColorSet, corner: usize) -> Vec4 {
    let colour = at_corner(&set.vertex_color.values, &set.vertex_color.indices, corner);
    colour.map_or(Vec4::ONE, |colour| DVec4::new(colour.x, colour.y, colour.z, colour.w).as_vec4())
}
