//! The air near anything that is built, as a graph: nodes of air in upright columns, and links where rays pass from one
//! to the next. So a wall parts two nodes however thin it is.

mod columns;
mod layers;
mod tile;

use std::ops::Range;

use anyhow::{Result, ensure};
use bakehouse_command::Stages;
use bakehouse_geometry::{Bounds, for_each_voxel};
use bakehouse_world::Level;
use foldhash::{HashMap, HashSet};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

pub use self::columns::Span;
use self::layers::{Layer, MAX_STREET_WIDTH_M};
use self::tile::Tile;
use crate::Kind;
use crate::acoustics::Acoustics;

/// Along a side.
pub const TILE_COLUMNS: i32 = 32;
pub const BLOCK_COLUMNS: i32 = 4;
/// 16 km² at the default size of a cell.
const MAX_COLUMNS: usize = 1 << 26;
/// Gentler ground that faces up is all that the open has.
const MIN_GROUND_NORMAL_Y: f32 = 0.5;
/// What faces down this near to the level's lowest point is the underside of its ground.
const MAX_GROUND_THICKNESS_M: f32 = 0.3;

/// The places of the columns.
#[derive(Clone, Copy)]
pub struct Grid {
    pub cell_m: f32,
}

/// Air between two heights, in some columns of one block.
#[derive(Clone, Copy)]
pub struct Node {
    pub block: IVec2,
    /// A bit for each column, row by row.
    pub mask: u16,
    pub layer: Layer,
}

/// Where sound passes between two nodes. Open nodes have none between them.
#[derive(Clone, Copy)]
pub struct Link {
    /// The one with the lower coordinate along the axis, then the other.
    pub nodes: [u32; 2],
    pub axis: u8,
    /// Whether it is most of a side, and not a window or the top of a wall.
    pub is_clear: bool,
    pub area_m2: f32,
    /// The height of its middle.
    pub y: f32,
}

pub struct Air {
    pub grid: Grid,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    blocks: HashMap<IVec2, Range<usize>>,
}

impl Grid {
    #[inline]
    pub fn point(self, column: IVec2, y: f32) -> Vec3 {
        let Vec2 { x, y: z } = (column.as_vec2() + 0.5) * self.cell_m;
        Vec3::new(x, y, z)
    }
}

impl Node {
    fn column_of(block: IVec2, bit: u32) -> IVec2 {
        block * BLOCK_COLUMNS + IVec2::new(bit as i32 % BLOCK_COLUMNS, bit as i32 / BLOCK_COLUMNS)
    }

    pub fn kind(&self) -> Kind {
        self.layer.surroundings.kind
    }

    pub fn span(&self) -> Span {
        self.layer.span
    }

    pub fn columns(&self) -> impl Iterator<Item = IVec2> + Clone + use<> {
        let Self { block, mask, .. } = *self;
        let masks = std::iter::successors(Some(mask), |rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0));
        masks.map(move |rest| Self::column_of(block, rest.trailing_zeros()))
    }

    pub fn area_m2(&self, grid: Grid) -> f32 {
        self.mask.count_ones() as f32 * grid.cell_m * grid.cell_m
    }

    pub fn volume_m3(&self, grid: Grid) -> f32 {
        self.area_m2(grid) * self.span().height()
    }

    /// As seen from above.
    pub fn centre(&self, grid: Grid) -> Vec2 {
        self.columns().map(|column| grid.point(column, 0.0).xz()).sum::<Vec2>() / self.mask.count_ones() as f32
    }

    pub fn bounds(&self, grid: Grid) -> Bounds {
        let Span { low, high } = self.span();
        Bounds::around(self.columns().flat_map(|column| [low, high].map(|y| grid.point(column, y))))
    }
}

