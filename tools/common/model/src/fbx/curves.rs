//! Line curves, as meshes that have only lines.

use glam::{DMat4, DVec3};
use ufbx::LineCurve;

use super::{element_index, to_matrix, to_vector};
use crate::corners::mesh_offset;
use crate::{Instance, Lines, Model, ModelMesh};

pub fn add_curves(drawn: &[&ufbx::Node], model: &mut Model) {
    for node in drawn {
        let Some(curve) = node.attrib.as_ref().and_then(|attribute| ufbx::as_line_curve(attribute)) else { continue };
        let points = &curve.control_points;
        let origin = points.first().map_or(DVec3::ZERO, |&first| mesh_offset(to_vector(first)));
        let position = |index: u32| Some((to_vector(*points.get(index as usize)?) - origin).as_vec3());
        let material = node.materials.first().map(|material| element_index(&material.element));
        let Some(lines) = Lines::from_segments(list_segments(curve), position, material) else { continue };

        let geometry_to_node = to_matrix(&node.geometry_to_node);
        let node = element_index(&node.element);
        let transform = model.nodes[node].world * geometry_to_node * DMat4::from_translation(origin);
        model.curve_instances.push(Instance { node, number: 0, mesh: model.meshes.len(), transform });
        let name = curve.element.name.to_string();
        model.meshes.push(ModelMesh { name, lines: vec![lines], ..ModelMesh::default() });
    }
}

/// Joins each point to the next, unless the file marks it as the end of a polyline.
fn list_segments(curve: &LineCurve) -> Vec<[u32; 2]> {
    // ufbx starts each of its later ranges at a marked point, not after it.
    let ends: Vec<u32> = curve.segments.iter().skip(1).map(|range| range.index_begin).collect();
    let pairs = (0..).zip(curve.point_indices.array_windows());
    pairs.filter(|(first, _)| ends.binary_search(first).is_err()).map(|(_, &pair)| pair).collect()
}
