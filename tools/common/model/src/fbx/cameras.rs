//! Cameras, with their curves baked into keys.

use anyhow::{Result, anyhow};
use glam::DVec4;
use ufbx::{AnimStack, ApertureMode, BakeOpts, BakedAnim, BakedVec3, ProjectionMode, Scene};

use super::nodes::find_linked;
use super::{element_index, is_from_blender, to_vector};
use crate::keyframes::{Interpolation, Motion, Track};
use crate::{Model, ModelCamera, ancestry, camera};

/// Keys a frame along a curve, so that times between frames follow it too.
const KEYS_PER_FRAME: f64 = 4.0;
/// Frames a second. The file's rate is clamped to these, so that a damaged one cannot cause endless keys.
const MIN_FRAME_RATE: f64 = 1.0;
const MAX_FRAME_RATE: f64 = 240.0;
/// The limit on the pieces between two of the file's keys. More follow a long move better, and take more memory.
const MAX_KEYFRAME_SEGMENTS: usize = 1024;
/// The views of an editor, which some exporters save as cameras called `Producer Top` and so on.
const VIEWPORTS: [&str; 7] = ["Perspective", "Top", "Bottom", "Front", "Back", "Right", "Left"];

pub fn add_cameras(scene: &Scene, model: &mut Model) -> Result<()> {
    let own_nodes = scene
        .nodes
        .iter()
        .filter(|node| !node.element.name.strip_prefix("Producer ").is_some_and(|view| VIEWPORTS.contains(&view)));
    let cameras: Vec<(&ufbx::Node, &ufbx::Camera)> =
        own_nodes.filter_map(|node| Some((&**node, &**node.camera.as_ref()?))).collect();
    model.cameras = cameras.iter().map(|(node, lens)| convert_camera(scene, node, lens)).collect();

    let moves_camera = model.camera_ancestors();
    let mut node_takes = Vec::new();
    for node in scene.nodes.iter().map(|node| &node.element).filter(|node| moves_camera[element_index(node)]) {
        node_takes.push((node, choose_take(scene, node, &mut model.warnings)));
    }
    let lens_takes: Vec<_> =
        cameras.iter().map(|(_, lens)| choose_take(scene, &lens.element, &mut Vec::new())).collect();

    for (number, take) in scene.anim_stacks.iter().enumerate() {
        let this_take = Some(number);
        if !node_takes.iter().any(|&(_, chosen)| chosen == this_take) && !lens_takes.contains(&this_take) {
            continue;
        }
        if is_from_blender(scene) && take.element.name.contains('|') {
            model.warnings.push(format!(
                "take `{}` starts at 0 s whatever its first frame; to keep the scene's clock, export from Blender \
                 with All Actions and NLA Strips off",
                take.element.name
            ));
        }

        let baked = bake_take(scene, take)?;
        for (node, _) in node_takes.iter().filter(|&&(_, chosen)| chosen == this_take) {
            model.nodes[element_index(node)].motion = node_motion(&baked, node).map(Box::new);
        }
        for (number, camera) in model.cameras.iter_mut().enumerate() {
            let (_, lens) = cameras[number];
            if lens_takes[number] == this_take
                && !camera.orthographic
                && let Some(track) = fov_track(scene, &baked, lens)
            {
                camera.fov_y = track;
            }
        }
    }

    for constraint in scene.constraints.iter().filter(|constraint| constraint.active && constraint.weight != 0.0) {
        // A node that has keys of its own has had the constraint baked into them.
        let driven = constraint.node.as_ref().map(|node| element_index(&node.element));
        let Some(driven) = driven.filter(|&node| model.nodes[node].motion.is_none()) else { continue };
        for camera in &mut model.cameras {
            if camera.nodes().flat_map(|node| ancestry(&model.nodes, node)).any(|node| node == driven) {
                camera.unread = Some(format!("the constraint `{}`", constraint.element.name));
            }
        }
    }
    Ok(())
}

/// The tangent of half the vertical field of view. Blender fits its sensor's width to the longer side by default, and
/// does not export that.
fn half_fov_tangent(scene: &Scene, lens: &ufbx::Camera) -> f64 {
    let ufbx::Vec2 { x, y } = lens.field_of_view_tan;
    if is_from_blender(scene) { x.min(y) } else { y }
}

