//! An OBJ file as a model: a root that converts axes and units, and below it a node for each object.

use std::path::Path;

use anyhow::{Context, Result, bail};
use bakehouse_files::Inputs;
use bakehouse_files::text::strip_bom;
use bakehouse_geometry::Placement;
use glam::DMat4;

use super::scene::Scene;
use super::{mtl, parser};
use crate::{Instance, Model, Node, file_stem};

const ROOT: usize = 0;

pub fn read(path: &Path, bytes: &[u8], placement: Placement, inputs: &Inputs) -> Result<Model> {
    let text = strip_bom(bytes);
    let mut scene = Scene::default();
    parser::parse(&text, &mut scene)?;
    if scene.objects.is_empty() && scene.has_unknown_statements {
        bail!("this is not a Wavefront OBJ mesh; export it again");
    }

    scene.add_smooth_normals();
    scene.scale_byte_colours();

    // Adding zero turns -0 into 0, whose sign would show in outputs.
    let world = placement.matrix() + DMat4::ZERO;
    let mut model = Model { roots: (1..=scene.objects.len()).collect(), ..Model::default() };
    let children = model.roots.clone();
    model.nodes.push(Node { name: file_stem(path), children, local: world, world, ..Node::default() });

    for (object, origin) in scene.objects.iter().zip(scene.mesh_offsets()) {
        let mesh = match scene.build_mesh(object, origin, &text) {
            mesh if object.name.is_empty() => mesh?,
            mesh => mesh.with_context(|| format!("object `{}`", bakehouse_files::text::decode(&object.name)))?,
        };
        let name = if mesh.name.is_empty() { file_stem(path) } else { mesh.name.clone() };
        let transform = world * DMat4::from_translation(origin);
        model.instances.push(Instance { node: model.nodes.len(), number: 0, mesh: model.meshes.len(), transform });
        model.nodes.push(Node { name, parent: Some(ROOT), world, ..Node::default() });
        model.meshes.push(mesh);
    }

    mtl::add_materials(path, &scene.libraries, &scene.material_names, inputs, &mut model)?;
    Ok(model)
}
