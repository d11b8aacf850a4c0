//! Boxes eight at a time, with one in each lane of a vector.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x8};
use glam::Vec3A;

use crate::aabb::Aabb;
use crate::format::{Portal, SmallBox};
use crate::prefetch::prefetch;

pub const LANES: usize = 8;

/// Up to eight of a tile's portals or targets, in two cache lines.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub struct Batch {
    /// The lowest planes along X, Y and Z, and then the highest.
    planes: [[i16; LANES]; 6],
    /// A target's object, or a portal as [`pack_portal`] gives it.
    pub words: [u32; LANES],
}

/// A portal's `facing` is stored above this many bits.
pub const FACING_SHIFT: u32 = 24;

/// A portal's box, and its other fields in one word.
pub fn pack_portal(&Portal { bounds, cell, side, facing }: &Portal) -> (SmallBox, u32) {
    (bounds, u32::from(cell) | u32::from(side) << u16::BITS | u32::from(facing) << FACING_SHIFT)
}

/// A portal's `cell` and `side`.
#[inline(always)]
pub fn destination_of(word: u32) -> (u16, usize) {
    (word as u16, usize::from((word >> u16::BITS) as u8))
}

/// A bit for each lane of the batch at `index` that holds one of the first `count` items.
#[inline(always)]
pub fn lanes_below(count: usize, index: usize) -> u32 {
    (1 << count.saturating_sub(index * LANES).min(LANES)) - 1
}

/// The index of each bit that is set.
#[inline(always)]
pub fn lanes_of(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl Batch {
    /// Appends as many batches as some boxes fill.
    pub fn append(batches: &mut Vec<Self>, items: impl Iterator<Item = (SmallBox, u32)>) {
        let first = batches.len();
        for (index, (bounds, word)) in items.enumerate() {
            batches.resize_with(first + index / LANES + 1, Self::default);
            let batch = &mut batches[first + index / LANES];
            for (planes, &plane) in batch.planes.iter_mut().zip(bounds.as_flattened()) {
                planes[index % LANES] = plane;
            }
            batch.words[index % LANES] = word;
        }
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.planes);
        prefetch(&self.words);
    }

    /// The reverse of [`pack_portal`].
    pub fn portal(&self, lane: usize) -> Portal {
        let word = self.words[lane];
        let (cell, side) = destination_of(word);
        let bounds = bytemuck::cast(self.planes.map(|planes| planes[lane]));
        Portal { bounds, cell, side: side as u8, facing: (word >> FACING_SHIFT) as u8 }
    }

    /// Its boxes in a tile whose lowest corner is `tile_corner` and whose steps are `step` voxels long, each grown by its
    /// margin.
    #[inline(always)]
    pub fn unpack<S: Simd>(&self, simd: S, tile_corner: Vec3A, step: f32, margins: f32x8<S>) -> Boxes<S> {
        let [x0, x1] = self.unpack_axis(simd, 0, tile_corner.x, step);
        let [y0, y1] = self.unpack_axis(simd, 1, tile_corner.y, step);
        let [z0, z1] = self.unpack_axis(simd, 2, tile_corner.z, step);
        Boxes { min: [x0 - margins, y0 - margins, z0 - margins], max: [x1 + margins, y1 + margins, z1 + margins] }
    }

    #[inline(always)]
    fn unpack_axis<S: Simd>(&self, simd: S, axis: usize, start: f32, step: f32) -> [f32x8<S>; 2] {
        let low = i16x8::load_array_ref(simd, &self.planes[axis]);
        let (low, high) = low.combine(i16x8::load_array_ref(simd, &self.planes[axis + 3])).widen();
        [low.to_float::<f32x8<S>>() * step + start, high.to_float::<f32x8<S>>() * step + start]
    }
}

/// Eight boxes, measured from the eye.
#[derive(Clone, Copy)]
pub struct Boxes<S: Simd> {
    pub min: [f32x8<S>; 3],
    pub max: [f32x8<S>; 3],
}

impl<S: Simd> Boxes<S> {
    /// The same box in every lane.
    #[inline(always)]
    pub fn splat(simd: S, Aabb { min, max }: Aabb) -> Self {
        Self {
            min: [f32x8::splat(simd, min.x), f32x8::splat(simd, min.y), f32x8::splat(simd, min.z)],
            max: [f32x8::splat(simd, max.x), f32x8::splat(simd, max.y), f32x8::splat(simd, max.z)],
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Aabb {
        Aabb {
            min: Vec3A::new(self.min[0][lane], self.min[1][lane], self.min[2][lane]),
            max: Vec3A::new(self.max[0][lane], self.max[1][lane], self.max[2][lane]),
        }
    }

    pub fn set_lane(&mut self, lane: usize, Aabb { min, max }: Aabb) {
        for axis in 0..3 {
            self.min[axis][lane] = min[axis];
            self.max[axis][lane] = max[axis];
        }
    }

    /// Cuts each down to its part within a box. Returns the lanes that have such a part.
    #[inline(always)]
    pub fn clip(&mut self, limits: Aabb) -> u32 {
        let mut lanes = u32::MAX;
        for axis in 0..3 {
            self.min[axis] = self.min[axis].max(limits.min[axis]);
            self.max[axis] = self.max[axis].min(limits.max[axis]);
            lanes &= self.min[axis].simd_le(self.max[axis]).to_bitmask() as u32;
        }
        lanes
    }

    #[inline(always)]
    pub fn distances_from_eye(&self) -> f32x8<S> {
        let x = self.min[0].max(-self.max[0]).max(0.0);
        let y = self.min[1].max(-self.max[1]).max(0.0);
        let z = self.min[2].max(-self.max[2]).max(0.0);
        (x * x + y * y + z * z).sqrt()
    }
}
