//! The animation of cameras and of the nodes that carry them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use glam::{DVec4, Vec4};

use super::Source;
use super::document::{Keys, Target, entry};
use crate::Model;
use crate::motion::{Interpolation, Motion, Track};

/// A time and a value.
const KEY_BYTES: usize = size_of::<(f64, DVec4)>();

/// Something that an animation moves, with the index of its node or camera.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Property {
    Translation(usize),
    Rotation(usize),
    Scale(usize),
    FovY(usize),
}

impl Property {
    fn of(target: &Target) -> Option<Self> {
        let of_node = |node, path: &str| match path {
            "translation" => Some(Self::Translation(node)),
            "rotation" => Some(Self::Rotation(node)),
            "scale" => Some(Self::Scale(node)),
            _ => None,
        };
        if let Some(node) = target.node {
            return of_node(node, &target.path);
        }
        match target.extensions.animation_pointer.pointer.split('/').collect::<Vec<_>>()[..] {
            ["", "nodes", node, path] => of_node(node.parse().ok()?, path),
            ["", "cameras", camera, "perspective", "yfov"] => camera.parse().ok().map(Self::FovY),
            _ => None,
        }
    }
}

impl Source<'_> {
    /// All animations play at once, since exporters write one an object. Of two on one property, the first wins.
    pub fn animate_cameras(&self, model: &mut Model) -> Result<()> {
        let carries = model.camera_ancestors();
        let mut tracks = self.tracks(&carries, &mut model.warnings)?;
        for camera in &mut model.cameras {
            if let Some(track) = self.document.nodes[camera.node].camera.and_then(|it| tracks.get(&Property::FovY(it)))
            {
                self.allowance.spend(track.values.len(), KEY_BYTES)?;
                camera.fov_y = track.clone();
            }
        }
        for node in (0..carries.len()).filter(|&node| carries[node]) {
            let parts = [Property::Translation, Property::Rotation, Property::Scale].map(|it| tracks.remove(&it(node)));
            if parts.iter().all(Option::is_none) {
                continue;
            }
            let stored = &self.document.nodes[node];
            let rest = if stored.matrix.is_some() {
                model.nodes[node].local.to_scale_rotation_translation()
            } else {
                stored.parts()
            };
            let [translation, rotation, scale] = parts;
            model.nodes[node].motion = Some(Box::new(Motion {
                translation: translation.unwrap_or_else(|| Track::constant(rest.2.extend(0.0))),
                rotation: rotation.unwrap_or_else(|| Track::constant(rest.1.into())),
                scale: scale.unwrap_or_else(|| Track::constant(rest.0.extend(0.0))),
            }));
        }
        Ok(())
    }

    fn tracks(&self, carries: &[bool], warnings: &mut Vec<String>) -> Result<BTreeMap<Property, Track>> {
        let mut tracks = BTreeMap::new();
        for (index, animation) in self.document.animations.iter().enumerate() {
            let place = format!("animation {index} `{}`", animation.name.as_deref().unwrap_or_default());
            let mut overruled = false;
            for channel in &animation.channels {
                let Some(property) = Property::of(&channel.target) else { continue };
                let width = match property {
                    Property::Translation(node) | Property::Scale(node) if carries.get(node) == Some(&true) => 3,
                    Property::Rotation(node) if carries.get(node) == Some(&true) => 4,
                    Property::FovY(_) => 1,
                    _ => continue,
                };
                let track = entry(&animation.samplers, channel.sampler, "sampler").and_then(|it| self.track(it, width));
                let track = track.with_context(|| place.clone())?;
                overruled |= *tracks.entry(property).or_insert_with(|| track.clone()) != track;
            }
            if overruled {
                warnings.push(format!("{place} moves a camera that an earlier animation moves; the earlier is used"));
            }
        }
        Ok(tracks)
    }

    fn track(&self, keys: &Keys, width: usize) -> Result<Track> {
        let (input, output) = (self.accessor(keys.input, &[1])?, self.accessor(keys.output, &[width])?);
        let values_a_key = if keys.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        if input.count == 0 || output.count != input.count * values_a_key {
            bail!("it has {} values for {} times; export the file again", output.count, input.count);
        }
        self.allowance.spend(output.count, KEY_BYTES)?;
        let times: Vec<f64> = (0..input.count).map(|key| input.get::<1>(key)[0].into()).collect();
        let values: Vec<DVec4> = (0..output.count).map(|key| Vec4::from(output.get::<4>(key)).into()).collect();
        if !(times.is_sorted() && times.iter().all(|it| it.is_finite()) && values.iter().all(|it| it.is_finite())) {
            bail!("its keys are out of order or are not finite numbers; export the file again");
        }
        Ok(Track { times, values, interpolation: keys.interpolation })
    }
}
