//! Gathers each tile's input from the level, and bakes it unless the cache has the result.

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_files::TileCache;
use bakehouse_geometry::Bounds;
use bakehouse_tome_query::TilePlace;
use bakehouse_tome_query::format::{self, NO_GATE};
use glam::{DVec3, Vec3};

use crate::bins::{Listing, TileBin};
use crate::grid::{Grid, to_grid};
use crate::level::{Level, Occlusion};
use crate::store;
use crate::tile::{self, BakedTile, NO_TARGET, TILE, TileBox, TileInput, TileTriangle};

/// Corners are rounded to at least this many steps a tolerance, so that rounding noise seldom changes a tile's key.
const STEPS_PER_TOLERANCE: f64 = 8.0;
/// Boxes are rounded outward to this many steps a voxel, for the same reason.
const BOX_STEPS_PER_VOXEL: f32 = 32.0;
/// Voxels by which a view volume is grown, since a query starts on the camera's near plane.
const VIEW_VOLUME_MARGIN: f32 = 2.0;

/// The tiles of a level, before they are linked.
pub struct Tiles {
    /// In the order of their slots. Their gates and targets are numbered as the level's.
    pub baked: Vec<(TilePlace, BakedTile)>,
    pub cached_count: usize,
}

pub struct TileBaker<'a> {
    pub level: &'a Level,
    pub grid: &'a Grid,
    pub listings: &'a [Listing],
    /// In grid coordinates. With none, cameras may be anywhere.
    pub view_volumes: &'a [Bounds],
    pub backface_threshold: f32,
    pub store: Option<&'a TileCache<'a>>,
}

/// Gives a level's objects or gates the numbers that they have within one tile.
#[derive(Default)]
struct Numbering(Vec<u32>);

impl Numbering {
    /// The triangles of one object arrive together, so only the last can be the same.
    fn number_object(&mut self, object: u32) -> u32 {
        if self.0.last() != Some(&object) {
            self.0.push(object);
        }
        self.0.len() as u32 - 1
    }

    fn number_gate(&mut self, gate: u32) -> u32 {
        self.0.iter().rposition(|&known| known == gate).map_or_else(|| self.number_object(gate), |number| number as u32)
    }
}

/// The level's view volumes in grid coordinates.
pub fn find_view_volumes(level: &Level, grid: &Grid) -> Vec<Bounds> {
    let in_grid =
        |volume: &Bounds| Bounds::around(volume.corners().map(|corner| to_grid(level, &grid.space, corner).as_vec3()));
    level.view_volumes.iter().map(|volume| in_grid(volume).grown(VIEW_VOLUME_MARGIN)).collect()
}

impl TileBaker<'_> {
    /// One tile for each bin, in their order.
    pub fn bake_tiles(&self, bins: &[TileBin], stages: &Stages) -> Result<Tiles> {
        let baked = stages.each("tiles", bins.len(), |index| {
            let (input, objects, gates) = self.gather_input(&bins[index]);
            let (mut tile, was_cached) = self.load_or_bake(&input);
            tile.renumber(|object| objects.0[object as usize], |gate| gates.0[gate as usize]);
            Ok((tile, was_cached))
        })?;

        let cached_count = baked.iter().filter(|(_, was_cached)| *was_cached).count();
        Ok(Tiles { baked: bins.iter().zip(baked).map(|(bin, (tile, _))| (bin.place, tile)).collect(), cached_count })
    }

    /// Also returns whether the tile came from the store.
    fn load_or_bake(&self, input: &TileInput) -> (BakedTile, bool) {
        let Some(store) = self.store else { return (tile::bake_tile(input), false) };
        let key = input.hash().to_string();
        if let Some(cached) = store.get(&key).and_then(|entry| store::decode_tile(&entry)) {
            return (cached, true);
        }
        let tile = tile::bake_tile(input);
        store.put(&key, &store::encode_tile(&tile));
        (tile, false)
    }

    /// Also returns the level's object for each of the tile's targets, and its gate for each of the tile's.
    fn gather_input(&self, bin: &TileBin) -> (TileInput, Numbering, Numbering) {
        let Self { level, grid, backface_threshold, .. } = *self;
        let tolerance = format::tolerance(grid.space.voxel);
        let steps_per_voxel = ((STEPS_PER_TOLERANCE / tolerance) as u64).next_power_of_two() as f64;
        let tile_corner = bin.place.corner().as_dvec3();
        // Corners go to the middle of a step, so that no triangle lies in the side of a tile.
        let to_tile = |position: Vec3| {
            (((to_grid(level, &grid.space, position) - tile_corner) * steps_per_voxel).floor() + 0.5) / steps_per_voxel
        };
        let box_in_tile = |bounds: Bounds| {
            let Bounds { min, max } = bounds.moved(-tile_corner.as_vec3());
            Bounds {
                min: (min * BOX_STEPS_PER_VOXEL).floor() / BOX_STEPS_PER_VOXEL,
                max: ((max * BOX_STEPS_PER_VOXEL).floor() + 1.0) / BOX_STEPS_PER_VOXEL,
            }
        };

        let mut objects = Numbering::default();
        let mut gates = Numbering::default();
        let convert_triangle = |&triangle: &u32| {
            let info = level.triangle_info[triangle as usize];
            let is_target = self.listings[info.object as usize] == Listing::ByTriangles;
            TileTriangle {
                corners: level.mesh.corners(triangle as usize).map(to_tile),
                target: if is_target { objects.number_object(info.object) } else { NO_TARGET },
                gate: if let Occlusion::Gate(gate) = info.occlusion { gates.number_gate(gate) } else { NO_GATE },
                hiding_sides: if info.occlusion == Occlusion::Never { 0 } else { 1 + u64::from(info.double_sided) },
            }
        };
        let triangles = bin.triangles.iter().map(convert_triangle).collect();
        let convert_box = |&object: &u32| TileBox {
            bounds: box_in_tile(grid.object_bounds[object as usize]),
            target: objects.number_object(object),
        };
        let boxes = bin.objects.iter().map(convert_box).collect();

        let whole_tile = Bounds::around(TILE.map(|corner: DVec3| corner.as_vec3()));
        let view_volumes = match self.view_volumes {
            [] => vec![whole_tile],
            volumes => {
                let within = volumes.iter().map(|&volume| box_in_tile(volume).intersection(whole_tile));
                within.filter(|volume| !volume.is_empty()).collect()
            }
        };
        (TileInput { triangles, boxes, view_volumes, backface_threshold, tolerance }, objects, gates)
    }
}
