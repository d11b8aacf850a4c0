//! Groups neighbouring triangles into leaves, by sorting them along a Morton curve.
//!
//! A leaf costs a ray the same however many triangles it holds, so this quick, rough grouping loses little, and
//! the SAH builder then has a fifth as many primitives to arrange.

use glam::{UVec3, Vec3A};
use rayon::prelude::*;

use super::MIN_PARALLEL_TRIANGLES;
use super::aabb::{Aabb, MIN_EXTENT};
use super::lanes::{LaneArray, WIDTH};
use crate::Mesh;

/// A leaf is split if the boxes of its two parts together have less than this share of its box's area.
const MAX_SPLIT_AREA_SHARE: f32 = 0.6;
/// The boxes of a connected patch's triangles have about this many times the area of the box around them all. A leaf
/// with that much overlap is not searched for a split.
const PATCH_OVERLAP: f32 = 2.0;
/// Three axes fill 30 bits of a 32-bit Morton code.
const BITS_PER_AXIS: u32 = 10;
const CELLS_PER_AXIS: usize = 1 << BITS_PER_AXIS;
/// Fewer keys than this are sorted by comparison, which is faster than clearing the radix sort's tables.
const MIN_RADIX_SORT_KEYS: usize = CELLS_PER_AXIS / 2;
/// A low estimate of the triangles in a leaf, for reserving memory.
const TRIANGLES_PER_LEAF: usize = 4;

/// Up to eight triangles. Spare lanes hold NaN, which no ray hits.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Leaf {
    /// By axis, then by corner.
    pub corners: [[LaneArray; 3]; 3],
    pub triangles: [u32; WIDTH],
}

