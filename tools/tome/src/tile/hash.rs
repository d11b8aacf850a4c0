//! Hashes that are the same only for inputs that bake to the same tile.

use blake3::Hash;

use super::input::{TileInput, TileTriangle};
use super::voxel_box::VoxelBox;
use super::voxels::{NEAR_HALF_SIDE, SOLID_HALF_SIDE, rasterise};
use crate::level::Occlusion;

/// A tile with more triangles than this seldom has a duplicate, so its voxels are not hashed.
const MAX_HASHED_TRIANGLES: usize = 16;
/// Nor are they if its triangles touch more rows of voxels than this, which bounds the time that hashing takes.
const MAX_HASHED_ROWS: usize = 8192;
/// Ends a triangle's list of rows. No row is encoded as this.
const END_OF_ROWS: u32 = u32::MAX;

/// Hashes the input exactly as it is. This is the tile's key in the cache.
pub fn hash_triangles(input: &TileInput) -> Hash {
    let mut words = encode_settings(input);
    for triangle in &input.triangles {
        words.extend_from_slice(bytemuck::cast_slice(&triangle.corners));
        words.extend(encode_role(triangle));
    }
    blake3::hash(bytemuck::cast_slice(&words))
}

/// Hashes only what the stages take from the triangles, to find duplicate tiles within one bake. A wide floor has other
/// corners from each of its tiles, but the same voxels. `None` for a tile that is too complex to have a likely duplicate.
pub fn hash_voxels(input: &TileInput) -> Option<Hash> {
    if input.triangles.len() > MAX_HASHED_TRIANGLES {
        return None;
    }
    let mut words = encode_settings(input);
    let mut row_count = 0;
    for triangle in &input.triangles {
        // A target's box reaches no farther than a voxel outside the tile.
        words.extend(encode_box(VoxelBox::around(triangle.corners).clamped(VoxelBox::TILE.grown(1))));
        words.extend(encode_role(triangle));
        words.push(triangle.facing_mask());
        for half_side in [SOLID_HALF_SIDE, NEAR_HALF_SIDE] {
            rasterise(triangle.corners, half_side, |y, z, run| {
                words.push(u32::from_le_bytes([
                    y as u8,
                    z as u8,
                    run.trailing_zeros() as u8,
                    run.leading_zeros() as u8,
                ]));
                row_count += 1;
            });
            words.push(END_OF_ROWS);
            if row_count > MAX_HASHED_ROWS {
                return None;
            }
        }
    }
    Some(blake3::hash(bytemuck::cast_slice(&words)))
}

fn encode_settings(input: &TileInput) -> Vec<u32> {
    let mut words = vec![crate::OUTPUT_VERSION, input.backface_threshold.to_bits(), input.view_volumes.len() as u32];
    words.extend(input.view_volumes.iter().copied().flat_map(encode_box));
    words
}

fn encode_box(VoxelBox { min, max }: VoxelBox) -> [u32; 6] {
    [min.x, min.y, min.z, max.x, max.y, max.z].map(i32::cast_unsigned)
}

fn encode_role(triangle: &TileTriangle) -> [u32; 2] {
    let (kind, number) = match triangle.occlusion {
        Occlusion::Never => (0, 0),
        Occlusion::Always => (1, 0),
        Occlusion::Gate(number) => (2, number),
        Occlusion::Sheet(number) => (3, number),
    };
    [kind | u32::from(triangle.double_sided) << 2 | number << 3, triangle.target.unwrap_or(u32::MAX)]
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use glam::Vec3;

    use super::*;
    use crate::tile::{Workspace, bake_tile};

    #[test]
    fn floors_with_the_same_voxels_bake_to_the_same_tile() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut workspace = Workspace::default();
        let mut tiles = HashMap::new();
        for _ in 0..100 {
            let height = 16.0 + random.f32() * 1.5;
            let shift = random.f32() * 500.0;
            let mut corners =
                [(-4000.0, -2000.0), (0.0, 4000.0), (4000.0, -2000.0)].map(|(x, z)| Vec3::new(x + shift, height, z));
            if random.bool() {
                corners.reverse();
            }
            let floor = TileTriangle { corners, occlusion: Occlusion::Always, double_sided: false, target: Some(0) };
            let input =
                TileInput { triangles: vec![floor], view_volumes: vec![VoxelBox::TILE], backface_threshold: 0.5 };

            let tile = postcard::to_allocvec(&bake_tile(&input, &mut workspace)).unwrap();
            let first_with_hash = tiles.entry(hash_voxels(&input).unwrap()).or_insert_with(|| tile.clone());
            assert!(*first_with_hash == tile, "{corners:?}");
        }
        assert!((4..=14).contains(&tiles.len()), "{}", tiles.len());
    }
}
