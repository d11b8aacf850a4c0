//! FBX, through ufbx.

mod cameras;
mod curves;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod playback;
mod properties;

use std::f64::consts::FRAC_1_SQRT_2;

use anyhow::{Result, anyhow, ensure};
use bakehouse_files::text;
use bakehouse_geometry::Placement;
use glam::{DMat4, DVec3};
use ufbx::{CoordinateAxes, Exporter, FileFormat, LoadOpts, Scene, SceneRoot, WarningType};

use super::{Model, Pose};

const BINARY_SIGNATURE: &[u8] = b"Kaydara";
/// Older files state neither their axes nor their unit.
const FIRST_VERSION_WITH_AXES: u32 = 6000;
const DEFAULT_UNIT_M: f64 = 0.01;

/// Without a pose, only the animation of cameras is read.
pub(super) fn read(bytes: &[u8], placement: Placement, pose: Option<Pose>) -> Result<Model> {
    let text = (!bytes.starts_with(BINARY_SIGNATURE)).then(|| text::decode(bytes));
    let bytes = text.as_ref().map_or(bytes, |text| text.as_bytes());
    let mut stored = load(bytes, Placement::default())?;
    if stored.metadata.version < FIRST_VERSION_WITH_AXES && placement != Placement::default() {
        stored = load(bytes, placement)?;
    }
    ensure!(
        stored.metadata.warnings.iter().all(|warning| warning.type_ != WarningType::UnsupportedVersion),
        "FBX version {} is not read; export it as FBX 2020",
        stored.metadata.version
    );
    let playback = pose.map(|_| playback::Playback::new(&stored)).transpose()?;
    let played = pose.map(|pose| playback::play(&stored, pose)).transpose()?.flatten();
    let scene = played.as_ref().unwrap_or(&stored);
    let mut model = Model { nodes: nodes::convert_hierarchy(scene), ..Model::default() };
    model.roots = model.nodes[element_index(&scene.root_node.element)].children.clone();

    let drawn = nodes::list_drawn(scene, |node| playback.as_ref().is_some_and(|playback| playback.blinks(node)));
    materials::add_materials(scene, &mut model);
    meshes::add_meshes(scene, &drawn, &mut model)?;
    if let Some(playback) = &playback {
        playback.find_reaches(&stored, &mut model);
    }
    curves::add_curves(&drawn, &mut model);
    cameras::add_cameras(scene, &mut model)?;
    model.lights = drawn.iter().filter_map(|node| lights::convert_light(scene, node)).collect();
    model.skins = scene.skin_deformers.iter().map(|skin| nodes::convert_skin(skin)).collect();
    model.warnings.extend(list_warnings(scene));
    Ok(model)
}

/// A placement other than the default is for a file that ufbx takes to be in centimetres, with +Y up.
fn load(bytes: &[u8], placement: Placement) -> Result<SceneRoot> {
    let axes = CoordinateAxes::right_handed_y_up();
    let options = LoadOpts {
        file_format: FileFormat::Fbx,
        use_root_transform: placement.z_up,
        root_transform: ufbx::Transform {
            rotation: ufbx::Quat { x: -FRAC_1_SQRT_2, y: 0.0, z: 0.0, w: FRAC_1_SQRT_2 },
            scale: ufbx::Vec3 { x: 1.0, y: 1.0, z: 1.0 },
            translation: ufbx::Vec3::default(),
        },
        target_axes: axes,
        target_camera_axes: axes,
        target_light_axes: axes,
        target_unit_meters: if placement.scale == 1.0 { 1.0 } else { DEFAULT_UNIT_M / placement.scale },
        // So that a node's world transform is always its parent's times its own.
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        use_blender_pbr_material: true,
        evaluate_skinning: true,
        // A corner may lack a UV or a normal. One that lacks a position is refused when its mesh is converted.
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        ..LoadOpts::default()
    };
    ufbx::load_memory(bytes, options).map_err(|error| {
        let cause = format!("{} {}", error.description, error.info());
        anyhow!("it is cut short, damaged or of another format ({}); copy or export it again", cause.trim())
    })
}

/// Warnings of lost geometry or images. ufbx repairs the other faults that it reports.
fn list_warnings(scene: &Scene) -> impl Iterator<Item = String> {
    use WarningType::{BadBase64Content, MissingGeometryData, TruncatedArray};
    let serious = [BadBase64Content, MissingGeometryData, TruncatedArray];
    let reported = scene.metadata.warnings.iter().filter(move |warning| serious.contains(&warning.type_));
    reported.map(|warning| warning.description.to_string())
}

fn is_from_blender(scene: &Scene) -> bool {
    matches!(scene.metadata.exporter, Exporter::BlenderBinary | Exporter::BlenderAscii)
}

/// An element's index in the scene's list of its kind.
fn element_index(element: &ufbx::Element) -> usize {
    element.typed_id as usize
}

fn to_vector(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

fn to_matrix(m: &ufbx::Matrix) -> DMat4 {
    let columns = [
        [m.m00, m.m10, m.m20, 0.0],
        [m.m01, m.m11, m.m21, 0.0],
        [m.m02, m.m12, m.m22, 0.0],
        [m.m03, m.m13, m.m23, 1.0],
    ];
    DMat4::from_cols_array_2d(&columns)
}
