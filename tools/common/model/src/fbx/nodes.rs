//! The hierarchy, with its lights and skins.

use glam::DMat4;
use ufbx::{ElementType, LightType, Scene};

use super::properties::user_properties;
use super::{element_index, to_matrix, to_vector};
use crate::{Light, LightKind, Node, Skin};

pub fn convert_hierarchy(scene: &Scene) -> Vec<Node> {
    let convert = |node: &ufbx::Node| Node {
        name: node.element.name.to_string(),
        extras: user_properties(&node.element.props),
        parent: node.parent.as_ref().map(|parent| element_index(&parent.element)),
        children: node.children.iter().map(|child| element_index(&child.element)).collect(),
        // Adding zero turns -0 into 0, whose sign would show in outputs.
        local: to_matrix(&node.node_to_parent) + DMat4::ZERO,
        world: to_matrix(&node.node_to_world) + DMat4::ZERO,
        reach: None,
        motion: None,
        visibility_keys: Vec::new(),
    };
    scene.nodes.iter().map(|node| convert(node)).collect()
}

/// The nodes that are neither hidden nor a lower level of detail, in order. A node that `blinks` is not hidden.
pub fn list_drawn(scene: &Scene, blinks: impl Fn(usize) -> bool) -> Vec<&ufbx::Node> {
    let mut drawn = Vec::new();
    let mut pending = vec![&*scene.root_node];
    while let Some(node) = pending.pop() {
        drawn.push(node);
        let shown_children = if node.attrib_type == ElementType::LodGroup { 1 } else { usize::MAX };
        let children = node.children.iter().take(shown_children).map(|child| &**child);
        pending.extend(children.filter(|child| child.visible || blinks(element_index(&child.element))));
    }
    drawn.sort_by_key(|node| element_index(&node.element));
    drawn
}

pub fn convert_light(node: &ufbx::Node) -> Option<Light> {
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
    let colour = to_vector(light.color).as_vec3();
    let intensity = light.intensity as f32;
    Some(Light { node: element_index(&node.element), kind, colour, intensity, range: None })
}

pub fn convert_skin(skin: &ufbx::SkinDeformer) -> Skin {
    let joints = skin.clusters.iter().filter_map(|cluster| Some(element_index(&cluster.bone_node.as_ref()?.element)));
    Skin { name: skin.element.name.to_string(), joints: joints.collect() }
}
