//! Gathers each tile's input from the level, and bakes it unless the cache or an identical tile has the result.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::Bounds;
use foldhash::HashMap;
use glam::{BVec3, IVec3, Vec3};

use crate::grid::{Grid, TileBin, to_grid};
use crate::level::{Level, Occlusion};
use crate::settings::Settings;
use crate::store::{self, TileStore};
use crate::tile::voxel_box::VoxelBox;
use crate::tile::{self, BakedTile, TileInput, TileTriangle, Workspace, hash};

/// Corners are rounded to this many steps a voxel, so that rounding noise does not change a tile's key in the cache.
const STEPS_PER_VOXEL: f64 = 1024.0;
/// Voxels by which a view volume is grown, since a query also starts in the cells around its near plane.
const VIEW_VOLUME_MARGIN: f32 = 2.0;

/// A baked tile, and what ties it to the level.
pub struct PlacedTile {
    pub slot: u32,
    pub tile: Arc<BakedTile>,
    pub numbering: TileNumbering,
    pub was_cached: bool,
}

/// What a tile's own numbers stand for in the level.
#[derive(Default)]
pub struct TileNumbering {
    /// The level's object for each of the tile's targets.
    pub objects: Vec<u32>,
    /// The level's gate or sheet for each of the tile's gates.
    pub gates: Vec<Occlusion>,
}

impl TileNumbering {
    /// The triangles of one object arrive together, so only the last can be the same.
    fn number_target(&mut self, object: u32) -> u32 {
        if self.objects.last() != Some(&object) {
            self.objects.push(object);
        }
        self.objects.len() as u32 - 1
    }

    fn number_gate(&mut self, gate: Occlusion) -> u32 {
        let number = self.gates.iter().rposition(|&known| known == gate).unwrap_or_else(|| {
            self.gates.push(gate);
            self.gates.len() - 1
        });
        number as u32
    }
}

pub struct TileBaker<'a> {
    level: &'a Level,
    grid: &'a Grid,
    backface_threshold: f32,
    store: Option<&'a dyn TileStore>,
    /// The simple tiles that have been baked so far, by [`hash::hash_voxels`].
    baked_by_hash: Mutex<HashMap<blake3::Hash, Arc<BakedTile>>>,
}

impl<'a> TileBaker<'a> {
    pub fn new(level: &'a Level, grid: &'a Grid, settings: &Settings, store: Option<&'a dyn TileStore>) -> Self {
        Self { level, grid, backface_threshold: settings.backface_threshold, store, baked_by_hash: Mutex::default() }
    }

    /// One tile for each bin, in their order.
    pub fn bake_tiles(&self, bins: &[TileBin], stages: &Stages) -> Result<Vec<PlacedTile>> {
        stages.each("tiles", bins.len(), |index| {
            let (input, numbering) = self.gather_input(&bins[index]);
            let (tile, was_cached) = self.load_or_bake(&input);
            Ok(PlacedTile { slot: bins[index].slot, tile, numbering, was_cached })
        })
    }

    /// Also returns whether the tile came from the store.
    fn load_or_bake(&self, input: &TileInput) -> (Arc<BakedTile>, bool) {
        let Some(store) = self.store else { return (self.bake_deduplicated(input), false) };
        let key = hash::hash_triangles(input).to_string();
        if let Some(cached) = store::load_tile(store, &key) {
            return (Arc::new(cached), true);
        }
        let tile = self.bake_deduplicated(input);
        store::save_tile(store, &key, &tile);
        (tile, false)
    }

    /// Shares the result of an earlier tile that has the same voxels, as most tiles of a wide floor do.
    fn bake_deduplicated(&self, input: &TileInput) -> Arc<BakedTile> {
        thread_local!(static WORKSPACE: RefCell<Workspace> = RefCell::default());
        let bake = || Arc::new(WORKSPACE.with_borrow_mut(|workspace| tile::bake_tile(input, workspace)));
        let baked_by_hash = || self.baked_by_hash.lock().unwrap_or_else(PoisonError::into_inner);

        let Some(hash) = hash::hash_voxels(input) else { return bake() };
        if let Some(duplicate) = baked_by_hash().get(&hash) {
            return Arc::clone(duplicate);
        }
        let tile = bake();
        baked_by_hash().insert(hash, Arc::clone(&tile));
        tile
    }

    fn gather_input(&self, bin: &TileBin) -> (TileInput, TileNumbering) {
        let Self { level, grid, backface_threshold, .. } = *self;
        let tile_corner = IVec3::from(grid.space.slot_corner(bin.slot)).as_dvec3();
        // This converts from the world again, and not from the grid's 32-bit positions, so that a tile keeps its key
        // when the grid grows. Adding zero turns a negative zero into a positive one.
        let to_tile = |position: Vec3| {
            let steps = ((to_grid(level, &grid.space, position) - tile_corner) * STEPS_PER_VOXEL).round();
            steps.as_vec3() / STEPS_PER_VOXEL as f32 + 0.0
        };

        let mut numbering = TileNumbering::default();
        let mut triangles = Vec::with_capacity(bin.triangles.len());
        for triangle in bin.triangles.iter().map(|&triangle| triangle as usize) {
            let info = level.triangle_info[triangle];
            let occlusion = match info.occlusion {
                Occlusion::Gate(_) => Occlusion::Gate(numbering.number_gate(info.occlusion)),
                Occlusion::Sheet(_) => Occlusion::Sheet(numbering.number_gate(info.occlusion)),
                fixed => fixed,
            };
            triangles.push(TileTriangle {
                corners: level.mesh.corners(triangle).map(to_tile),
                occlusion,
                double_sided: info.double_sided,
                target: level.object_of(triangle).is_target.then(|| numbering.number_target(info.object)),
            });
        }

        let view_volumes = match &level.view_volumes[..] {
            [] => vec![VoxelBox::TILE],
            volumes => volumes.iter().filter_map(|volume| clip_view_volume(volume, to_tile)).collect(),
        };
        (TileInput { triangles, view_volumes, backface_threshold }, numbering)
    }
}

/// The voxels of a tile that are in or near a view volume, if there are any.
fn clip_view_volume(volume: &Bounds, to_tile: impl Fn(Vec3) -> Vec3) -> Option<VoxelBox> {
    let corner = |bits: u8| Vec3::select(BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), volume.min, volume.max);
    let Bounds { min, max } = Bounds::around((0..8).map(corner).map(to_tile));
    // The conversion rounds down, so the upper planes get one voxel more.
    let grown =
        VoxelBox { min: (min - VIEW_VOLUME_MARGIN).as_ivec3(), max: (max + (VIEW_VOLUME_MARGIN + 1.0)).as_ivec3() };
    let clipped = grown.intersection(VoxelBox::TILE);
    clipped.min.cmplt(clipped.max).all().then_some(clipped)
}
