//! The animation of all nodes: one moment of it, and where it may take each mesh.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bakehouse_geometry::extent_of;
use glam::{DMat4, DVec3, Vec3};

use super::Reader;
use super::animation::AnimatedProperty::{self, Rotation, Scale, Translation, Visibility, Weights};
use super::document::{self, AnimationSampler, lookup};
use crate::keyframes::{Track, unit_quaternion};
use crate::reach::{self, CarriedBox, Extent, Rig, TransformRange};
use crate::{Model, Pose};

/// The keys of a file's nodes. The default has none.
#[derive(Default)]
pub struct Playback {
    /// For each property, the tracks of each animation of it, with the one that is played first. Weights have a track
    /// for each morph target, and the others one.
    tracks: BTreeMap<AnimatedProperty, Vec<Vec<Track>>>,
    /// How far the animations have run; `None` at rest.
    share: Option<f64>,
}

impl Playback {
    /// A node's transform, if it is being played.
    pub fn transform(&self, node: usize, stored: &document::Node) -> Option<DMat4> {
        let share = self.share?;
        let track = |property| self.tracks.get(&property).map(|animations| &animations[0][0]);
        let vector = |property| track(property).map(|track| track.sample(track.time_at(share)).truncate());
        let played_rotation = track(Rotation(node)).map(|track| track.sample_rotation(track.time_at(share)));
        let played = (vector(Scale(node)), played_rotation, vector(Translation(node)));
        let (scale, rotation, translation) = stored.rest_transform();
        (played != (None, None, None)).then(|| {
            let translation = played.2.unwrap_or(translation);
            DMat4::from_scale_rotation_translation(played.0.unwrap_or(scale), played.1.unwrap_or(rotation), translation)
        })
    }

    /// The weights of a node's morph targets, if they are being played.
    pub fn weights(&self, node: usize) -> Option<Vec<f32>> {
        let share = self.share?;
        Some(
            self.tracks.get(&Weights(node))?[0]
                .iter()
                .map(|track| track.sample(track.time_at(share)).x as f32)
                .collect(),
        )
    }

    /// Whether an animation shows or hides a node.
    pub fn blinks(&self, node: usize) -> bool {
        self.tracks.contains_key(&Visibility(node))
    }

    /// Points around all values that any animation gives to one track of a property.
    fn hull(&self, property: AnimatedProperty, track: usize) -> impl Iterator<Item = glam::DVec4> {
        let animations = self.tracks.get(&property).into_iter().flatten();
        animations.filter_map(move |tracks| tracks.get(track)).flat_map(Track::hull)
    }

    fn range(&self, node: usize, stored: &document::Node) -> Option<TransformRange> {
        let properties = [Translation(node), Rotation(node), Scale(node), Visibility(node)];
        properties.iter().any(|property| self.tracks.contains_key(property)).then(|| {
            let mut range = TransformRange::at_rest(stored.rest_transform());
            range.add_translations(self.hull(Translation(node), 0).map(|value| value.truncate()));
            range.add_rotations(self.hull(Rotation(node), 0).map(unit_quaternion));
            range.add_scales(self.hull(Scale(node), 0).map(|value| value.truncate()));
            range.blinks = self.blinks(node);
            range
        })
    }
}

