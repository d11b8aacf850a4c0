//! The tiles of one sector as a file, and the files of all sectors as one level's tiles.

use anyhow::{Context, Result, ensure};
use bakehouse_command::Stages;
use bakehouse_geometry::Bounds;
use bakehouse_tome_query::format::{MAX_SLOTS, TILE_SIDE};
use bakehouse_tome_query::{Space, TilePlace};
use bakehouse_world::{Sector, SectorFile, SectorFormat};
use foldhash::HashMap;
use glam::{DVec3, IVec3};
use serde::{Deserialize, Serialize};

use crate::bins::Listing;
use crate::grid::Grid;
use crate::level::{Level, LevelGate, LevelObject};
use crate::store;
use crate::tile::BakedTile;
use crate::tile_baker::Tiles;
use crate::unlinked::Unlinked;

pub const FORMAT: SectorFormat = SectorFormat { command: "bake-tome", output_version: crate::OUTPUT_VERSION };

/// Boxes and places are in the sector's own grid, which lies whole tiles from any other's.
#[derive(Deserialize, Serialize)]
pub struct SectorTiles {
    settings: SharedSettings,
    corner: [f64; 3],
    slots: [u32; 3],
    objects: Vec<SectorObject>,
    gates: Vec<LevelGate>,
    view_volumes: Vec<[[f32; 3]; 2]>,
    /// Their targets count in `objects`.
    tiles: Vec<([i32; 3], Vec<u8>)>,
}

#[derive(Clone, Deserialize, PartialEq, Serialize)]
struct SharedSettings {
    voxel_m: f64,
    grid_angle_degrees: f64,
    turn: [f64; 2],
    backface_threshold: f32,
    options: Vec<u8>,
}

#[derive(Deserialize, Serialize)]
struct SectorObject {
    id: u64,
    part: Option<u32>,
    name: String,
    bounds: [[f32; 3]; 2],
    is_loose: bool,
}

fn to_corners(Bounds { min, max }: Bounds) -> [[f32; 3]; 2] {
    [min.into(), max.into()]
}

/// It holds the targets that the tiles list, and those that reach into the sector.
pub fn encode(sector: Sector, level: &Level, unlinked: &Unlinked) -> Vec<u8> {
    let Unlinked { grid, listings, tiles, .. } = unlinked;
    let is_own = |object: usize| sector.touches(grid.extent_in_world(grid.object_bounds[object]));
    let mut is_kept: Vec<bool> =
        (0..listings.len()).map(|object| listings[object] != Listing::Never && is_own(object)).collect();
    for target in tiles.baked.iter().flat_map(|(_, tile)| &tile.graph.targets) {
        is_kept[target.object as usize] = true;
    }
    let kept: Vec<usize> = (0..is_kept.len()).filter(|&object| is_kept[object]).collect();
    let describe = |&object: &usize| {
        let LevelObject { id, part, ref name, .. } = level.objects[object];
        let bounds = to_corners(grid.object_bounds[object]);
        SectorObject { id, part, name: name.clone(), bounds, is_loose: listings[object] == Listing::Loose }
    };
    let encode_tile = |(place, tile): &(TilePlace, BakedTile)| {
        let mut tile = tile.clone();
        tile.renumber(|object| kept.partition_point(|&other| other < object as usize) as u32, |gate| gate);
        (place.coords.into(), store::encode_tile(&tile))
    };
    let content = SectorTiles {
        settings: SharedSettings {
            voxel_m: level.voxel_m,
            grid_angle_degrees: unlinked.grid_angle_degrees,
            turn: grid.space.turn,
            backface_threshold: unlinked.backface_threshold,
            options: unlinked.options.clone(),
        },
        corner: grid.space.corner,
        slots: grid.space.slots,
        objects: kept.iter().map(describe).collect(),
        gates: level.gates.clone(),
        view_volumes: unlinked.view_volumes.iter().copied().map(to_corners).collect(),
        tiles: tiles.baked.iter().map(encode_tile).collect(),
    };
    FORMAT.encode(sector, &content)
}

/// Gathers the sectors' objects and gates, each once.
#[derive(Default)]
struct Tables {
    level: Level,
    bounds: Vec<Bounds>,
    listings: Vec<Listing>,
    object_numbers: HashMap<(u64, Option<u32>), u32>,
    gate_numbers: HashMap<u64, u32>,
}

