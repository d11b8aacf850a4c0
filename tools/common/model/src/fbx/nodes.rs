//! The hierarchy, with its skins.

use glam::DMat4;
use ufbx::{ElementType, Scene};

use super::properties::user_properties;
use super::{element_index, to_matrix};
use crate::{Node, Skin};

pub fn convert_hierarchy(scene: &Scene) -> Vec<Node> {
    let convert = |node: &ufbx::Node| Node {
        name: owner_of(node).element.name.to_string(),
        extras: user_properties(&node.element.props).into(),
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
        let helper = node.scale_helper.as_deref();
        drawn.extend(helper);
        let parents = || [node].into_iter().chain(helper);
        let children: Vec<&ufbx::Node> = if parents().any(|parent| parent.attrib_type == ElementType::LodGroup) {
            let firsts = parents().filter_map(|parent| own_children(parent).next());
            Vec::from_iter(firsts.min_by_key(|child| child.element.element_id))
        } else {
            parents().flat_map(own_children).collect()
        };
        pending.extend(children.into_iter().filter(|child| is_visible(child) || blinks(element_index(&child.element))));
    }
    drawn.sort_by_key(|node| element_index(&node.element));
    drawn
}

/// Where children inherit a scale in their own way, ufbx adds a helper below their parent. It moves the parent's scale,
/// its mesh or other attribute, and its other children there.
fn owner_of(node: &ufbx::Node) -> &ufbx::Node {
    node.parent.as_deref().filter(|_| node.is_scale_helper).unwrap_or(node)
}

fn own_children(node: &ufbx::Node) -> impl Iterator<Item = &ufbx::Node> {
    node.children.iter().map(|child| &**child).filter(|child| !child.is_scale_helper)
}

/// Old files state it in per cent, which ufbx takes for hidden.
pub fn is_visible(node: &ufbx::Node) -> bool {
    node.element.props.find_prop("Visibility").is_none_or(|visibility| visibility.value_vec4.x != 0.0)
}

/// The node that one of a node's properties refers to, such as its aim.
pub fn find_linked(node: &ufbx::Node, property: &str) -> Option<usize> {
    let links = owner_of(node).element.connections_dst.iter().filter(|link| link.dst_prop == property);
    links.filter_map(|link| ufbx::as_node(&link.src)).map(|linked| element_index(&linked.element)).next()
}

pub fn convert_skin(skin: &ufbx::SkinDeformer) -> Skin {
    let joints = skin.clusters.iter().filter_map(|cluster| Some(element_index(&cluster.bone_node.as_ref()?.element)));
    Skin { name: skin.element.name.to_string(), joints: joints.collect() }
}
