//! The animation of cameras and of the nodes that carry them, and keys that hide a node.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use glam::{DVec3, DVec4, Vec4};

use super::Reader;
use super::document::{AnimationSampler, Target, lookup};
use crate::Model;
use crate::keyframes::{Interpolation, Motion, Track};

/// The size of a key: a time and a value.
const KEY_BYTES: usize = size_of::<(f64, DVec4)>();

/// Something that an animation moves, with the index of its node or camera.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum AnimatedProperty {
    Translation(usize),
    Rotation(usize),
    Scale(usize),
    Weights(usize),
    Visibility(usize),
    FovY(usize),
}

impl AnimatedProperty {
    pub fn from_target(target: &Target) -> Option<Self> {
        let of_node = |node, path: &str| match path {
            "translation" => Some(Self::Translation(node)),
            "rotation" => Some(Self::Rotation(node)),
            "scale" => Some(Self::Scale(node)),
            "weights" => Some(Self::Weights(node)),
            _ => None,
        };
        if let Some(node) = target.node {
            return of_node(node, &target.path);
        }
        match target.extensions.animation_pointer.pointer.split('/').collect::<Vec<_>>()[..] {
            ["", "nodes", node, path] => of_node(node.parse().ok()?, path),
            ["", "nodes", node, "extensions", "KHR_node_visibility", "visible"] => {
                node.parse().ok().map(Self::Visibility)
            }
            ["", "cameras", camera, "perspective", "yfov"] => camera.parse().ok().map(Self::FovY),
            _ => None,
        }
    }
}

impl Reader<'_> {
    /// All animations play at once, since exporters write one for each object. Of two on one property, the first wins.
    pub fn animate_cameras(&self, model: &mut Model) -> Result<()> {
        let moves_camera = model.camera_ancestors();
        let mut tracks = self.read_tracks(&moves_camera, &mut model.warnings)?;
        for camera in &mut model.cameras {
            if let Some(track) =
                self.document.nodes[camera.node].camera.and_then(|index| tracks.get(&AnimatedProperty::FovY(index)))
            {
                self.budget.reserve(track.values.len(), KEY_BYTES)?;
                camera.fov_y = track.clone();
            }
        }
        for node in (0..moves_camera.len()).filter(|&node| moves_camera[node]) {
            let parts = [AnimatedProperty::Translation, AnimatedProperty::Rotation, AnimatedProperty::Scale]
                .map(|property| tracks.remove(&property(node)));
            if parts.iter().all(Option::is_none) {
                continue;
            }
            let (rest_scale, rest_rotation, rest_translation) = self.document.nodes[node].rest_transform();
            let [translation, rotation, scale] = parts;
            model.nodes[node].motion = Some(Box::new(Motion {
                translation: translation.unwrap_or_else(|| Track::constant(rest_translation.extend(0.0))),
                rotation: rotation.unwrap_or_else(|| Track::constant(rest_rotation.into())),
                scale: scale.unwrap_or_else(|| Track::constant(rest_scale.extend(0.0))),
            }));
        }
        Ok(())
    }

    /// Finds the nodes that stepped keys scale to zero. Of several animations any or none may play, so then no node is
    /// sure to be hidden; nor is a skinned one, which its node's scale does not touch.
    pub fn read_visibility_keys(&self, model: &mut Model) {
        let [animation] = &self.document.animations[..] else { return };
        for channel in &animation.channels {
            if let Some(AnimatedProperty::Scale(node)) = AnimatedProperty::from_target(&channel.target)
                && self.document.nodes.get(node).is_some_and(|node| node.mesh.is_some() && node.skin.is_none())
                && let Some(sampler) = animation.samplers.get(channel.sampler)
                && sampler.interpolation == Interpolation::Step
                && let Ok(track) = self.read_track(sampler, 3)
            {
                let shows = track.values.iter().map(|scale| scale.truncate() != DVec3::ZERO);
                model.nodes[node].visibility_keys = track.times.iter().copied().zip(shows).collect();
            }
        }
    }

    fn read_tracks(
        &self,
        moves_camera: &[bool],
        warnings: &mut Vec<String>,
    ) -> Result<BTreeMap<AnimatedProperty, Track>> {
        let mut tracks = BTreeMap::new();
        for (index, animation) in self.document.animations.iter().enumerate() {
            let place = format!("animation {index} `{}`", animation.name.as_deref().unwrap_or_default());
            let mut has_conflict = false;
            for channel in &animation.channels {
                let Some(property) = AnimatedProperty::from_target(&channel.target) else { continue };
                let width = match property {
                    AnimatedProperty::Translation(node) | AnimatedProperty::Scale(node)
                        if moves_camera.get(node) == Some(&true) =>
                    {
                        3
                    }
                    AnimatedProperty::Rotation(node) if moves_camera.get(node) == Some(&true) => 4,
                    AnimatedProperty::FovY(_) => 1,
                    _ => continue,
                };
                let track = lookup(&animation.samplers, channel.sampler, "sampler")
                    .and_then(|sampler| self.read_track(sampler, width));
                let track = track.with_context(|| place.clone())?;
                has_conflict |= *tracks.entry(property).or_insert_with(|| track.clone()) != track;
            }
            if has_conflict {
                warnings.push(format!("{place} moves a camera that an earlier animation moves; the earlier is used"));
            }
        }
        Ok(tracks)
    }

    pub fn read_track(&self, sampler: &AnimationSampler, width: usize) -> Result<Track> {
        Ok(self.read_interleaved_tracks(sampler, width, 1)?.remove(0))
    }

    /// The `count` tracks of a sampler whose values take turns, as the weights of morph targets do.
    pub fn read_interleaved_tracks(
        &self,
        sampler: &AnimationSampler,
        width: usize,
        count: usize,
    ) -> Result<Vec<Track>> {
        let input = self.read_accessor(sampler.input, &[1])?;
        let output = self.read_accessor(sampler.output, &[width])?;
        let values_per_key = if sampler.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        if input.count == 0 || Some(output.count) != input.count.checked_mul(values_per_key * count) {
            bail!("it has {} values for {} times; export the file again", output.count, input.count);
        }
        self.budget.reserve(output.count, KEY_BYTES)?;
        let times: Vec<f64> = (0..input.count).map(|key| input.get::<1>(key)[0].into()).collect();
        let value = |index: usize| DVec4::from(Vec4::from(output.get::<4>(index)));
        if !(times.is_sorted()
            && times.iter().all(|time| time.is_finite())
            && (0..output.count).all(|index| value(index).is_finite()))
        {
            bail!("its keys are out of order or are not finite numbers; export the file again");
        }
        let track = |first: usize| Track {
            times: times.clone(),
            values: (first..output.count).step_by(count).map(value).collect(),
            interpolation: sampler.interpolation,
        };
        Ok((0..count).map(track).collect())
    }
}
