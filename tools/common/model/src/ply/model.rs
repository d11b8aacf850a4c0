//! A PLY file as a model of one node.

use std::path::Path;

use anyhow::Result;
use bakehouse_files::text::strip_bom;
use bakehouse_geometry::{Mesh, Placement, Wrap};
use glam::Affine2;

use super::header::{self, Header};
use crate::ply::{self, Ply};
use crate::primitive::drop_unused_vertices;
use crate::{Image, ImageSource, Instance, Material, Model, ModelMesh, Node, Primitive, TextureSlot, file_stem};

pub(crate) fn read(path: &Path, bytes: &[u8], placement: Placement) -> Result<Model> {
    let Ply { mesh: Mesh { positions, mut triangles }, normals, uvs, colours } = ply::parse(bytes)?;
    let kept = drop_unused_vertices(&mut triangles);
    let has_uvs = uvs.is_some();
    let has_colours = colours.is_some();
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
    add_material(&header::parse(&strip_bom(bytes))?.0, has_uvs, has_colours, &mut model);
    if kept.is_empty() {
        model.warnings.push("it has no faces, and points are not drawn".to_owned());
    } else {
        model.meshes.push(ModelMesh { name, primitives: vec![primitive], ..ModelMesh::default() });
        model.instances.push(Instance { node: 0, number: 0, mesh: 0, transform });
    }
    Ok(model)
}

/// Adds one if the file has a texture, or paints its faces in a way that is not read.
fn add_material(header: &Header, has_uvs: bool, has_colours: bool, model: &mut Model) {
    let face_properties =
        || header.elements.iter().filter(|element| element.name == "face").flat_map(|faces| &faces.properties);
    let faces_have = |name: &str| face_properties().any(|property| property.name == name);
    let unread = match &header.texture_files[..] {
        [] if faces_have("red") && !has_colours => "a colour for each face",
        [] => return,
        [path] if has_uvs && !faces_have("texcoord") => {
            model.images.push(Image { name: String::new(), source: ImageSource::file([path.clone()]) });
            let slot = TextureSlot {
                image: 0,
                uv_set: 0,
                transform: Affine2::IDENTITY,
                wrap: [Wrap::Repeat; 2],
                nearest: false,
            };
            return model.materials.push(Material { base_colour_texture: Some(slot), ..Material::default() });
        }
        _ => "a `TextureFile` that is laid on face by face",
    };
    model.materials.push(Material { unread: Some(unread.to_owned()), ..Material::default() });
}

fn gather<T: Copy>(values: &[T], kept: &[usize]) -> Vec<T> {
    kept.iter().map(|&vertex| values[vertex]).collect()
}
