//! Finds a tile's inputs, and bakes it unless a store or a twin already has it.

use std::sync::{Arc, Mutex, PoisonError};

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::format;
use foldhash::HashMap;
use glam::{BVec3, IVec3, Vec3};

use crate::grid::{Grid, in_grid};
use crate::level::{Blocks, Level};
use crate::tile::block::Block;
use crate::tile::{self, BakedTile, TileInput, Triangle, Workspace, keys};

/// Somewhere to keep baked tiles between runs. What it returns is checked, so it may lose or damage entries.
pub trait TileStore: Sync {
    /// What was put under a key, which is 64 hexadecimal digits.
    fn get(&self, key: &str) -> Option<Vec<u8>>;

    /// Keeps bytes under a key, if it can.
    fn put(&self, key: &str, bytes: &[u8]);
}

/// A baked tile and its place in the level.
pub struct Placed {
    pub slot: u32,
    pub tile: Arc<BakedTile>,
    /// The level's object for each of the tile's targets.
    pub objects: Vec<u32>,
    /// The level's gate or sheet for each of the tile's gates.
    pub gates: Vec<Blocks>,
    pub was_cached: bool,
}

pub struct Baker<'a> {
    pub level: &'a Level,
    pub grid: &'a Grid,
    pub backface_threshold: f32,
    pub store: Option<&'a dyn TileStore>,
    /// The tiles so far, by [`keys::of_voxels`].
    pub twins: Mutex<HashMap<blake3::Hash, Arc<BakedTile>>>,
}

impl Baker<'_> {
    pub fn tile(&self, slot: u32, triangles: &[u32], workspace: &mut Workspace) -> Placed {
        let (input, objects, gates) = self.input(slot, triangles);
        let keyed = self.store.map(|store| (store, keys::of_triangles(&input).to_string()));
        let cached = keyed.as_ref().and_then(|(store, key)| unpack(key, &store.get(key)?));
        let was_cached = cached.is_some();
        let tile = cached.map_or_else(|| self.baked(&input, workspace), Arc::new);
        if let (Some((store, key)), false) = (keyed, was_cached) {
            store.put(&key, &pack(&key, &tile));
        }
        Placed { slot, tile, objects, gates, was_cached }
    }

    fn baked(&self, input: &TileInput, workspace: &mut Workspace) -> Arc<BakedTile> {
        let (key, twins) = (keys::of_voxels(input), || self.twins.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(twin) = key.and_then(|key| twins().get(&key).cloned()) {
            return twin;
        }
        let tile = Arc::new(tile::bake(input, workspace));
        twins().extend(key.map(|key| (key, Arc::clone(&tile))));
        tile
    }

    fn input(&self, slot: u32, triangles: &[u32]) -> (TileInput, Vec<u32>, Vec<Blocks>) {
        let Self { level, grid, backface_threshold, .. } = *self;
        let corner = IVec3::from(grid.space.slot_corner(slot)).as_dvec3();
        // From the world again, not from the grid's 32 bits, so that a grid that has grown finds its old tiles.
        let in_tile = |position: Vec3| {
            ((in_grid(level, &grid.space, position) - corner) * 1024.0).round().as_vec3() / 1024.0 + 0.0
        };
        let (mut objects, mut gates) = (Vec::new(), Vec::new());
        let mut triangle = |&index: &u32| {
            let (surface, is_target) = (level.surfaces[index as usize], level.object_of(index as usize).is_target);
            if is_target && objects.last() != Some(&surface.object) {
                objects.push(surface.object);
            }
            let mut own_number = || {
                gates.iter().rposition(|&known| known == surface.blocks).unwrap_or_else(|| {
                    gates.push(surface.blocks);
                    gates.len() - 1
                }) as u32
            };
            let blocks = match surface.blocks {
                Blocks::Gate(_) => Blocks::Gate(own_number()),
                Blocks::Sheet(_) => Blocks::Sheet(own_number()),
                plain => plain,
            };
            let (corners, target) =
                (level.mesh.corners(index as usize).map(in_tile), is_target.then(|| objects.len() as u32 - 1));
            Triangle { corners, blocks, double_sided: surface.double_sided, target }
        };
        let triangles = triangles.iter().map(&mut triangle).collect();

        let volume = |bounds: &Bounds| {
            let corner =
                |bits: u8| Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), bounds.min, bounds.max);
            let Bounds { min, max } = Bounds::around((0..8).map(|bits| in_tile(corner(bits))));
            Block { low: (min - 2.0).as_ivec3(), high: (max + 3.0).as_ivec3() }.within(Block::TILE)
        };
        let view_volumes = match &level.view_volumes[..] {
            [] => vec![Block::TILE],
            volumes => volumes.iter().map(volume).filter(|block| block.low.cmplt(block.high).all()).collect(),
        };
        (TileInput { triangles, view_volumes, backface_threshold }, objects, gates)
    }
}

/// The tile, after a checksum of it and its key.
fn pack(key: &str, tile: &BakedTile) -> Vec<u8> {
    let body = postcard::to_allocvec(tile).unwrap_or_default();
    [&seal(key, &body)[..], &body].concat()
}

fn unpack(key: &str, bytes: &[u8]) -> Option<BakedTile> {
    let (found, body) = bytes.split_first_chunk()?;
    postcard::from_bytes((*found == seal(key, body)).then_some(body)?).ok()
}

fn seal(key: &str, body: &[u8]) -> [u8; 4] {
    (format::checksum(key.as_bytes()) ^ format::checksum(body)).to_le_bytes()
}
