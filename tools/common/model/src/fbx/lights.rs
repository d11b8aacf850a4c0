//! Lights, in the units of glTF's.

use std::f64::consts::PI;

use ufbx::{LightDecay, LightType, Scene};

use super::nodes::find_linked;
use super::{element_index, is_from_blender, to_vector};
use crate::{Decay, Light, LightKind};

/// As Blender's glTF exporter converts its watts, so that a scene is as bright in both formats.
const LUMENS_PER_WATT: f64 = 683.0;
/// The major and minor version from which Blender's lights have watts.
const FIRST_BLENDER_WITH_WATTS: [u32; 2] = [2, 80];

pub fn convert_light(scene: &Scene, node: &ufbx::Node) -> Option<Light> {
    let light = node.light.as_ref().filter(|light| light.cast_light)?;
    let half_angle = |degrees: f64| (degrees / 2.0).to_radians() as f32;
    let kind = match light.type_ {
        LightType::Point | LightType::Volume => LightKind::Point,
        LightType::Directional => LightKind::Directional,
        LightType::Spot => {
            LightKind::Spot { inner_angle: half_angle(light.inner_angle), outer_angle: half_angle(light.outer_angle) }
        }
        LightType::Area if light.area_shape == ufbx::LightAreaShape::Sphere => LightKind::Point,
        LightType::Area => LightKind::Area,
    };
    let number = |name: &str| light.element.props.find_prop(name).map_or(0.0, |property| property.value_vec4.x);
    let metres = |name: &str| number(name) * scene.settings.unit_meters;

    let (intensity, decay) = match kind {
        LightKind::Directional if has_watts(scene) => (light.intensity * LUMENS_PER_WATT, Decay::INVERSE_SQUARE),
        LightKind::Directional => (light.intensity, Decay::INVERSE_SQUARE),
        LightKind::Area if has_watts(scene) => (light.intensity * LUMENS_PER_WATT / PI, Decay::INVERSE_SQUARE),
        _ if has_watts(scene) => (light.intensity * LUMENS_PER_WATT / (4.0 * PI), Decay::INVERSE_SQUARE),
        _ => {
            let exponent = match light.decay {
                LightDecay::None => 0,
                LightDecay::Linear => 1,
                LightDecay::Quadratic => 2,
                LightDecay::Cubic => 3,
            };
            // The stated intensity holds where the decay starts, or else at one unit of the program that made it.
            let start_m = metres("DecayStart").max(0.0);
            let stated_at_m = if start_m > 0.0 { start_m } else { scene.settings.original_unit_meters };
            let to_one_metre: f64 = std::iter::repeat_n(stated_at_m, exponent.into()).product();
            (light.intensity * to_one_metre, Decay { exponent, start_m: start_m as f32 })
        }
    };
    let unread = match light.type_ {
        LightType::Volume => Some("a volume light"),
        _ => (number("EnableNearAttenuation") != 0.0).then_some("near attenuation"),
    };
    Some(Light {
        node: element_index(&node.element),
        kind,
        colour: to_vector(light.color).as_vec3(),
        intensity: intensity as f32,
        decay,
        range: (number("EnableFarAttenuation") != 0.0).then(|| metres("FarAttenuationEnd") as f32),
        target: find_linked(node, "LookAtProperty"),
        unread: unread.map(str::to_owned),
    })
}

fn has_watts(scene: &Scene) -> bool {
    let version =
        scene.metadata.original_application.version.split(['.', ' ']).map_while(|part| part.parse::<u32>().ok());
    is_from_blender(scene) && version.ge(FIRST_BLENDER_WITH_WATTS)
}
