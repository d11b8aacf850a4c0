//! Polygons with attributes at their corners, as indexed triangles.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{DMat4, DVec3, DVec4, Vec2, Vec4};
use ufbx::{ElementType, Scene, TessellateSurfaceOpts};

use super::properties::user_properties;
use super::{element_index, to_matrix, to_vector};
use crate::corners::{mesh_offset, weld_corners};
use crate::{Instance, Model, ModelMesh, Primitive};

/// A file states how finely a NURBS surface is shown. The least is ufbx's default, and the most bounds the memory.
const MIN_PIECES_PER_SPAN: u32 = 4;
const MAX_PIECES_PER_SPAN: u32 = 16;

pub fn add_meshes(scene: &Scene, drawn: &[&ufbx::Node], model: &mut Model) -> Result<()> {
    let mut converted = HashMap::new();
    for node in drawn {
        let tessellated = tessellate(node).with_context(|| format!("object `{}`", node.element.name))?;
        let Some(mesh) = node.mesh.as_deref().or(tessellated.as_deref()) else { continue };
        let geometry = node.mesh.as_ref().map(|mesh| &mesh.element).or(node.attrib.as_deref());
        // Each instance of a mesh has its own materials.
        let materials: Vec<usize> = node.materials.iter().map(|material| element_index(&material.element)).collect();
        let origin = mesh.skinned_position.values.first().map_or(DVec3::ZERO, |&first| mesh_offset(to_vector(first)));
        let mesh_index = match converted.entry((geometry.map(|geometry| geometry.element_id), materials)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let (_, materials) = new.key();
                let name = &node.element.name;
                model.meshes.push(match convert_mesh(mesh, origin, materials, scene.materials.len()) {
                    mesh if name.is_empty() => mesh?,
                    mesh => mesh.with_context(|| format!("object `{name}`"))?,
                });
                *new.insert(model.meshes.len() - 1)
            }
        };

        let geometry_to_node = to_matrix(&node.geometry_to_node);
        let node = element_index(&node.element);
        let to_world = if mesh.skinned_is_local { model.nodes[node].world * geometry_to_node } else { DMat4::IDENTITY };
        let transform = to_world * DMat4::from_translation(origin);
        model.instances.push(Instance { node, number: 0, mesh: mesh_index, transform });
    }
    Ok(())
}

/// The polygons of a node's NURBS surface, if it has one. Other geometry that is not polygons is refused.
fn tessellate(node: &ufbx::Node) -> Result<Option<ufbx::MeshRoot>> {
    let Some(attribute) = &node.attrib else { return Ok(None) };
    let unread = match attribute.type_ {
        ElementType::NurbsTrimSurface => Some("a trimmed NURBS surface"),
        ElementType::ProceduralGeometry => Some("procedural geometry"),
        _ => None,
    };
    if let Some(unread) = unread {
        bail!("{unread} is not read; convert it to polygons");
    }
    let Some(surface) = ufbx::as_nurbs_surface(attribute) else { return Ok(None) };
    // ufbx aborts on knots that span nothing.
    for (basis, points) in
        [(&surface.basis_u, surface.num_control_points_u), (&surface.basis_v, surface.num_control_points_v)]
    {
        let fits = (2..=points + 2).contains(&basis.spans.len());
        ensure!(fits, "the knots of its NURBS surface do not fit its points; export it again");
    }
    let pieces = |stated: u32| stated.clamp(MIN_PIECES_PER_SPAN, MAX_PIECES_PER_SPAN) as usize;
    let options = TessellateSurfaceOpts {
        span_subdivision_u: pieces(surface.span_subdivision_u),
        span_subdivision_v: pieces(surface.span_subdivision_v),
        ..TessellateSurfaceOpts::default()
    };
    let mesh = ufbx::tessellate_nurbs_surface(surface, options);
    mesh.map(Some).map_err(|error| anyhow!("its NURBS surface is damaged ({}); export it again", error.description))
}

fn convert_mesh(mesh: &ufbx::Mesh, origin: DVec3, materials: &[usize], default_material: usize) -> Result<ModelMesh> {
    check_corners(mesh)?;
    let mut primitives = Vec::new();
    for part in mesh.material_parts.iter().filter(|part| part.num_triangles > 0) {
        let material = materials.get(part.index as usize).copied().unwrap_or(default_material);
        primitives.push(convert_part(mesh, part, origin, material)?);
    }
    let extras = user_properties(&mesh.element.props);
    Ok(ModelMesh { name: mesh.element.name.to_string(), extras, primitives, lines: Vec::new() })
}

