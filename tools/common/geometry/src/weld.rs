//! Finds the vertices that lie at one place.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};
use glam::Vec3;
use rayon::prelude::*;

use crate::{Mesh, renumber_used_vertices};

/// Vertices are sorted into this many shards by their keys, so that threads fill small tables of their own.
const SHARDS: usize = 64;
/// Vertices that one thread sorts at a time. A single batch is welded without shards.
const BATCH_VERTICES: usize = 1 << 16;

/// For each vertex, the lowest one that has the same key. A key is a position, rounded as the caller's tolerance needs.
pub fn weld<Vertex: Sync, Key: Copy + Eq + Hash + Send + Sync>(
    vertices: &[Vertex],
    key: impl Fn(&Vertex) -> Key + Sync,
) -> Vec<u32> {
    if vertices.len() <= BATCH_VERTICES {
        let mut first_by_key = HashMap::with_capacity(vertices.len());
        return (0..).zip(vertices).map(|(index, vertex)| *first_by_key.entry(key(vertex)).or_insert(index)).collect();
    }

    let into_shards = |(batch, vertices): (usize, &[Vertex])| {
        let mut shards = vec![Vec::new(); SHARDS];
        for (index, key) in (batch * BATCH_VERTICES..).zip(vertices.iter().map(&key)) {
            shards[FixedState::default().hash_one(key) as usize % SHARDS].push((key, index as u32));
        }
        shards
    };
    let batches: Vec<_> = vertices.par_chunks(BATCH_VERTICES).enumerate().map(into_shards).collect();

    let firsts: Vec<AtomicU32> = vertices.iter().map(|_| AtomicU32::new(0)).collect();
    (0..SHARDS).into_par_iter().for_each(|shard| {
        let mut first_by_key = HashMap::with_capacity(vertices.len() / SHARDS);
        for &(key, index) in batches.iter().flat_map(|shards| &shards[shard]) {
            firsts[index as usize].store(*first_by_key.entry(key).or_insert(index), Ordering::Relaxed);
        }
    });
    firsts.into_iter().map(AtomicU32::into_inner).collect()
}

/// As [`weld`], for positions that are exactly equal.
pub fn weld_exact(positions: &[Vec3]) -> Vec<u32> {
    // Adding zero turns a negative zero into a positive one.
    weld(positions, |&position| (position + 0.0).to_array().map(f32::to_bits))
}

impl Mesh {
    /// The same triangles, with one vertex for each position that they use.
    pub fn welded(&self) -> Self {
        let firsts = weld_exact(&self.positions);
        let mut triangles: Vec<[u32; 3]> =
            self.triangles.iter().map(|corners| corners.map(|it| firsts[it as usize])).collect();
        let used = renumber_used_vertices(&mut triangles, firsts.len());
        Self { positions: used.into_iter().map(|vertex| self.positions[vertex]).collect(), triangles }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_zeros_are_one_place() {
        assert_eq!(weld_exact(&[Vec3::X, Vec3::ZERO, -Vec3::ZERO, Vec3::X]), [0, 1, 1, 0]);
    }

    #[test]
    fn the_lowest_vertex_is_found_across_batches() {
        let period = BATCH_VERTICES as u32 + 7;
        let vertices: Vec<u32> = (0..3 * period).collect();
        let expected: Vec<u32> = vertices.iter().map(|vertex| vertex % period).collect();
        assert_eq!(weld(&vertices, |vertex| vertex % period), expected);
    }
}