impl Air {
    pub fn new(acoustics: &Acoustics, grid: Grid, stages: &Stages) -> Result<Self> {
        let places = stages.run("tiles", || choose_tiles(&acoustics.level, grid))?;
        let tiles =
            stages.each("air", places.len(), |index| Ok(Tile::new(grid, places[index], &mut acoustics.caster())))?;

        let mut count = 0;
        let mut by_place = HashMap::default();
        for (&place, tile) in places.iter().zip(&tiles) {
            by_place.insert(place, (tile, count));
            count += tile.nodes.len() as u32;
        }
        let link = |index: usize| {
            let next = IVec2::AXES.map(|step| by_place.get(&(places[index] + step)).copied());
            Ok(tiles[index].link(grid, by_place[&places[index]].1, next, &mut acoustics.caster()))
        };
        let links = stages.each("links", places.len(), link)?;

        let nodes: Vec<Node> = tiles.into_iter().flat_map(|tile| tile.nodes).collect();
        let mut blocks: HashMap<IVec2, Range<usize>> = HashMap::default();
        nodes.iter().enumerate().for_each(|(index, node)| blocks.entry(node.block).or_insert(index..index).end += 1);
        Ok(Self { grid, nodes, links: links.into_iter().flatten().collect(), blocks })
    }

    /// The nodes of the blocks under and over a box.
    pub fn nodes_near(&self, bounds: Bounds) -> impl Iterator<Item = usize> {
        let block_m = self.grid.cell_m * BLOCK_COLUMNS as f32;
        let [first, last] = [bounds.min, bounds.max].map(|corner| (corner.xz() / block_m).floor().as_ivec2());
        let blocks = (first.y..=last.y).flat_map(move |z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
        blocks.filter_map(|block| self.blocks.get(&block).cloned()).flatten()
    }

    /// The middle of a link.
    pub fn place(&self, link: &Link) -> Vec3 {
        let [low, high] = link.nodes.map(|node| &self.nodes[node as usize]);
        let half_step = Vec3::AXES[usize::from(link.axis)].xz() * self.grid.cell_m / 2.0;
        let plan = match [low, high].map(|node| node.mask.is_power_of_two()) {
            [true, _] => low.centre(self.grid) + half_step,
            [_, true] => high.centre(self.grid) - half_step,
            _ => low.centre(self.grid).midpoint(high.centre(self.grid)),
        };
        Vec3::new(plan.x, link.y, plan.y)
    }
}

/// The tiles within half a street's width of a wall or a ceiling. The rest is open.
fn choose_tiles(level: &Level, grid: Grid) -> Result<Vec<IVec2>> {
    let tile_m = grid.cell_m * TILE_COLUMNS as f32;
    let mesh = &level.scene.mesh;
    let too_large = "too much of it is built on; raise --cell-size, check --scale, or bake a part with --view-volumes";
    let max_tiles = MAX_COLUMNS / (TILE_COLUMNS * TILE_COLUMNS) as usize;
    let touch = |mut found: HashSet<IVec2>, triangle: usize| {
        let corners = mesh.corners(triangle);
        let is_underside = corners.iter().all(|corner| corner.y < level.bounds.min.y + MAX_GROUND_THICKNESS_M);
        if level.scene.normal(triangle as u32).y < MIN_GROUND_NORMAL_Y && !is_underside {
            for_each_voxel(corners.map(|corner| corner.with_y(0.0) / tile_m), |voxel| {
                found.insert(voxel.xz());
            });
        }
        found
    };
    let built: HashSet<IVec2> =
        (0..mesh.triangles.len()).into_par_iter().fold(HashSet::default, touch).flatten_iter().collect();

    let is_visited = |tile: IVec2| {
        let [min, max] = [tile, tile + 1].map(|corner| (corner.as_vec2() * tile_m).extend(0.0).xzy());
        let bounds = Bounds { min: min.with_y(f32::MIN), max: max.with_y(f32::MAX) };
        level.is_visited(bounds) && bounds.overlaps(level.bounds)
    };
    let reach = (MAX_STREET_WIDTH_M / 2.0 / tile_m).ceil() as i32;
    let mut tiles = HashSet::default();
    for tile in built {
        let near = (-reach..=reach).flat_map(|z| (-reach..=reach).map(move |x| tile + IVec2::new(x, z)));
        tiles.extend(near.filter(|&tile| is_visited(tile)));
        ensure!(tiles.len() <= max_tiles, too_large);
    }
    let mut tiles = Vec::from_iter(tiles);
    tiles.sort_unstable_by_key(|tile| (tile.y, tile.x));
    Ok(tiles)
}
