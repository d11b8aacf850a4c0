//! The hierarchy, and the cameras and lights on its nodes.

use std::f32::consts::FRAC_PI_4;
use std::f64::consts::PI;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use foldhash::{HashMap, HashMapExt};
use glam::{DMat4, DQuat, DVec3, DVec4, Vec3};
use rayon::prelude::*;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Reader;
use super::document::{self, lookup};
use crate::keyframes::{self, Track};
use crate::{Decay, Light, LightKind, MIN_SHARED_ENTRIES, Model, ModelCamera, Node, Skin, camera};

impl document::Node {
    /// Its scale, rotation and translation, however they are stored.
    pub fn rest_transform(&self) -> (DVec3, DQuat, DVec3) {
        let of_matrix = |matrix| DMat4::from_cols_array(matrix).to_scale_rotation_translation();
        self.matrix.as_deref().map_or_else(|| self.scale_rotation_translation(), of_matrix)
    }

    fn scale_rotation_translation(&self) -> (DVec3, DQuat, DVec3) {
        let rotation = keyframes::unit_quaternion(self.rotation.map_or(DVec4::W, DVec4::from));
        (self.scale.map_or(DVec3::ONE, DVec3::from), rotation, self.translation.into())
    }

    fn local_transform(&self) -> DMat4 {
        let (scale, rotation, translation) = self.scale_rotation_translation();
        let composed = || DMat4::from_scale_rotation_translation(scale, rotation, translation);
        self.matrix.as_deref().map_or_else(composed, DMat4::from_cols_array)
    }
}

