//! Groups neighbouring triangles into leaves, by sorting them along a Morton curve.
//!
//! A leaf costs a ray the same however many triangles it holds, so this quick, rough grouping loses little, and
//! leaves the careful builder above it a fifth as many things to arrange.

use glam::{UVec3, Vec3A};
use rayon::prelude::*;

use super::PARALLEL_TRIANGLES;
use super::boxes::Aabb;
use super::lanes::{Row, WIDTH};
use crate::Mesh;

/// A leaf is cut in two if their boxes together have less than this share of its area.
const SCATTERED: f32 = 0.6;
const BITS_AN_AXIS: u32 = 10;
const CELLS_AN_AXIS: usize = 1 << BITS_AN_AXIS;

/// Up to eight triangles. Spare lanes hold NaN, which no ray hits.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Leaf {
    /// By axis, then by corner.
    pub corners: [[Row; 3]; 3],
    pub triangles: [u32; WIDTH],
}

/// Every triangle of a mesh in exactly one leaf, and each leaf's box.
pub struct Leaves {
    pub leaves: Vec<Leaf>,
    pub boxes: Vec<Aabb>,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
struct Key {
    code: u32,
    triangle: u32,
}

pub fn group(mesh: &Mesh) -> Leaves {
    let mut keys: Vec<Key> = (0..mesh.triangles.len() as u32).map(|triangle| Key { code: 0, triangle }).collect();
    let mut sizes = Vec::with_capacity(keys.len() / 4);
    if !keys.is_empty() {
        divide(mesh, &mut keys, &mut sizes);
    }
    let mut rest = &keys[..];
    let groups: Vec<&[Key]> = sizes.iter().filter_map(|&size| rest.split_off(..usize::from(size))).collect();
    let (leaves, boxes) = if keys.len() < PARALLEL_TRIANGLES {
        groups.iter().map(|keys| pack(mesh, keys)).unzip()
    } else {
        groups.par_iter().map(|keys| pack(mesh, keys)).unzip()
    };
    Leaves { leaves, boxes }
}

/// Halves sorted keys at the planes of the Morton grid until each part fits a leaf, and lists the parts' sizes.
fn divide(mesh: &Mesh, keys: &mut [Key], sizes: &mut Vec<u8>) {
    if keys.len() <= WIDTH {
        return divide_if_scattered(mesh, keys, sizes);
    }
    let differing = |keys: &[Key]| keys[0].code ^ keys[keys.len() - 1].code;
    if differing(keys) == 0 {
        // A crowded cell gets a grid of its own, so one far triangle does not blur all the others together.
        encode(mesh, keys);
        sort(keys);
    }
    let Some(bit) = differing(keys).checked_ilog2() else {
        return sizes.extend(keys.chunks(WIDTH).map(|coincident| coincident.len() as u8));
    };
    let (low, high) = keys.split_at_mut(keys.partition_point(|key| key.code >> bit & 1 == 0));
    divide(mesh, low, sizes);
    divide(mesh, high, sizes);
}

/// Triangles that would fit one leaf still get two where they lie apart, as drops of spray do.
fn divide_if_scattered(mesh: &Mesh, keys: &mut [Key], sizes: &mut Vec<u8>) {
    let (mut all, mut own_areas) = (Aabb::EMPTY, 0.0);
    for key in &*keys {
        let own = around(mesh, key.triangle);
        (all, own_areas) = (all.union(own), own_areas + own.half_area());
    }
    let worthwhile = all.half_area() * SCATTERED;
    // The boxes of a connected patch overlap about twice, so most leaves skip the search.
    if own_areas < 2.0 * worthwhile && keys.len() > 1 {
        let axis = all.size().max_position();
        let along = |key: &Key| around(mesh, key.triangle).centre()[axis];
        keys.sort_by(|a, b| along(a).total_cmp(&along(b)));
        let area =
            |keys: &[Key]| keys.iter().fold(Aabb::EMPTY, |all, key| all.union(around(mesh, key.triangle))).half_area();
        let cuts = (1..keys.len()).map(|cut| (area(&keys[..cut]) + area(&keys[cut..]), cut));
        if let Some((_, cut)) = cuts.filter(|&(area, _)| area < worthwhile).min_by(|a, b| a.0.total_cmp(&b.0)) {
            let (low, high) = keys.split_at_mut(cut);
            divide_if_scattered(mesh, low, sizes);
            return divide_if_scattered(mesh, high, sizes);
        }
    }
    sizes.push(keys.len() as u8);
}

fn encode(mesh: &Mesh, keys: &mut [Key]) {
    let centres: Vec<Vec3A> = keys.iter().map(|key| around(mesh, key.triangle).centre()).collect();
    let around = centres.iter().fold(Aabb::EMPTY, |around, &centre| around.with_point(centre));
    let scale = (CELLS_AN_AXIS as f32 - 0.5) / around.size().max_element().max(1e-30);
    for (key, centre) in keys.iter_mut().zip(centres) {
        let UVec3 { x, y, z } = ((centre - around.min) * scale).as_uvec3();
        let spread = |cell: u32| SPREAD[cell as usize % CELLS_AN_AXIS];
        key.code = spread(x) << 2 | spread(z) << 1 | spread(y);
    }
}

/// Each cell number with two zeros after each of its bits.
static SPREAD: [u32; CELLS_AN_AXIS] = {
    let (mut table, mut cell) = ([0; CELLS_AN_AXIS], 1);
    while cell < CELLS_AN_AXIS {
        table[cell] = table[cell / 2] << 3 | cell as u32 & 1;
        cell += 1;
    }
    table
};

/// A radix sort, where there are enough keys to pay for its tables.
fn sort(keys: &mut [Key]) {
    if keys.len() < CELLS_AN_AXIS / 2 {
        return keys.sort_unstable();
    }
    let digit = |key: &Key, place: usize| (key.code >> (place as u32 * BITS_AN_AXIS)) as usize % CELLS_AN_AXIS;
    let mut counts = [[0u32; CELLS_AN_AXIS]; 3];
    for key in &*keys {
        (0..3).for_each(|place| counts[place][digit(key, place)] += 1);
    }
    let mut pass = |place: usize, from: &[Key], to: &mut [Key]| {
        let next = &mut counts[place];
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for key in from {
            let slot = &mut next[digit(key, place)];
            to[*slot as usize] = *key;
            *slot += 1;
        }
    };
    let mut spare = keys.to_vec();
    pass(0, &spare, keys);
    pass(1, keys, &mut spare);
    pass(2, &spare, keys);
}

#[inline(always)]
fn corners(mesh: &Mesh, triangle: u32) -> [Vec3A; 3] {
    let [a, b, c] = mesh.triangles[triangle as usize];
    [mesh.positions[a as usize].into(), mesh.positions[b as usize].into(), mesh.positions[c as usize].into()]
}

#[inline(always)]
fn around(mesh: &Mesh, triangle: u32) -> Aabb {
    let [a, b, c] = corners(mesh, triangle);
    Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
}

#[inline]
fn pack(mesh: &Mesh, keys: &[Key]) -> (Leaf, Aabb) {
    let mut leaf = Leaf { corners: [[Row([f32::NAN; WIDTH]); 3]; 3], triangles: [u32::MAX; WIDTH] };
    let mut around = Aabb::EMPTY;
    for (lane, key) in keys.iter().enumerate().take(WIDTH) {
        leaf.triangles[lane] = key.triangle;
        for (corner, position) in corners(mesh, key.triangle).into_iter().enumerate() {
            around = around.with_point(position);
            (0..3).for_each(|axis| leaf.corners[axis][corner].0[lane] = position[axis]);
        }
    }
    (leaf, around.padded())
}