/// Every triangle of a mesh in exactly one leaf, and each leaf's box.
pub struct Leaves {
    pub leaves: Vec<Leaf>,
    pub boxes: Vec<Aabb>,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
struct MortonKey {
    code: u32,
    triangle: u32,
}

pub fn build_leaves(mesh: &Mesh) -> Leaves {
    let mut keys: Vec<MortonKey> =
        (0..mesh.triangles.len() as u32).map(|triangle| MortonKey { code: 0, triangle }).collect();
    let mut sizes = Vec::with_capacity(keys.len() / TRIANGLES_PER_LEAF);
    if !keys.is_empty() {
        split_by_morton_code(mesh, &mut keys, &mut sizes);
    }
    let mut rest = &keys[..];
    let groups: Vec<&[MortonKey]> = sizes.iter().filter_map(|&size| rest.split_off(..usize::from(size))).collect();
    let (leaves, boxes) = if keys.len() < MIN_PARALLEL_TRIANGLES {
        groups.iter().map(|keys| pack_leaf(mesh, keys)).unzip()
    } else {
        groups.par_iter().map(|keys| pack_leaf(mesh, keys)).unzip()
    };
    Leaves { leaves, boxes }
}

/// Halves sorted keys at the planes of the Morton grid until each part fits a leaf, and lists the parts' sizes.
fn split_by_morton_code(mesh: &Mesh, keys: &mut [MortonKey], sizes: &mut Vec<u8>) {
    if keys.len() <= WIDTH {
        return split_if_scattered(mesh, keys, sizes);
    }
    let differing_bits = |keys: &[MortonKey]| keys[0].code ^ keys[keys.len() - 1].code;
    if differing_bits(keys) == 0 {
        // Keys that share one cell get a finer grid, so that one far triangle does not give all the others one code.
        assign_morton_codes(mesh, keys);
        radix_sort(keys);
    }
    let Some(bit) = differing_bits(keys).checked_ilog2() else {
        return sizes.extend(keys.chunks(WIDTH).map(|coincident| coincident.len() as u8));
    };
    let (low, high) = keys.split_at_mut(keys.partition_point(|key| key.code >> bit & 1 == 0));
    split_by_morton_code(mesh, low, sizes);
    split_by_morton_code(mesh, high, sizes);
}

/// Triangles that would fit one leaf still get two where they lie apart, as drops of spray do.
fn split_if_scattered(mesh: &Mesh, keys: &mut [MortonKey], sizes: &mut Vec<u8>) {
    let mut bounds = Aabb::EMPTY;
    let mut triangle_areas = 0.0;
    for key in &*keys {
        let triangle = triangle_bounds(mesh, key.triangle);
        bounds = bounds.union(triangle);
        triangle_areas += triangle.half_area();
    }
    let max_split_area = bounds.half_area() * MAX_SPLIT_AREA_SHARE;
    if triangle_areas < PATCH_OVERLAP * max_split_area && keys.len() > 1 {
        let axis = bounds.size().max_position();
        let along = |key: &MortonKey| triangle_bounds(mesh, key.triangle).centre()[axis];
        keys.sort_by(|a, b| along(a).total_cmp(&along(b)));
        let area = |keys: &[MortonKey]| {
            keys.iter().fold(Aabb::EMPTY, |bounds, key| bounds.union(triangle_bounds(mesh, key.triangle))).half_area()
        };
        let cuts = (1..keys.len()).map(|cut| (area(&keys[..cut]) + area(&keys[cut..]), cut));
        if let Some((_, cut)) = cuts.filter(|&(area, _)| area < max_split_area).min_by(|a, b| a.0.total_cmp(&b.0)) {
            let (low, high) = keys.split_at_mut(cut);
            split_if_scattered(mesh, low, sizes);
            return split_if_scattered(mesh, high, sizes);
        }
    }
    sizes.push(keys.len() as u8);
}

fn assign_morton_codes(mesh: &Mesh, keys: &mut [MortonKey]) {
    let centres: Vec<Vec3A> = keys.iter().map(|key| triangle_bounds(mesh, key.triangle).centre()).collect();
    let bounds = centres.iter().fold(Aabb::EMPTY, |bounds, &centre| bounds.with_point(centre));
    let scale = (CELLS_PER_AXIS as f32 - 0.5) / bounds.size().max_element().max(MIN_EXTENT);
    for (key, centre) in keys.iter_mut().zip(centres) {
        let UVec3 { x, y, z } = ((centre - bounds.min) * scale).as_uvec3();
        let interleaved = |cell: u32| MORTON_BITS[cell as usize % CELLS_PER_AXIS];
        key.code = interleaved(x) << 2 | interleaved(z) << 1 | interleaved(y);
    }
}

/// Each cell number with two zeros after each of its bits.
static MORTON_BITS: [u32; CELLS_PER_AXIS] = {
    let mut table = [0; CELLS_PER_AXIS];
    let mut cell = 1;
    while cell < CELLS_PER_AXIS {
        table[cell] = table[cell / 2] << 3 | cell as u32 & 1;
        cell += 1;
    }
    table
};

/// Sorts keys by their codes, in three passes from the lowest digit.
fn radix_sort(keys: &mut [MortonKey]) {
    if keys.len() < MIN_RADIX_SORT_KEYS {
        return keys.sort_unstable();
    }
    let digit =
        |key: &MortonKey, position: usize| (key.code >> (position as u32 * BITS_PER_AXIS)) as usize % CELLS_PER_AXIS;
    let mut counts = [[0u32; CELLS_PER_AXIS]; 3];
    for key in &*keys {
        for (position, counts) in counts.iter_mut().enumerate() {
            counts[digit(key, position)] += 1;
        }
    }
    let mut pass = |position: usize, from: &[MortonKey], to: &mut [MortonKey]| {
        let next = &mut counts[position];
        // Each count becomes the index of the first key with that digit.
        let mut start = 0;
        for count in next.iter_mut() {
            start += std::mem::replace(count, start);
        }
        for key in from {
            let slot = &mut next[digit(key, position)];
            to[*slot as usize] = *key;
            *slot += 1;
        }
    };
    let mut scratch = keys.to_vec();
    pass(0, &scratch, keys);
    pass(1, keys, &mut scratch);
    pass(2, &scratch, keys);
}

#[inline(always)]
fn corners(mesh: &Mesh, triangle: u32) -> [Vec3A; 3] {
    let [a, b, c] = mesh.triangles[triangle as usize];
    [mesh.positions[a as usize].into(), mesh.positions[b as usize].into(), mesh.positions[c as usize].into()]
}

#[inline(always)]
fn triangle_bounds(mesh: &Mesh, triangle: u32) -> Aabb {
    let [a, b, c] = corners(mesh, triangle);
    Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
}

#[inline]
fn pack_leaf(mesh: &Mesh, keys: &[MortonKey]) -> (Leaf, Aabb) {
    let mut leaf = Leaf { corners: [[LaneArray([f32::NAN; WIDTH]); 3]; 3], triangles: [u32::MAX; WIDTH] };
    let mut bounds = Aabb::EMPTY;
    for (lane, key) in keys.iter().enumerate().take(WIDTH) {
        leaf.triangles[lane] = key.triangle;
        for (corner, position) in corners(mesh, key.triangle).into_iter().enumerate() {
            bounds = bounds.with_point(position);
            for axis in 0..3 {
                leaf.corners[axis][corner].0[lane] = position[axis];
            }
        }
    }
    (leaf, bounds.padded())
}
