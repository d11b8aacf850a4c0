//! The takes of all nodes: one moment of them, and where they may take each mesh.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use bakehouse_geometry::extent_of;
use glam::{DQuat, DVec3};
use ufbx::{EvaluateOpts, Scene, SceneRoot};

use super::cameras::bake_take;
use super::nodes::is_visible;
use super::{element_index, to_matrix, to_vector};
use crate::reach::{self, CarriedBox, Extent, Rig, TransformRange};
use crate::{Model, Pose};

/// FBX states the weight of a blend shape in per cent.
const FULL_WEIGHT: f64 = 100.0;

/// The scene at one moment of a take; `None` at rest, or if it has no take.
pub fn play(scene: &Scene, pose: Pose) -> Result<Option<SceneRoot>> {
    let Pose::Playing { animation, share } = pose else { return Ok(None) };
    let Some(number) = animation.checked_rem(scene.anim_stacks.len()) else { return Ok(None) };
    let take = &scene.anim_stacks[number];
    let seconds = take.time_begin + (take.time_end - take.time_begin) * share;
    let options = EvaluateOpts { evaluate_skinning: true, ..EvaluateOpts::default() };
    ufbx::evaluate_scene(scene, &take.anim, seconds, options).map(Some).map_err(|error| {
        anyhow!("take `{}` cannot be played ({}); export it again", take.element.name, error.description)
    })
}

/// The values that a scene's takes pass through.
pub struct Playback {
    /// By node.
    ranges: Vec<Option<TransformRange>>,
    /// By the element of a blend channel: its least and its greatest weight, on all three axes alike.
    weights: BTreeMap<u32, Extent>,
}

impl Playback {
    pub fn new(scene: &Scene) -> Result<Self> {
        ensure!(
            scene.cache_deformers.is_empty(),
            "a mesh is moved by a geometry cache, which is not read; export the model without it"
        );
        let mut playback = Self { ranges: vec![None; scene.nodes.len()], weights: BTreeMap::new() };
        for take in &scene.anim_stacks {
            let baked = bake_take(scene, take)?;
            for keys in &baked.nodes {
                let range = playback.range_of(&scene.nodes[keys.typed_id as usize]);
                range.add_translations(keys.translation_keys.iter().map(|key| to_vector(key.value)));
                range.add_rotations(keys.rotation_keys.iter().map(|key| to_quaternion(key.value)));
                range.add_scales(keys.scale_keys.iter().map(|key| to_vector(key.value)));
            }
            for keyed in &baked.elements {
                for property in &keyed.props {
                    playback.add_property(scene, keyed.element_id, property);
                }
            }
        }
        Ok(playback)
    }

    /// Whether a take shows or hides a node.
    pub fn blinks(&self, node: usize) -> bool {
        self.ranges[node].is_some_and(|range| range.blinks)
    }

    /// Gives each node that draws a mesh its reach.
    pub fn find_reaches(&self, scene: &Scene, model: &mut Model) {
        for node in model.instances.iter().map(|instance| instance.node) {
            let rig = Rig { nodes: &model.nodes, ranges: &self.ranges };
            model.nodes[node].reach = self.find_reach(&scene.nodes[node], &rig);
        }
    }

    fn range_of(&mut self, node: &ufbx::Node) -> &mut TransformRange {
        let ufbx::Transform { translation, rotation, scale } = node.local_transform;
        let at_rest = TransformRange::at_rest((to_vector(scale), to_quaternion(rotation), to_vector(translation)));
        self.ranges[element_index(&node.element)].get_or_insert(at_rest)
    }

    fn add_property(&mut self, scene: &Scene, element_id: u32, property: &ufbx::BakedProp) {
        let mut values = property.keys.iter().map(|key| key.value.x);
        match (&*property.name, ufbx::as_node(&scene.elements[element_id as usize])) {
            ("Visibility", Some(node)) => {
                self.range_of(node).blinks |= values.any(|value| (value != 0.0) != is_visible(node))
            }
            ("DeformPercent", _) => {
                let known = self.weights.remove(&element_id).into_iter().flatten();
                self.weights
                    .insert(element_id, extent_of(values.map(|value| DVec3::splat(value / FULL_WEIGHT)).chain(known)));
            }
            _ => {}
        }
    }

    fn find_reach(&self, node: &ufbx::Node, rig: &Rig) -> Option<Extent> {
        let mesh = node.mesh.as_ref()?;
        let mut extent = extent_of(mesh.vertices.iter().map(|&vertex| to_vector(vertex)));
        let mut is_bent = false;
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
            let played = self.weights.get(&channel.element.element_id).into_iter().flatten().copied();
            let weights = extent_of(played.chain([DVec3::splat(channel.weight)]));
            is_bent |= !reach::is_still(weights);

            // A shape in between has its whole effect before the channel has.
            let weights = extent_of(weights.into_iter().chain([DVec3::ZERO, DVec3::ONE]));
            let offsets = channel.keyframes.iter().flat_map(|keyframe| &keyframe.shape.position_offsets);
            let offsets =
                reach::scaled(extent_of(offsets.map(|&offset| to_vector(offset)).chain([DVec3::ZERO])), weights);
            extent = [0, 1].map(|corner| extent[corner] + offsets[corner]);
        }

        let clusters = mesh.skin_deformers.iter().flat_map(|skin| &skin.clusters);
        let bones = clusters.filter_map(|cluster| Some((&**cluster.bone_node.as_ref()?, &cluster.geometry_to_bone)));
        let carry = |(carrier, transform): (&ufbx::Node, _)| CarriedBox {
            carrier: element_index(&carrier.element),
            extent: reach::transformed(extent, to_matrix(transform)),
        };
        let boxes: Vec<CarriedBox> = bones.chain([(node, &node.geometry_to_node)]).map(carry).collect();
        if is_bent || boxes.iter().any(|carried| rig.moves(carried.carrier)) { rig.reach(&boxes) } else { None }
    }
}

fn to_quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(x, y, z, w)
}
