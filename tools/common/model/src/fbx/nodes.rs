//! The hierarchy, with its lights and skins.

use glam::DMat4;
use serde_json::{Map, Value, json};
use ufbx::{ElementType, LightType, PropFlags, PropType, Scene};

use super::{index, matrix, vector};
use crate::{Light, LightKind, Node, Skin};

pub fn hierarchy(scene: &Scene, placement: DMat4) -> Vec<Node> {
    let node = |node: &ufbx::Node| Node {
        name: node.element.name.to_string(),
        extras: user_properties(&node.element.props),
        parent: node.parent.as_ref().map(|parent| index(&parent.element)),
        children: node.children.iter().map(|child| index(&child.element)).collect(),
        local: if node.is_root { placement } else { DMat4::IDENTITY } * matrix(&node.node_to_parent),
        world: placement * matrix(&node.node_to_world),
        motion: None,
    };
    scene.nodes.iter().map(|it| node(it)).collect()
}

/// The nodes that are neither hidden nor a lower level of detail, in order.
pub fn drawn(scene: &Scene) -> Vec<&ufbx::Node> {
    let (mut drawn, mut pending) = (Vec::new(), vec![&*scene.root_node]);
    while let Some(node) = pending.pop() {
        drawn.push(node);
        let shown = if node.attrib_type == ElementType::LodGroup { 1 } else { usize::MAX };
        pending.extend(node.children.iter().take(shown).map(|child| &**child).filter(|child| child.visible));
    }
    drawn.sort_by_key(|node| index(&node.element));
    drawn
}

pub fn light(node: &ufbx::Node) -> Option<Light> {
    let light = node.light.as_ref().filter(|light| light.cast_light)?;
    let half_angle = |degrees: f64| (degrees / 2.0).to_radians() as f32;
    let kind = match light.type_ {
        LightType::Point => LightKind::Point,
        LightType::Directional => LightKind::Directional,
        LightType::Spot => {
            LightKind::Spot { inner_angle: half_angle(light.inner_angle), outer_angle: half_angle(light.outer_angle) }
        }
        LightType::Area | LightType::Volume => return None,
    };
    let (colour, intensity) = (vector(light.color).as_vec3(), light.intensity as f32);
    Some(Light { node: index(&node.element), kind, colour, intensity, range: None })
}

pub fn skin(skin: &ufbx::SkinDeformer) -> Skin {
    let joints = skin.clusters.iter().filter_map(|cluster| Some(index(&cluster.bone_node.as_ref()?.element)));
    Skin { name: skin.element.name.to_string(), joints: joints.collect() }
}

fn user_properties(properties: &ufbx::Props) -> Value {
    let value = |property: &ufbx::Prop| match (property.type_, property.value_vec4) {
        (PropType::Boolean, _) => json!(property.value_int != 0),
        (PropType::Integer, _) => json!(property.value_int),
        (PropType::Number | PropType::Distance, value) => json!(value.x),
        (PropType::Vector | PropType::Color, value) => json!([value.x, value.y, value.z]),
        _ => json!(*property.value_str),
    };
    let own = properties.props.iter().filter(|property| property.flags.has_any(PropFlags::USER_DEFINED));
    let own: Map<_, _> = own.map(|property| (property.name.to_string(), value(property))).collect();
    if own.is_empty() { Value::Null } else { own.into() }
}
