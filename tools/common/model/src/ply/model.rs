//! A PLY file as a model of one node.

use std::path::Path;

use anyhow::Result;
use bakehouse_geometry::{Mesh, Placement};

use crate::ply::{self, Ply};
use crate::primitive::drop_unused_vertices;
use crate::{Instance, Model, ModelMesh, Node, Primitive, file_stem};

pub(crate) fn read(path: &Path, bytes: &[u8], placement: Placement) -> Result<Model> {
    let Ply { mesh: Mesh { positions, mut triangles }, normals, uvs, colours } = ply::parse(bytes)?;
    let kept = drop_unused_vertices(&mut triangles);
    let mut primitive = Primitive {
        mesh: Mesh { positions: gather(&positions, &kept), triangles },
        normals: normals.map(|normals| gather(&normals, &kept)),
        uv_sets: uvs.iter().map(|uvs| gather(uvs, &kept)).collect(),
        colour_sets: colours.iter().map(|colours| gather(colours, &kept)).collect(),
        colours_are_srgb: true,
        ..Primitive::default()
    };
    primitive.sanitize_attributes();
    let name = file_stem(path);
    let transform = placement.matrix();
    let mut model = Model {
        nodes: vec![Node { name: name.clone(), local: transform, world: transform, ..Node::default() }],
        roots: vec![0],
        ..Model::default()
    };
    if kept.is_empty() {
        model.warnings.push("it has no faces, and points are not drawn".to_owned());
    } else {
        model.meshes.push(ModelMesh { name, primitives: vec![primitive], ..ModelMesh::default() });
        model.instances.push(Instance { node: 0, number: 0, mesh: 0, transform });
    }
    Ok(model)
}

fn gather<T: Copy>(values: &[T], kept: &[usize]) -> Vec<T> {
    kept.iter().map(|&vertex| values[vertex]).collect()
}
