//! Bakes the tiles side by side, or takes them from the cache, and joins them.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_files::TileCache;
use bakehouse_geometry::Bounds;
use bakehouse_nav_query::format::{put_list, take_list};
use bytemuck::{bytes_of, cast_slice};
use glam::IVec2;
use rayon::prelude::*;

use crate::OUTPUT_VERSION;
use crate::agent::Agent;
use crate::bins::{Bins, Square};
use crate::block::BlockBaker;
use crate::label::Label;
use crate::lattice::{Lattice, UNITS_PER_BLOCK, UNITS_PER_CELL};
use crate::surface::{DecimationLimits, Face, Surface};

/// At a person's size these cover 55 km², and take some minutes. Flat, empty tiles do not count.
const MAX_BLOCKS: usize = 1 << 17;
/// A straight wall that crosses from one block into the next is off by up to this much at the border.
pub const OUTLINE_UNITS: f64 = 3.0;
/// Shallower notches, such as a window makes in a wall, are of no use to a walker, and slow every search that passes.
const NOTCH_UNITS: f64 = 14.0;

/// What a face of the joined tiles has.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Spot {
    pub tile: IVec2,
    pub label: Label,
}

/// All that an agent can stand on. Faces are in the order of their tiles.
pub struct Ground {
    pub surface: Surface<Spot>,
    pub cached_tiles: usize,
}

/// With a window, blocks outside it may be left out, and so nothing is cached.
pub fn bake_ground(
    baker: &BlockBaker,
    window: Option<Bounds>,
    cache: Option<&TileCache>,
    stages: &Stages,
) -> Result<Ground> {
    let lattice = baker.lattice;
    let tile_units = lattice.tile_units();
    let cache = cache.filter(|_| window.is_none());
    let is_wanted = |square: &Square, side: i32| {
        window.is_none_or(|window| {
            let [low, high] =
                [window.min, window.max].map(|corner| (lattice.to_units(corner) / f64::from(side)).floor().as_ivec2());
            square.place.cmpge(low).all() && square.place.cmple(high).all()
        })
    };
    let (bins, mut tiles) = stages.run("bins", || {
        let bins = Bins::new(baker);
        bins.tiles(baker).map(|tiles| (bins, tiles))
    })?;
    tiles.retain(|tile| is_wanted(tile, tile_units));
    let plain = |tile: &Square| baker.bake_plain(tile.place * tile_units, tile_units, &tile.triangles);
    let plains: Vec<Option<Surface<Label>>> = stages.run("bins", || tiles.par_iter().map(plain).collect());
    refuse_too_much_detail(baker, plains.iter().filter(|plain| plain.is_none()).count())?;

    let cached_tiles = AtomicUsize::new(0);
    let surfaces = stages.each("tiles", tiles.len(), |index| {
        if let Some(plain) = &plains[index] {
            return Ok(plain.clone());
        }
        let entry = cache.map(|cache| (cache, cache_key(baker, &tiles[index])));
        if let Some(surface) = entry.as_ref().and_then(|(cache, key)| decode(&cache.get(key)?)) {
            cached_tiles.fetch_add(usize::from(!surface.faces.is_empty()), Ordering::Relaxed);
            return Ok(surface);
        }
        let mut blocks = bins.blocks(&tiles[index], lattice.blocks_per_tile, UNITS_PER_BLOCK);
        blocks.retain(|block| is_wanted(block, UNITS_PER_BLOCK));
        let surface = bake_tile(baker, &blocks)?;
        if let Some((cache, key)) = entry {
            cache.put(&key, &encode(&surface));
        }
        Ok(surface)
    })?;

    let places = tiles.iter().map(|tile| tile.place);
    let surface = stages.run("seams", || join_tiles(places.zip(surfaces), lattice, baker.agent));
    Ok(Ground { surface, cached_tiles: cached_tiles.into_inner() })
}

