//! FBX and OBJ, both through ufbx.

mod cameras;
mod materials;
mod meshes;
mod nodes;
mod obj_lines;

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bakehouse_files::{Inputs, text};
use glam::{DMat4, DVec3};
use ufbx::{CoordinateAxes, Exporter, FileFormat, LoadOpts, Scene, SceneRoot, WarningType};

use super::{Model, file_stem, mtl};
use bakehouse_geometry::Placement;

pub(super) fn read(bytes: &[u8]) -> Result<Model> {
    let axes = CoordinateAxes::right_handed_y_up();
    let options = LoadOpts {
        file_format: FileFormat::Fbx,
        target_axes: axes,
        target_camera_axes: axes,
        target_light_axes: axes,
        target_unit_meters: 1.0,
        // So that a node's place is always its parent's times its own.
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        use_blender_pbr_material: true,
        evaluate_skinning: true,
        ..LoadOpts::default()
    };
    let is_binary = bytes.starts_with(b"Kaydara");
    let scene = if is_binary { load(bytes, options)? } else { load(text::decode(bytes).as_bytes(), options)? };
    convert(&scene, DMat4::IDENTITY)
}

pub(super) fn read_obj(path: &Path, bytes: &[u8], placement: Placement, inputs: &Inputs) -> Result<Model> {
    let mut obj = text::decode(bytes);
    if !obj.contains('\n') {
        // ufbx would take a file whose lines end in carriage returns for one line.
        obj = obj.replace('\r', "\n").into();
    }
    let load = |obj: &str| load(obj.as_bytes(), LoadOpts { file_format: FileFormat::Obj, ..LoadOpts::default() });
    let scene = load(&obj).or_else(|_| load(&obj_lines::mended(&obj)?))?;
    if scene.meshes.is_empty() && scene.metadata.has_warning[WarningType::UnknownObjDirective as usize] {
        bail!("this is not a Wavefront OBJ mesh; export it again");
    }
    let mut model = convert(&scene, placement.matrix())?;
    model.nodes.iter_mut().filter(|node| node.name.is_empty()).for_each(|node| node.name = file_stem(path));
    mtl::apply(path, &obj, inputs, &mut model)?;
    Ok(model)
}

fn load(bytes: &[u8], options: LoadOpts) -> Result<SceneRoot> {
    // A face may lack a UV or a normal. One that lacks a position is refused when its mesh is converted.
    let options = LoadOpts { index_error_handling: ufbx::IndexErrorHandling::NoIndex, ..options };
    ufbx::load_memory(bytes, options).map_err(|error| {
        let cause = format!("{} {}", error.description, error.info());
        anyhow!("it is cut short, damaged or of another format ({}); copy or export it again", cause.trim())
    })
}

fn convert(scene: &Scene, placement: DMat4) -> Result<Model> {
    let mut model = Model { nodes: nodes::hierarchy(scene, placement), ..Model::default() };
    model.roots = model.nodes[index(&scene.root_node.element)].children.clone();
    let drawn = nodes::drawn(scene);
    materials::add(scene, &mut model);
    meshes::add(scene, &drawn, &mut model)?;
    cameras::add(scene, &mut model)?;
    model.lights = drawn.iter().filter_map(|node| nodes::light(node)).collect();
    model.skins = scene.skin_deformers.iter().map(|skin| nodes::skin(skin)).collect();
    model.warnings.extend(losses(scene));
    Ok(model)
}

fn losses(scene: &Scene) -> impl Iterator<Item = String> {
    use WarningType::{BadBase64Content, MissingGeometryData, TruncatedArray, UnsupportedVersion};
    let serious = [BadBase64Content, MissingGeometryData, TruncatedArray, UnsupportedVersion];
    let reported = scene.metadata.warnings.iter().filter(move |warning| serious.contains(&warning.type_));
    let nurbs =
        (!scene.nurbs_surfaces.is_empty()).then(|| "NURBS surfaces are left out; convert them to polygons".into());
    reported.map(|warning| warning.description.to_string()).chain(nurbs)
}

fn is_from_blender(scene: &Scene) -> bool {
    matches!(scene.metadata.exporter, Exporter::BlenderBinary | Exporter::BlenderAscii)
}

/// An element's place in the scene's list of its kind.
fn index(element: &ufbx::Element) -> usize {
    element.typed_id as usize
}

fn vector(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

fn matrix(m: &ufbx::Matrix) -> DMat4 {
    let columns = [
        [m.m00, m.m10, m.m20, 0.0],
        [m.m01, m.m11, m.m21, 0.0],
        [m.m02, m.m12, m.m22, 0.0],
        [m.m03, m.m13, m.m23, 1.0],
    ];
    DMat4::from_cols_array_2d(&columns)
}