impl Reader<'_> {
    /// Each node's. Nodes with the same text share one value.
    fn read_extras(&self) -> Result<Vec<Arc<Value>>> {
        let mut numbers = HashMap::<&str, usize>::new();
        let mut texts = Vec::new();
        let number = |index: usize| {
            let text = self.document.nodes[index].extras.as_deref().map_or("null", RawValue::get);
            *numbers.entry(text).or_insert_with(|| {
                texts.push((index, text));
                texts.len() - 1
            })
        };
        let numbers: Vec<usize> = (0..self.document.nodes.len()).map(number).collect();
        let parse = |&(index, text): &(usize, &str)| {
            text.parse().map(Arc::new).with_context(|| format!("the extras of node {index}"))
        };
        let parsed: Vec<_> = texts.par_iter().with_min_len(MIN_SHARED_ENTRIES).map(parse).collect();
        let parsed: Vec<Arc<Value>> = parsed.into_iter().collect::<Result<_>>()?;
        Ok(numbers.into_iter().map(|number| parsed[number].clone()).collect())
    }

    pub fn read_hierarchy(&self) -> Result<Vec<Node>> {
        let node = |((index, stored), extras): ((usize, &document::Node), _)| Node {
            name: stored.name.clone().unwrap_or_default(),
            extras,
            children: stored.children.clone(),
            local: self.playback.transform(index, stored).unwrap_or_else(|| stored.local_transform()),
            ..Node::default()
        };
        let stored = self.document.nodes.par_iter().enumerate().zip(self.read_extras()?);
        let mut nodes: Vec<Node> = stored.with_min_len(MIN_SHARED_ENTRIES).map(node).collect();
        for (parent, stored) in self.document.nodes.iter().enumerate() {
            for &child in &stored.children {
                lookup(&nodes, child, "node").with_context(|| format!("node {parent}"))?;
                if let Some(other) = nodes[child].parent.replace(parent) {
                    bail!("node {child} is a child of both node {other} and node {parent}; export the file again");
                }
            }
        }
        let mut is_reached = vec![false; nodes.len()];
        let mut pending = find_parentless(&nodes);
        while let Some(index) = pending.pop() {
            let Node { parent, local, .. } = nodes[index];
            nodes[index].world = parent.map_or(local, |parent| nodes[parent].world * local);
            is_reached[index] = true;
            pending.extend(&nodes[index].children);
        }
        match is_reached.iter().position(|is_reached| !is_reached) {
            Some(node) => bail!("the parents of node {node} form a loop; export the file again"),
            None => Ok(nodes),
        }
    }

    /// The roots of the default scene, or else of the first. Without scenes, every node that has no parent.
    pub fn read_roots(&self, nodes: &[Node]) -> Result<Vec<usize>> {
        if self.document.scenes.is_empty() {
            return Ok(find_parentless(nodes));
        }
        let scene = lookup(&self.document.scenes, self.document.scene.unwrap_or(0), "scene")?;
        scene.nodes.iter().map(|&root| lookup(nodes, root, "node").map(|_| root).context("the scene")).collect()
    }

    pub fn read_skin(&self, skin: &document::Skin) -> Result<Skin> {
        for &joint in &skin.joints {
            lookup(&self.document.nodes, joint, "node")?;
        }
        Ok(Skin { name: skin.name.clone().unwrap_or_default(), joints: skin.joints.clone() })
    }

    /// Adds the instances, lights and cameras of the default scene.
    pub fn populate_scene(&self, model: &mut Model) -> Result<()> {
        let mut visibility = vec![None; model.nodes.len()];
        let mut pending: Vec<(usize, bool)> = model.roots.iter().map(|&root| (root, true)).collect();
        while let Some((index, parent_visible)) = pending.pop() {
            let node = &self.document.nodes[index];
            let may_show = node.extensions.visibility.visible != Some(false) || self.playback.blinks(index);
            let visible = parent_visible && may_show;
            if visibility[index].replace(visible).is_none() {
                pending.extend(node.children.iter().map(|&child| (child, visible)));
            }
        }
        model.instances.reserve(self.document.nodes.iter().filter(|node| node.mesh.is_some()).count());
        for (index, visible) in visibility.into_iter().enumerate() {
            let Some(visible) = visible else { continue };
            let added = self.populate_node(index, visible, model);
            added.with_context(|| format!("node {index} `{}`", model.nodes[index].name))?;
        }
        Ok(())
    }

    fn populate_node(&self, index: usize, visible: bool, model: &mut Model) -> Result<()> {
        let node = &self.document.nodes[index];
        if let Some(camera) = node.camera {
            model.cameras.push(self.read_camera(camera, index, &model.nodes[index].name)?);
        }
        if visible && let Some(light) = node.extensions.punctual.light {
            model.lights.push(self.read_light(light, index)?);
        }
        if visible && let Some(mesh) = node.mesh {
            self.add_instances(index, mesh, model)?;
        }
        Ok(())
    }

    fn read_camera(&self, index: usize, node: usize, node_name: &str) -> Result<ModelCamera> {
        let document::Camera { name, perspective } = lookup(&self.document.cameras, index, "camera")?;
        let fov_y = perspective.as_ref().map_or(0.0, |lens| lens.yfov);
        if perspective.is_some() && !(fov_y > 0.0 && fov_y < PI) {
            bail!("its camera's `yfov` is {fov_y}; give an angle in radians, above 0 and below pi");
        }
        Ok(ModelCamera {
            name: camera::choose_name(node, [node_name, name.as_deref().unwrap_or_default()]),
            orthographic: perspective.is_none(),
            node,
            unread: None,
            target: None,
            up_target: None,
            fov_y: Track::constant(DVec4::splat(fov_y)),
            aspect: perspective
                .as_ref()
                .and_then(|lens| lens.aspect_ratio)
                .filter(|aspect| *aspect > 0.0 && aspect.is_finite()),
        })
    }

    fn read_light(&self, index: usize, node: usize) -> Result<Light> {
        let light = lookup(&self.document.extensions.punctual.lights, index, "light")?;
        let kind = match light.kind.as_str() {
            "directional" => LightKind::Directional,
            "point" => LightKind::Point,
            "spot" => LightKind::Spot {
                inner_angle: light.spot.inner_cone_angle,
                outer_angle: light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4),
            },
            kind => bail!("`{kind}` is not a type of light; export the file again"),
        };
        let colour = light.color.map_or(Vec3::ONE, Vec3::from);
        let intensity = light.intensity.unwrap_or(1.0);
        Ok(Light {
            node,
            kind,
            colour,
            intensity,
            decay: Decay::INVERSE_SQUARE,
            range: light.range,
            target: None,
            unread: None,
        })
    }
}

fn find_parentless(nodes: &[Node]) -> Vec<usize> {
    (0..nodes.len()).filter(|&node| nodes[node].parent.is_none()).collect()
}
