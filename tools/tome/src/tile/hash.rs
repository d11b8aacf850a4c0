//! Hashes that are the same only for inputs that bake to the same tile.

use blake3::Hash;

use super::block::Block;
use super::voxels::{NEAR, TOUCHING, rasterise};
use super::{TileInput, Triangle};
use crate::level::Blocks;

/// A tile with more triangles, or whose triangles touch more rows of voxels, seldom has a twin.
const MOST_TWIN_TRIANGLES: usize = 16;
const MOST_TWIN_ROWS: usize = 8192;

/// Of the input as it is, for the cache.
pub fn of_triangles(input: &TileInput) -> Hash {
    let mut words = settings(input);
    for triangle in &input.triangles {
        words.extend_from_slice(bytemuck::cast_slice(&triangle.corners));
        words.extend(role(triangle));
    }
    blake3::hash(bytemuck::cast_slice(&words))
}

/// Of what the stages see of the triangles. A wide floor has other corners from each of its tiles, but the same
/// voxels. `None` where the search for a twin is not worth its cost.
pub fn of_voxels(input: &TileInput) -> Option<Hash> {
    if input.triangles.len() > MOST_TWIN_TRIANGLES {
        return None;
    }
    let (mut words, mut rows) = (settings(input), 0);
    for triangle in &input.triangles {
        // A target's box reaches no farther than a voxel outside the tile.
        let (own, reach) = (Block::around(triangle.corners), Block::TILE.grown(1));
        words.extend(
            [own.low, own.high].into_iter().flat_map(|it| it.clamp(reach.low, reach.high).as_uvec3().to_array()),
        );
        words.extend(role(triangle));
        words.push(triangle.facings());
        for half_side in [TOUCHING, NEAR] {
            rasterise(triangle.corners, half_side, |y, z, run| {
                words.push(u32::from_le_bytes(
                    [y, z, run.trailing_zeros() as usize, run.leading_zeros() as usize].map(|it| it as u8),
                ));
                rows += 1;
            });
            // No row is written so, which ends the list.
            words.push(u32::MAX);
            if rows > MOST_TWIN_ROWS {
                return None;
            }
        }
    }
    Some(blake3::hash(bytemuck::cast_slice(&words)))
}

fn settings(input: &TileInput) -> Vec<u32> {
    let mut words = vec![crate::OUTPUT_VERSION, input.backface_threshold.to_bits(), input.view_volumes.len() as u32];
    words.extend(
        input.view_volumes.iter().flat_map(|block| [block.low, block.high]).flat_map(|it| it.as_uvec3().to_array()),
    );
    words
}

fn role(triangle: &Triangle) -> [u32; 2] {
    let (kind, number) = match triangle.blocks {
        Blocks::Never => (0, 0),
        Blocks::Always => (1, 0),
        Blocks::Gate(number) => (2, number),
        Blocks::Sheet(number) => (3, number),
    };
    [kind | u32::from(triangle.double_sided) << 2 | number << 3, triangle.target.unwrap_or(u32::MAX)]
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use glam::Vec3;

    use super::*;
    use crate::tile::{Workspace, bake};

    #[test]
    fn floors_with_the_same_voxels_bake_to_the_same_tile() {
        let (mut random, mut workspace, mut tiles) =
            (fastrand::Rng::with_seed(3), Workspace::default(), HashMap::new());
        for _ in 0..100 {
            let (height, shift) = (16.0 + random.f32() * 1.5, random.f32() * 500.0);
            let mut corners =
                [(-4000.0, -2000.0), (0.0, 4000.0), (4000.0, -2000.0)].map(|(x, z)| Vec3::new(x + shift, height, z));
            if random.bool() {
                corners.reverse();
            }
            let triangles = vec![Triangle { corners, blocks: Blocks::Always, double_sided: false, target: Some(0) }];
            let input = TileInput { triangles, view_volumes: vec![Block::TILE], backface_threshold: 0.5 };
            let tile = postcard::to_allocvec(&bake(&input, &mut workspace)).unwrap();
            assert!(*tiles.entry(of_voxels(&input).unwrap()).or_insert_with(|| tile.clone()) == tile, "{corners:?}");
        }
        assert!((4..=14).contains(&tiles.len()), "{}", tiles.len());
    }
}