impl Reader<'_> {
    pub fn read_playback(&self, pose: Pose) -> Result<Playback> {
        let (first, share) = match pose {
            Pose::Rest => (0, None),
            Pose::Playing { animation, share } => (animation, Some(share)),
        };
        let animations = &self.document.animations;
        let mut playback = Playback { share, ..Playback::default() };
        for index in (0..animations.len()).map(|step| (first + step) % animations.len()) {
            let animation = &animations[index];
            for channel in &animation.channels {
                let Some(property) = AnimatedProperty::from_target(&channel.target) else { continue };
                let tracks = lookup(&animation.samplers, channel.sampler, "sampler")
                    .and_then(|sampler| self.read_property(property, sampler))
                    .with_context(|| {
                        format!("animation {index} `{}`", animation.name.as_deref().unwrap_or_default())
                    })?;
                playback.tracks.entry(property).or_default().push(tracks);
            }
        }
        Ok(playback)
    }

    fn read_property(&self, property: AnimatedProperty, sampler: &AnimationSampler) -> Result<Vec<Track>> {
        match property {
            Translation(_) | Scale(_) => self.read_interleaved_tracks(sampler, 3, 1),
            Rotation(_) => self.read_interleaved_tracks(sampler, 4, 1),
            Weights(node) => {
                let mesh = self.document.nodes.get(node).and_then(|node| self.document.meshes.get(node.mesh?));
                match mesh.map_or(0, count_morph_targets) {
                    0 => Ok(Vec::new()),
                    count => self.read_interleaved_tracks(sampler, 1, count),
                }
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Gives each node that draws a mesh its reach.
    pub fn find_reaches(&self, model: &mut Model) -> Result<()> {
        if self.playback.tracks.is_empty() {
            return Ok(());
        }
        let stored_nodes = self.document.nodes.iter().enumerate();
        let ranges: Vec<_> = stored_nodes.map(|(node, stored)| self.playback.range(node, stored)).collect();
        for node in model.instances.chunk_by(|a, b| a.node == b.node).map(|instances| instances[0].node) {
            let reach = self.find_reach(node, &Rig { nodes: &model.nodes, ranges: &ranges }, &model.meshes);
            model.nodes[node].reach = reach.with_context(|| format!("node {node} `{}`", model.nodes[node].name))?;
        }
        Ok(())
    }

    fn find_reach(&self, node: usize, rig: &Rig, meshes: &[crate::ModelMesh]) -> Result<Option<Extent>> {
        let stored_node = &self.document.nodes[node];
        let Some(mesh) = stored_node.mesh else { return Ok(None) };
        let stored_mesh = &self.document.meshes[mesh];
        let skin = self.find_skin(stored_node, stored_mesh)?;
        let weights = self.weight_ranges(node, stored_mesh);
        let joints = skin.map_or(&[][..], |skin| &skin.joints);
        if !rig.moves(node)
            && !joints.iter().any(|&joint| rig.moves(joint))
            && weights.iter().copied().all(reach::is_still)
        {
            return Ok(None);
        }

        let positions = meshes[mesh].primitives.iter().flat_map(|primitive| &primitive.mesh.positions);
        let positions = positions.chain(meshes[mesh].lines.iter().flat_map(|lines| &lines.positions));
        let mut extent = extent_of(positions.map(|position| position.as_dvec3()));
        for (target, weights) in weights.into_iter().enumerate() {
            // The mesh that was read has its own weights applied already.
            let applied = f64::from(stored_mesh.weights.get(target).copied().unwrap_or_default());
            let offsets =
                reach::scaled(self.morph_offsets(stored_mesh, target)?, weights.map(|weight| weight - applied));
            extent = [0, 1].map(|corner| extent[corner] + offsets[corner]);
        }

        let carry = |(carrier, transform)| CarriedBox { carrier, extent: reach::transformed(extent, transform) };
        let boxes: Vec<CarriedBox> = match skin {
            Some(skin) => joints.iter().copied().zip(self.read_inverse_binds(skin)?).map(carry).collect(),
            None => {
                let copies = self.read_gpu_instances(&stored_node.extensions.instancing.attributes)?;
                copies.into_iter().map(|copy| carry((node, copy))).collect()
            }
        };
        Ok(rig.reach(&boxes))
    }

    /// For each of a node's morph targets, its least and its greatest weight, on all three axes alike.
    fn weight_ranges(&self, node: usize, mesh: &document::Mesh) -> Vec<Extent> {
        let at_rest = self.document.nodes[node].weights.as_deref().unwrap_or(&mesh.weights);
        let range = |target: usize| {
            let played = self.playback.hull(Weights(node), target).map(|value| value.x);
            extent_of(played.chain([at_rest.get(target).copied().unwrap_or_default().into()]).map(DVec3::splat))
        };
        (0..count_morph_targets(mesh)).map(range).collect()
    }

    /// The box around the offsets of one morph target, and around none.
    fn morph_offsets(&self, mesh: &document::Mesh, target: usize) -> Result<Extent> {
        let mut extent = [DVec3::ZERO; 2];
        for &accessor in mesh.primitives.iter().filter_map(|primitive| primitive.targets.get(target)?.get("POSITION")) {
            let offsets = self.read_accessor(accessor, &[3]).context("a morph target")?;
            self.budget.reserve(offsets.count, size_of::<Vec3>())?;
            extent = extent_of((0..offsets.count).map(|index| Vec3::from(offsets.get(index)).as_dvec3()).chain(extent));
        }
        Ok(extent)
    }
}

fn count_morph_targets(mesh: &document::Mesh) -> usize {
    mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
}
