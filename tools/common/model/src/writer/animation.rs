//! Animations of nodes, with linear or stepped keys.

use std::collections::BTreeMap;

use glam::{Quat, Vec3, Vec4};
use serde::Serialize;

use super::Glb;
use super::buffer_view::{MeshoptFilter, Usage};
use super::document::{AccessorId, NodeId, push};

/// The exponential filter stores a signed mantissa of this many bits, under an exponent of eight.
const MANTISSA_BITS: u32 = 24;
/// The largest exponent that the filter allows, either way.
const MAX_EXPONENT: u8 = 100;

/// The times of some keys, stored in the file.
#[derive(Clone, Copy, Debug)]
pub struct Times(AccessorId);

/// The values of one property at some times, stored in the file.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    property: TargetPath,
    values: AccessorId,
}

/// Keys, and the nodes that they drive.
#[derive(Debug, Serialize)]
pub struct Animation {
    name: String,
    samplers: Vec<AnimationSampler>,
    channels: Vec<Channel>,
    #[serde(skip)]
    sampler_indices: BTreeMap<AnimationSampler, usize>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum TargetPath {
    Translation,
    Rotation,
    Scale,
    Weights,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "UPPERCASE")]
enum Interpolation {
    Step,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct AnimationSampler {
    input: AccessorId,
    output: AccessorId,
    /// Linear if there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    interpolation: Option<Interpolation>,
}

#[derive(Debug, Serialize)]
struct Channel {
    sampler: usize,
    target: Target,
}

#[derive(Debug, Serialize)]
struct Target {
    node: NodeId,
    path: TargetPath,
}

impl Animation {
    /// An animation without channels.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), samplers: Vec::new(), channels: Vec::new(), sampler_indices: BTreeMap::new() }
    }

    /// Drives one property of a node. Nodes that are given the same times and keys share a sampler.
    pub fn drive(&mut self, node: NodeId, times: Times, keys: Keys) {
        self.add_channel(node, times, keys, None);
    }

    /// As [`Self::drive`], but each key holds until the next.
    pub fn drive_in_steps(&mut self, node: NodeId, times: Times, keys: Keys) {
        self.add_channel(node, times, keys, Some(Interpolation::Step));
    }

    fn add_channel(&mut self, node: NodeId, times: Times, keys: Keys, interpolation: Option<Interpolation>) {
        let sampler = AnimationSampler { input: times.0, output: keys.values, interpolation };
        let sampler = *self.sampler_indices.entry(sampler).or_insert_with(|| push(&mut self.samplers, sampler));
        self.channels.push(Channel { sampler, target: Target { node, path: keys.property } });
    }
}

impl Glb {
    /// Adds an animation, unless it moves nothing.
    pub fn animation(&mut self, animation: Animation) {
        if !animation.channels.is_empty() {
            self.document.animations.push(animation);
        }
    }

    /// Stores key times, which must rise. There must be at least one.
    pub fn times(&mut self, seconds: &[f32]) -> Times {
        Times(self.bounded_accessor(Usage::Data("times"), seconds, [&seconds[..1], &seconds[seconds.len() - 1..]]))
    }

    /// Stores translation keys.
    pub fn translations(&mut self, values: &[Vec3]) -> Keys {
        Keys { property: TargetPath::Translation, values: self.accessor(Usage::Data("translations"), values) }
    }

    /// Stores translation keys without loss. In a compressed file they are smaller if all are multiples of two to the
    /// `exponent`.
    pub fn quantized_translations(&mut self, values: &[Vec3], exponent: i8) -> Keys {
        let components: &[f32] = bytemuck::cast_slice(values);
        let pack = || components.iter().map(|&value| pack_exponential(value, exponent)).collect::<Option<Vec<u32>>>();
        let Some(packed) = self.is_compressed.then(pack).flatten() else { return self.translations(values) };
        let packed: &[Vec3] = bytemuck::cast_slice(&packed);
        let values = self.filtered_accessor(Usage::Data("translations"), MeshoptFilter::Exponential, packed);
        Keys { property: TargetPath::Translation, values }
    }

    /// Stores rotation keys as floats.
    pub fn rotations(&mut self, values: &[Quat]) -> Keys {
        let values: Vec<Vec4> = values.iter().copied().map(Vec4::from).collect();
        Keys { property: TargetPath::Rotation, values: self.accessor(Usage::Data("rotations"), &values) }
    }

    /// Stores rotation keys in 16 bits. In a compressed file `bits` of them (4 to 16) count, and a key may come back
    /// negated, which is the same rotation.
    pub fn quantized_rotations(&mut self, values: &[Quat], bits: u8) -> Keys {
        let values: Vec<[f32; 4]> = values.iter().map(|value| value.to_array()).collect();
        let (filter, packed) = if self.is_compressed {
            (MeshoptFilter::Quaternion, meshopt::encode_filter_quat(&values, i32::from(bits)))
        } else {
            let rounded = |value: &[f32; 4]| value.map(|part| (part * f32::from(i16::MAX)).round() as i16);
            (MeshoptFilter::None, values.iter().map(rounded).collect())
        };
        Keys {
            property: TargetPath::Rotation,
            values: self.filtered_accessor(Usage::Data("rotations"), filter, &packed),
        }
    }

    /// Stores keys for the weight of a mesh's one morph target.
    pub fn morph_weights(&mut self, values: &[f32]) -> Keys {
        Keys { property: TargetPath::Weights, values: self.accessor(Usage::Data("weights"), values) }
    }

    /// Stores scale keys.
    pub fn scales(&mut self, values: &[Vec3]) -> Keys {
        Keys { property: TargetPath::Scale, values: self.accessor(Usage::Data("scales"), values) }
    }
}

/// A value as the exponential filter stores it, if that is exact.
fn pack_exponential(value: f32, exponent: i8) -> Option<u32> {
    let mantissa = libm::ldexp(f64::from(value), -i32::from(exponent));
    let is_exact = mantissa.fract() == 0.0 && mantissa.abs() < f64::from(1 << (MANTISSA_BITS - 1));
    let packed = i32::from(exponent) << MANTISSA_BITS | mantissa as i32 & ((1 << MANTISSA_BITS) - 1);
    (is_exact && exponent.unsigned_abs() <= MAX_EXPONENT).then_some(packed as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_packed_only_if_it_comes_back_exactly() {
        let values = [-1.25, 0.0, 300.5];
        let mut packed = [values.map(|value| pack_exponential(value, -2).unwrap())];
        meshopt::decode_filter_exp(&mut packed);
        assert_eq!(packed[0].map(f32::from_bits), values);
        assert_eq!([pack_exponential(0.1, -2), pack_exponential(1e7, -2)], [None, None]);
    }
}