fn refuse_too_much_detail(baker: &BlockBaker, tile_count: usize) -> Result<()> {
    let block_count = tile_count * baker.lattice.blocks_per_tile.pow(2) as usize;
    if block_count > MAX_BLOCKS {
        let block_km = f64::from(UNITS_PER_BLOCK) * baker.lattice.unit_m / 1e3;
        let [found, most] = [block_count, MAX_BLOCKS].map(|count| count as f64 * block_km * block_km);
        bail!(
            "the level is too large for {}: it has {found:.1} km² of uneven ground, and the limit at that radius is \
             {most:.1}; check --scale, or bake it in parts",
            baker.agent
        );
    }
    Ok(())
}

fn bake_tile(baker: &BlockBaker, blocks: &[Square]) -> Result<Surface<Label>> {
    let bake = |block: &Square| baker.bake(block.place * UNITS_PER_BLOCK, &block.triangles);
    let parts: Vec<_> = blocks.par_iter().with_max_len(1).map(bake).collect();
    Ok(join_blocks(parts.into_iter().collect::<Result<_>>()?, baker.lattice, baker.agent, NOTCH_UNITS))
}

/// One tile. Notches of up to `notch_units` are filled.
pub fn join_blocks(blocks: Vec<Surface<Label>>, lattice: Lattice, agent: &Agent, notch_units: f64) -> Surface<Label> {
    let mut surface = Surface::default();
    blocks.into_iter().for_each(|block| surface.append(block));
    surface.stitch(UNITS_PER_CELL, agent.height_m / 2.0);
    surface.decimate(&DecimationLimits {
        outline_units: OUTLINE_UNITS,
        inward_units: notch_units,
        height_m: 0.0,
        tile_units: lattice.tile_units(),
        keeps_border_vertices: false,
    });
    surface.drop_unused_vertices();
    surface
}

/// The tiles are in the order of their places.
pub fn join_tiles(
    tiles: impl Iterator<Item = (IVec2, Surface<Label>)>,
    lattice: Lattice,
    agent: &Agent,
) -> Surface<Spot> {
    let mut surface = Surface::default();
    for (tile, part) in tiles {
        surface.append(part.relabel(|_, label| Spot { tile, label }));
    }
    surface.stitch(lattice.tile_units(), agent.height_m / 2.0);
    surface
}

fn cache_key(baker: &BlockBaker, tile: &Square) -> String {
    let BlockBaker { level, agent, lattice, .. } = baker;
    let mut bytes =
        format!("nav {} {OUTPUT_VERSION} {lattice:?} {}", env!("CARGO_PKG_VERSION"), tile.place).into_bytes();
    bytes.extend(bytes_of(&[agent.radius_m, agent.height_m, agent.climb_m, agent.slope_degrees]));
    for &triangle in &tile.triangles {
        bytes.extend_from_slice(cast_slice(&level.mesh.corners(triangle as usize)));
        bytes.extend_from_slice(bytes_of(&level.role(triangle).to_bits()));
    }
    blake3::hash(&bytes).to_string()
}

pub fn encode(surface: &Surface<Label>) -> Vec<u8> {
    let (corners, labels): (Vec<_>, Vec<_>) = surface.faces.iter().map(|face| (face.corners, face.label)).unzip();
    let mut bytes = Vec::new();
    put_list(&mut bytes, &surface.vertices);
    put_list(&mut bytes, &corners);
    put_list(&mut bytes, &labels);
    bytes
}

pub fn decode(mut bytes: &[u8]) -> Option<Surface<Label>> {
    let vertices = take_list(&mut bytes).ok()?;
    let corners: Vec<[u32; 3]> = take_list(&mut bytes).ok()?;
    let labels: Vec<Label> = take_list(&mut bytes).ok()?;
    Some(Surface {
        vertices,
        faces: corners.into_iter().zip(labels).map(|(corners, label)| Face { corners, label }).collect(),
    })
}