/// Runs before welding, while an error can still give a face's number in the file.
fn check_corners(mesh: &ufbx::Mesh) -> Result<()> {
    let ufbx::VertexVec3 { values, indices, .. } = &mesh.skinned_position;
    for (number, face) in mesh.faces.iter().enumerate() {
        for corner in corner_range(face) {
            let fault = match value_at(values, indices, corner) {
                None => "is not in the file; copy or export it again",
                Some(position) if face.num_indices < 3 || to_vector(position).is_finite() => continue,
                Some(_) => "has a position that is not a finite number; repair the source mesh",
            };
            bail!("face {number} (counting from 0) uses a vertex that {fault}");
        }
    }
    Ok(())
}

fn convert_part(mesh: &ufbx::Mesh, part: &ufbx::MeshPart, origin: DVec3, material: usize) -> Result<Primitive> {
    let faces = part.face_indices.iter().map(|&face| corner_range(&mesh.faces[face as usize]));
    let welded = weld_corners(faces, |corner| mesh.vertex_indices[corner], |a, b| have_equal_attributes(mesh, a, b));

    let has_normals = mesh.vertex_normal.exists;
    // Tangents are stored for the bind pose only.
    let has_tangents = mesh.vertex_tangent.exists && has_normals && mesh.skinned_is_local;
    let positions = welded.gather(|corner| (to_vector(mesh.skinned_position[corner]) - origin).as_vec3());
    let mut primitive = Primitive {
        normals: has_normals.then(|| welded.gather(|corner| direction_at(&mesh.skinned_normal, corner).as_vec3())),
        tangents: has_tangents.then(|| welded.gather(|corner| tangent_at(mesh, corner))),
        uv_sets: mesh.uv_sets.iter().map(|set| welded.gather(|corner| uv_at(set, corner))).collect(),
        colour_sets: mesh.color_sets.iter().map(|set| welded.gather(|corner| colour_at(set, corner))).collect(),
        colours_are_srgb: true,
        material,
        mesh: welded.polygons.into_mesh(positions)?,
    };
    primitive.sanitize_attributes();
    Ok(primitive)
}

fn corner_range(face: &ufbx::Face) -> Range<usize> {
    face.index_begin as usize..(face.index_begin + face.num_indices) as usize
}

fn have_equal_attributes(mesh: &ufbx::Mesh, a: usize, b: usize) -> bool {
    let directions = [&mesh.vertex_normal, &mesh.vertex_tangent, &mesh.vertex_bitangent];
    directions.iter().all(|values| direction_at(values, a) == direction_at(values, b))
        && mesh.uv_sets.iter().all(|set| uv_at(set, a) == uv_at(set, b))
        && mesh.color_sets.iter().all(|set| colour_at(set, a) == colour_at(set, b))
}

fn tangent_at(mesh: &ufbx::Mesh, corner: usize) -> Vec4 {
    let normal = direction_at(&mesh.vertex_normal, corner);
    let tangent = direction_at(&mesh.vertex_tangent, corner);
    let bitangent = direction_at(&mesh.vertex_bitangent, corner);
    tangent.extend(normal.cross(tangent).dot(bitangent)).as_vec4()
}

/// A corner's value, if the attribute exists and the corner's index is in range.
fn value_at<T: Copy>(values: &[T], indices: &[u32], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

fn direction_at(directions: &ufbx::VertexVec3, corner: usize) -> DVec3 {
    value_at(&directions.values, &directions.indices, corner).map_or(DVec3::ZERO, to_vector)
}

fn uv_at(set: &ufbx::UvSet, corner: usize) -> Vec2 {
    let uv = value_at(&set.vertex_uv.values, &set.vertex_uv.indices, corner).unwrap_or_default();
    Vec2::new(uv.x as f32, (1.0 - uv.y) as f32)
}

fn colour_at(set: &ufbx::ColorSet, corner: usize) -> Vec4 {
    let colour = value_at(&set.vertex_color.values, &set.vertex_color.indices, corner);
    colour.map_or(Vec4::ONE, |colour| DVec4::new(colour.x, colour.y, colour.z, colour.w).as_vec4())
}