fn convert_camera(scene: &Scene, node: &ufbx::Node, lens: &ufbx::Camera) -> ModelCamera {
    let orthographic = lens.projection_mode == ProjectionMode::Orthographic;
    let target = find_linked(node, "LookAtProperty");
    let is_rolled = lens.element.props.find_prop("Roll").is_some_and(|roll| roll.value_vec4.x != 0.0)
        || lens.element.connections_dst.iter().any(|link| link.dst_prop == "Roll");
    ModelCamera {
        unread: (target.is_some() && is_rolled).then(|| "a roll about its aim".to_owned()),
        target,
        up_target: find_linked(node, "UpVectorProperty"),
        name: camera::choose_name(element_index(&node.element), [&node.element.name, &lens.element.name]),
        orthographic,
        node: element_index(&node.element),
        fov_y: Track::constant(DVec4::splat(if orthographic {
            0.0
        } else {
            2.0 * libm::atan(half_fov_tangent(scene, lens))
        })),
        aspect: Some(lens.aspect_ratio as f32).filter(|aspect| *aspect > 0.0 && aspect.is_finite()),
    }
}

/// The first take that animates an element. Blender writes a take `OBJECT|ACTION` for every pairing of the two, so
/// the one with the object's own action comes before the others.
fn choose_take(scene: &Scene, element: &ufbx::Element, warnings: &mut Vec<String>) -> Option<usize> {
    let animates = |take: &&ufbx::Ref<AnimStack>| {
        take.layers
            .iter()
            .flat_map(|layer| layer.anim_props.iter())
            .any(|prop| prop.element.element_id == element.element_id)
    };
    let takes: Vec<_> = scene.anim_stacks.iter().filter(animates).map(|take| &take.element).collect();
    let own_action = format!("{0}|{0}Action", element.name);
    let chosen = takes.iter().find(|take| *take.name == own_action).or(takes.first())?;
    if takes.len() > 1 {
        warnings.push(format!("{} takes animate `{}`; `{}` is used", takes.len(), element.name, chosen.name));
    }
    Some(element_index(chosen))
}

pub fn bake_take(scene: &Scene, take: &AnimStack) -> Result<ufbx::BakedAnimRoot> {
    let rate = scene.settings.frames_per_second.clamp(MIN_FRAME_RATE, MAX_FRAME_RATE) * KEYS_PER_FRAME;
    let options = BakeOpts {
        resample_rate: rate,
        minimum_sample_rate: rate,
        max_keyframe_segments: MAX_KEYFRAME_SEGMENTS,
        ..BakeOpts::default()
    };
    ufbx::bake_anim(scene, &take.anim, options).map_err(|error| {
        anyhow!("take `{}` cannot be played ({}); export it again", take.element.name, error.description)
    })
}

fn node_motion(baked: &BakedAnim, node: &ufbx::Element) -> Option<Motion> {
    let keys = baked.nodes.iter().find(|keys| keys.element_id == node.element_id)?;
    let vectors =
        |keys: &[BakedVec3]| linear_track(keys.iter().map(|key| (key.time, to_vector(key.value).extend(0.0))));
    let rotations =
        keys.rotation_keys.iter().map(|key| (key.time, DVec4::new(key.value.x, key.value.y, key.value.z, key.value.w)));
    Some(Motion {
        translation: vectors(&keys.translation_keys)?,
        rotation: linear_track(rotations)?,
        scale: vectors(&keys.scale_keys)?,
    })
}

/// The field of view over time. The film size is constant, so the tangent of half the angle is proportional to the
/// reciprocal of the focal length, or to the tangent of whichever half angle is animated.
fn fov_track(scene: &Scene, baked: &BakedAnim, lens: &ufbx::Camera) -> Option<Track> {
    let half_angle_tangent: fn(f64) -> f64 = |degrees| libm::tan(degrees.to_radians() / 2.0);
    let (name, to_tangent) = match lens.aperture_mode {
        ApertureMode::FocalLength => ("FocalLength", f64::recip as fn(f64) -> f64),
        ApertureMode::HorizontalAndVertical => ("FieldOfViewY", half_angle_tangent),
        ApertureMode::Horizontal | ApertureMode::Vertical => ("FieldOfView", half_angle_tangent),
    };
    let animated = &baked.elements.iter().find(|element| element.element_id == lens.element.element_id)?.props;
    let keys = &animated.iter().find(|property| property.name == name)?.keys;
    let factor = half_fov_tangent(scene, lens) / to_tangent(lens.element.props.find_prop(name)?.value_vec4.x);
    linear_track(keys.iter().map(|key| (key.time, DVec4::splat(2.0 * libm::atan(factor * to_tangent(key.value.x))))))
}

fn linear_track(keys: impl Iterator<Item = (f64, DVec4)>) -> Option<Track> {
    let (times, values): (Vec<_>, Vec<_>) = keys.filter(|(time, value)| time.is_finite() && value.is_finite()).unzip();
    (!times.is_empty()).then_some(Track { times, values, interpolation: Interpolation::Linear })
}
