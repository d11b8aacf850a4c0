//! Nodes and probes, as texels of four bytes.

use glam::{Vec3, Vec3A};

use crate::Harmonics;

/// The most probes that a cell has beside its corners.
pub const MAX_EXTRAS: usize = 7;
/// Records in a slice of a texture, and the most slices.
pub(crate) const MAX_TEXTURE_SIDE: usize = 2048;
/// The most bricks, probes or depth maps in a file.
pub const MAX_RECORDS: usize = MAX_TEXTURE_SIDE * MAX_TEXTURE_SIDE;

const IS_PRESENT: u8 = 128;
const HAS_PROBE: u8 = 64;
const OFFSET_STEPS_PER_CELL: f32 = 120.0;
/// Of the shared exponent, with the eight bits of the mantissas.
const EXPONENT_BIAS: i32 = 136;

pub(crate) type Texel = [u8; 4];
pub(crate) type ProbeRecord = [Texel; 9];

/// A point of one level's grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// The index of its own probe, which those of its cell follow.
    pub first_probe: usize,
    /// It has none if it lies deep in a solid.
    pub has_probe: bool,
    /// How many probes the cell has whose lowest corner this is.
    pub extras: usize,
}

/// The light at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    /// From every direction.
    pub light: Harmonics,
    /// From its node, in cells.
    pub offset: Vec3,
    /// None if nothing stands between it and its neighbours.
    pub depth_map: Option<usize>,
}

/// A number of 24 bits, and a fourth byte.
pub(crate) fn pack_index(index: usize, last: u8) -> Texel {
    (index as u32 | u32::from(last) << 24).to_le_bytes()
}

pub(crate) fn unpack_index([low, middle, high, _]: Texel) -> usize {
    u32::from_le_bytes([low, middle, high, 0]) as usize
}

pub(crate) fn pack_signed(value: f32) -> u8 {
    (value.round().clamp(-127.0, 127.0) + 128.0) as u8
}

pub(crate) fn unpack_signed(byte: u8) -> f32 {
    f32::from(byte) - 128.0
}

impl Node {
    pub(crate) fn pack(self) -> Texel {
        pack_index(self.first_probe, IS_PRESENT | (HAS_PROBE * u8::from(self.has_probe)) | self.extras as u8)
    }

    #[inline]
    pub(crate) fn unpack(texel @ [.., flags]: Texel) -> Option<Self> {
        (flags & IS_PRESENT != 0).then(|| Self {
            first_probe: unpack_index(texel),
            has_probe: flags & HAS_PROBE != 0,
            extras: usize::from(flags) & MAX_EXTRAS,
        })
    }

    /// The indices of its cell's probes.
    pub fn extra_probes(self) -> std::ops::Range<usize> {
        let first = self.first_probe + usize::from(self.has_probe);
        first..first + self.extras
    }
}

impl Probe {
    /// The nearest offset that the file can hold.
    pub fn round_offset(offset: Vec3) -> Vec3 {
        offset.map(|along| unpack_signed(pack_signed(along * OFFSET_STEPS_PER_CELL))) / OFFSET_STEPS_PER_CELL
    }

    pub(crate) fn pack(&self) -> ProbeRecord {
        let [mean, higher @ ..] = self.light.0;
        let mut record = ProbeRecord::default();
        // The factor keeps the largest mantissa from rounding up to 256.
        let exponent = (libm::frexpf(mean.max_element() * (256.0 / 255.0)).1 + EXPONENT_BIAS - 8).clamp(32, 255);
        let [red, green, blue] =
            mean.to_array().map(|value| libm::ldexpf(value, EXPONENT_BIAS - exponent).round() as u8);
        record[0] = [red, green, blue, exponent as u8];
        for (index, byte) in record[1..7].as_flattened_mut().iter_mut().enumerate() {
            let channel = index / 8;
            *byte = pack_signed(127.0 * higher[index % 8][channel] / mean[channel].max(f32::MIN_POSITIVE));
        }
        record[7] = (self.offset * OFFSET_STEPS_PER_CELL).extend(0.0).to_array().map(pack_signed);
        record[8] = pack_index(self.depth_map.map_or(0, |index| index + 1), 0);
        record
    }

    #[inline]
    pub(crate) fn unpack(record: &ProbeRecord) -> Self {
        let [mantissas @ .., exponent] = record[0];
        let mean = Vec3A::from(mantissas.map(f32::from)) * libm::ldexpf(1.0, i32::from(exponent) - EXPONENT_BIAS);
        let shares = record[1..7].as_flattened();
        let share = |index: usize| Vec3A::from([0, 8, 16].map(|first| unpack_signed(shares[first + index]))) / 127.0;
        let [offset @ .., _] = record[7];
        Self {
            light: Harmonics(std::array::from_fn(|index| if index == 0 { mean } else { mean * share(index - 1) })),
            offset: Vec3::from(offset.map(unpack_signed)) / OFFSET_STEPS_PER_CELL,
            depth_map: unpack_index(record[8]).checked_sub(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moonlight_and_sunlight_keep_their_precision() {
        for brightness in [0.0, 1e-6, 0.999, 1.0, 3e5] {
            let mut light = Harmonics::default();
            light.add(Vec3::new(0.6, 0.0, -0.8), Vec3A::new(1.0, 0.5, 0.0) * brightness);
            let probe = Probe { light, offset: Probe::round_offset(Vec3::new(0.3, -0.45, 1.0)), depth_map: Some(0) };
            let read = Probe::unpack(&probe.pack());
            assert_eq!((read.offset, read.depth_map), (probe.offset, probe.depth_map));
            assert!(
                read.light.0.iter().zip(light.0).all(|(a, b)| a.abs_diff_eq(b, 0.008 * brightness)),
                "{brightness}"
            );
        }
    }
}
