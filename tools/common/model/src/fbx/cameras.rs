//! Cameras, with their curves baked into keys.

use anyhow::{Result, anyhow};
use glam::DVec4;
use ufbx::{AnimStack, ApertureMode, BakeOpts, BakedAnim, BakedVec3, ProjectionMode, Scene};

use super::{index, is_from_blender, vector};
use crate::motion::{Interpolation, Motion, Track};
use crate::{Model, ModelCamera, camera};

/// Keys a frame along a curve, so that times between frames follow it too.
const KEYS_A_FRAME: f64 = 4.0;

pub fn add(scene: &Scene, model: &mut Model) -> Result<()> {
    let carriers = scene.nodes.iter().filter_map(|node| Some((&**node, &**node.camera.as_ref()?)));
    let (nodes, lenses): (Vec<_>, Vec<_>) = carriers.unzip();
    model.cameras = nodes.iter().zip(&lenses).map(|(node, lens)| at_rest(node, lens)).collect();
    let carries = model.camera_carriers();
    let moved = scene.nodes.iter().filter(|node| carries[index(&node.element)]).map(|node| &node.element);
    let moved: Vec<_> = moved.map(|node| (node, take_of(scene, node, &mut model.warnings))).collect();
    let zoomed: Vec<_> = lenses.iter().map(|lens| take_of(scene, &lens.element, &mut Vec::new())).collect();

    for (number, take) in scene.anim_stacks.iter().enumerate() {
        if !moved.iter().map(|(_, take)| take).chain(&zoomed).any(|&it| it == Some(number)) {
            continue;
        }
        if is_from_blender(scene) && take.element.name.contains('|') {
            model.warnings.push(format!(
                "take `{}` starts at 0 s whatever its first frame; to keep the scene's clock, export from Blender \
                 with All Actions and NLA Strips off",
                take.element.name
            ));
        }
        let baked = bake(scene, take)?;
        for (node, _) in moved.iter().filter(|(_, take)| *take == Some(number)) {
            model.nodes[index(node)].motion = motion(&baked, node).map(Box::new);
        }
        for ((camera, lens), _) in
            model.cameras.iter_mut().zip(&lenses).zip(&zoomed).filter(|(_, it)| **it == Some(number))
        {
            if let Some(track) = zoom(&baked, lens).filter(|_| !camera.orthographic) {
                camera.fov_y = track;
            }
        }
    }
    let aimed =
        nodes.iter().filter(|node| node.element.connections_dst.iter().any(|link| link.dst_prop == "LookAtProperty"));
    model.warnings.extend(aimed.map(|node| {
        format!("the aim target of camera `{}` is ignored; bake its animation before exporting", node.element.name)
    }));
    Ok(())
}

fn at_rest(node: &ufbx::Node, lens: &ufbx::Camera) -> ModelCamera {
    let orthographic = lens.projection_mode == ProjectionMode::Orthographic;
    ModelCamera {
        name: camera::name(index(&node.element), [&node.element.name, &lens.element.name]),
        orthographic,
        node: index(&node.element),
        fov_y: Track::constant(DVec4::splat(if orthographic { 0.0 } else { lens.field_of_view_deg.y.to_radians() })),
        aspect: Some(lens.aspect_ratio as f32).filter(|aspect| *aspect > 0.0 && aspect.is_finite()),
    }
}

/// The first take that animates an element. Blender writes a take `OBJECT|ACTION` for every pairing of the two, so
/// the one with the object's own action comes before the others.
fn take_of(scene: &Scene, element: &ufbx::Element, warnings: &mut Vec<String>) -> Option<usize> {
    let animates = |take: &&ufbx::Ref<AnimStack>| {
        take.layers
            .iter()
            .flat_map(|layer| layer.anim_props.iter())
            .any(|it| it.element.element_id == element.element_id)
    };
    let takes: Vec<_> = scene.anim_stacks.iter().filter(animates).map(|take| &take.element).collect();
    let own_action = format!("{0}|{0}Action", element.name);
    let chosen = takes.iter().find(|take| *take.name == own_action).or(takes.first())?;
    if takes.len() > 1 {
        warnings.push(format!("{} takes animate `{}`; `{}` is used", takes.len(), element.name, chosen.name));
    }
    Some(index(chosen))
}

fn bake(scene: &Scene, take: &AnimStack) -> Result<ufbx::BakedAnimRoot> {
    let rate = scene.settings.frames_per_second.clamp(1.0, 240.0) * KEYS_A_FRAME;
    let options =
        BakeOpts { resample_rate: rate, minimum_sample_rate: rate, max_keyframe_segments: 1024, ..BakeOpts::default() };
    ufbx::bake_anim(scene, &take.anim, options).map_err(|error| {
        anyhow!("take `{}` cannot be played ({}); export it again", take.element.name, error.description)
    })
}

fn motion(baked: &BakedAnim, node: &ufbx::Element) -> Option<Motion> {
    let keys = baked.nodes.iter().find(|keys| keys.element_id == node.element_id)?;
    let vectors = |keys: &[BakedVec3]| track(keys.iter().map(|key| (key.time, vector(key.value).extend(0.0))));
    let rotations =
        keys.rotation_keys.iter().map(|key| (key.time, DVec4::new(key.value.x, key.value.y, key.value.z, key.value.w)));
    Some(Motion {
        translation: vectors(&keys.translation_keys)?,
        rotation: track(rotations)?,
        scale: vectors(&keys.scale_keys)?,
    })
}

/// The field of view over time. The film stays the same, so its tangent changes in step with the lens.
fn zoom(baked: &BakedAnim, lens: &ufbx::Camera) -> Option<Track> {
    let of_angle: fn(f64) -> f64 = |degrees| libm::tan(degrees.to_radians() / 2.0);
    let (name, spread) = match lens.aperture_mode {
        ApertureMode::FocalLength => ("FocalLength", f64::recip as fn(f64) -> f64),
        ApertureMode::HorizontalAndVertical => ("FieldOfViewY", of_angle),
        ApertureMode::Horizontal | ApertureMode::Vertical => ("FieldOfView", of_angle),
    };
    let animated = &baked.elements.iter().find(|it| it.element_id == lens.element.element_id)?.props;
    let keys = &animated.iter().find(|property| property.name == name)?.keys;
    let factor = lens.field_of_view_tan.y / spread(lens.element.props.find_prop(name)?.value_vec4.x);
    track(keys.iter().map(|key| (key.time, DVec4::splat(2.0 * libm::atan(factor * spread(key.value.x))))))
}

fn track(keys: impl Iterator<Item = (f64, DVec4)>) -> Option<Track> {
    let (times, values): (Vec<_>, Vec<_>) = keys.filter(|(time, value)| time.is_finite() && value.is_finite()).unzip();
    (!times.is_empty()).then_some(Track { times, values, interpolation: Interpolation::Linear })
}