impl Tables {
    /// An object that is cut by a sector's margin has the box of all its parts.
    fn add_object(&mut self, object: SectorObject, bounds: Bounds) -> u32 {
        let number = *self.object_numbers.entry((object.id, object.part)).or_insert_with(|| {
            self.level.objects.push(LevelObject::joined(object.id, object.part, object.name));
            self.bounds.push(bounds);
            self.listings.push(Listing::ByTriangles);
            self.bounds.len() as u32 - 1
        });
        self.bounds[number as usize] = self.bounds[number as usize].union(bounds);
        if object.is_loose {
            self.listings[number as usize] = Listing::Loose;
        }
        number
    }

    fn add_gate(&mut self, gate: LevelGate) -> u32 {
        *self.gate_numbers.entry(gate.id).or_insert_with(|| {
            self.level.gates.push(gate);
            self.level.gates.len() as u32 - 1
        })
    }
}

/// A tile on a border is in two files or more, each baked from the same triangles. The first one's is taken.
pub fn join(files: Vec<SectorFile<SectorTiles>>, stages: &Stages) -> Result<(Level, Unlinked)> {
    SectorFile::expect_alike(&files, "--smallest-hole or another option", |content| content.settings.clone())?;
    let SharedSettings { voxel_m, grid_angle_degrees, backface_threshold, options, .. } =
        files[0].content.settings.clone();
    let name = format!("{} and the other sectors", files[0].path.display());
    let space = space_around(&files).with_context(|| name.clone())?;

    let mut tables = Tables { level: Level { name, voxel_m, ..Level::default() }, ..Tables::default() };
    let mut view_volumes = Vec::new();
    let mut numberings = Vec::new();
    let mut encoded = Vec::new();
    for (index, SectorFile { content, .. }) in files.into_iter().enumerate() {
        let offset = DVec3::from(content.corner) - DVec3::from(space.corner);
        let moved = |[min, max]: [[f32; 3]; 2]| Bounds { min: min.into(), max: max.into() }.moved(offset.as_vec3());
        view_volumes.extend(content.view_volumes.into_iter().map(moved));
        let mut add_object = |object: SectorObject| {
            let bounds = moved(object.bounds);
            tables.add_object(object, bounds)
        };
        let objects: Vec<u32> = content.objects.into_iter().map(&mut add_object).collect();
        let gates: Vec<u32> = content.gates.into_iter().map(|gate| tables.add_gate(gate)).collect();
        numberings.push((objects, gates));
        let first_tile = (offset / f64::from(TILE_SIDE)).round().as_ivec3();
        let place = |coords| TilePlace { level: 0, coords: first_tile + IVec3::from(coords) };
        encoded.extend(content.tiles.into_iter().map(|(coords, bytes)| (place(coords), index, bytes)));
    }
    encoded.sort_by_key(|&(place, index, _)| (space.slot_at(place), index));
    encoded.dedup_by_key(|(place, ..)| *place);

    let baked = stages.each("tiles", encoded.len(), |number| {
        let (place, index, bytes) = &encoded[number];
        let (objects, gates) = &numberings[*index];
        let mut tile = store::decode_tile(bytes).context("a sector's tile is damaged; bake the sectors again")?;
        tile.renumber(|object| objects[object as usize], |gate| gates[gate as usize]);
        Ok((*place, tile))
    })?;
    let Tables { level, bounds, listings, .. } = tables;
    let grid = Grid { space, object_bounds: bounds };
    let tiles = Tiles { baked, cached_count: 0 };
    Ok((level, Unlinked { grid, grid_angle_degrees, listings, view_volumes, backface_threshold, options, tiles }))
}

fn space_around(files: &[SectorFile<SectorTiles>]) -> Result<Space> {
    // A sector with nothing to hide or to report has its grid anywhere.
    let is_empty = |content: &SectorTiles| content.tiles.is_empty();
    ensure!(!files.iter().all(|file| is_empty(&file.content)), "they have no tiles; check --nodes and --ignore");
    let corners = files.iter().map(|file| &file.content).filter(|content| !is_empty(content)).flat_map(|content| {
        let corner = DVec3::from(content.corner);
        [corner, corner + DVec3::from(content.slots.map(f64::from)) * f64::from(TILE_SIDE)]
    });
    let [min, max] = bakehouse_geometry::extent_of(corners);
    let size = ((max - min) / f64::from(TILE_SIDE)).round();
    let slots = size.element_product();
    ensure!(
        slots <= MAX_SLOTS as f64,
        "they span {slots:.0} tiles, over the limit of {MAX_SLOTS}; raise --smallest-hole"
    );
    let SharedSettings { voxel_m, turn, .. } = files[0].content.settings;
    Ok(Space { voxel: voxel_m, turn, corner: min.into(), slots: size.as_uvec3().into() })
}
