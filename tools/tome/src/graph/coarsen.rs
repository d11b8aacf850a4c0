//! Merges the cells of neighbouring tiles into one tile of the next level, which queries use from afar.

use std::collections::BTreeMap;

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::format::{self, FAR_TILE_SIDES, MAX_LEVELS, NO_CELL};
use bakehouse_tome_query::{Space, TilePlace};
use foldhash::HashMap;
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::merge::{Link, MergeRule, Merger, cross_sections};
use super::{Cell, CellGraph, PlacedTile, Portal, Target};
use crate::tile::view_tree::ViewTree;
use crate::tile::{MERGE_RULE, PORTAL_SLACK};

/// From one level to the next, the openness at which cells merge is multiplied by this,
const OPENNESS_FACTOR: f32 = 0.5;
/// and the volume of a tiny cell by this.
const TINY_VOLUME_FACTOR: f32 = 32.0;

/// The tiles of all coarser levels that a camera within the grid can be far enough from.
pub fn coarsen_tiles(finest: &[PlacedTile], space: &Space) -> Vec<PlacedTile> {
    let diagonal_tiles = space.size(0).as_vec3().length();
    let scale_of = |level: u32| TilePlace { level, coords: IVec3::ZERO }.scale() as f32;
    let mut coarse = Vec::new();
    let mut first_finer = None;
    for level in (1..MAX_LEVELS as u32).take_while(|&level| (FAR_TILE_SIDES + 1.0) * scale_of(level) < diagonal_tiles) {
        let tiles = coarsen_level(first_finer.map_or(finest, |first| &coarse[first..]), space, level);
        first_finer = Some(coarse.len());
        coarse.extend(tiles);
    }
    coarse
}

/// The tiles of one level, by their coordinates.
struct FinerLevel<'a> {
    space: &'a Space,
    tiles: HashMap<IVec3, &'a PlacedTile>,
}

/// A coarse tile whose cells are known, and whose portals are not yet.
struct Merged {
    place: TilePlace,
    cells: Vec<Cell>,
    doubtful_cell: Option<u16>,
    /// For each child in the grid, the coarse cell of each of its own.
    numbers: HashMap<IVec3, Vec<u16>>,
}

fn coarsen_level(finer: &[PlacedTile], space: &Space, level: u32) -> Vec<PlacedTile> {
    let parents = finer.iter().map(|tile| tile.place.ancestor(level));
    let places: BTreeMap<Option<u32>, TilePlace> = parents.map(|place| (space.slot_at(place), place)).collect();
    let finer = FinerLevel { space, tiles: finer.iter().map(|tile| (tile.place.coords, tile)).collect() };
    let merged: Vec<Merged> = places.par_iter().map(|(_, &place)| finer.merge_children(place)).collect();
    let by_coords: HashMap<IVec3, &Merged> = merged.iter().map(|tile| (tile.place.coords, tile)).collect();
    merged.par_iter().map(|tile| finer.connect(tile, &by_coords)).collect()
}

/// From a tile's corner to that of its parent.
fn offset_in_parent(child: TilePlace) -> Vec3 {
    (child.corner() - child.ancestor(child.level + 1).corner()).as_vec3()
}

impl FinerLevel<'_> {
    fn children(&self, place: TilePlace) -> impl Iterator<Item = TilePlace> {
        place.children().filter(|&child| self.space.slot_at(child).is_some())
    }

    fn own_bounds(&self, place: TilePlace) -> Bounds {
        let [min, max] = self.space.tile_corners(place);
        Bounds { min: Vec3::ZERO, max: (max - min).as_vec3() }
    }

    /// A slot without a tile has one open cell.
    fn cells(&self, place: TilePlace) -> Vec<Cell> {
        let Some(tile) = self.tiles.get(&place.coords) else {
            let bounds = self.own_bounds(place);
            let boundary_areas = 2.0 * cross_sections(bounds);
            return vec![Cell { bounds, volume: bounds.size().element_product(), boundary_areas, ..Cell::EMPTY }];
        };
        tile.graph.cells.clone()
    }

    /// An open cell, here or beyond, is cell 0.
    fn portals(&self, place: TilePlace) -> Vec<Portal> {
        let Some(tile) = self.tiles.get(&place.coords) else {
            return (1..=6).flat_map(|side| self.open_portals(place, side)).collect();
        };
        tile.graph
            .portals
            .iter()
            .map(|&portal| if portal.to == NO_CELL { Portal { to: 0, ..portal } } else { portal })
            .collect()
    }

    /// The ways out of a slot that has no tile, through one side.
    fn open_portals(&self, place: TilePlace, side: u16) -> Vec<Portal> {
        let next = place.neighbour(side.into());
        let facing = format::Portal::facing_of_side(side.into()).into();
        let Some(tile) = self.tiles.get(&next.coords) else {
            let axis = usize::from(side - 1) / 2;
            let mut bounds = self.own_bounds(place);
            if side % 2 == 1 {
                bounds.max[axis] = 0.0
            } else {
                bounds.min[axis] = bounds.max[axis]
            }
            return vec![Portal {
                bounds,
                open_areas: Vec3::AXES[axis] * cross_sections(bounds),
                from: 0,
                to: 0,
                side,
                facing,
            }];
        };
        let offset = (next.corner() - place.corner()).as_vec3();
        let inward = tile.graph.portals.iter().filter(|portal| next.neighbour(portal.side.into()) == place);
        inward
            .map(|portal| Portal {
                bounds: portal.bounds.moved(offset),
                from: 0,
                to: portal.from,
                side,
                facing,
                ..*portal
            })
            .collect()
    }

    fn merge_children(&self, place: TilePlace) -> Merged {
        let mut cells = Vec::new();
        let mut ranges = HashMap::default();
        let mut doubtful = Vec::new();
        for child in self.children(place) {
            let first = cells.len();
            let moved = |cell: Cell| Cell { bounds: cell.bounds.moved(offset_in_parent(child)), ..cell };
            cells.extend(self.cells(child).into_iter().map(moved));
            let own_doubtful = self.tiles.get(&child.coords).into_iter().flat_map(|tile| &tile.doubtful_cells);
            doubtful.extend(own_doubtful.map(|&cell| first as u32 + u32::from(cell)));
            ranges.insert(child.coords, first..cells.len());
        }

        let mut links = Vec::new();
        for child in self.children(place) {
            for portal in self.portals(child).into_iter().filter(Portal::is_two_way) {
                let Some(beyond) = ranges.get(&child.neighbour(portal.side.into()).coords) else { continue };
                let pair =
                    [ranges[&child.coords].start + usize::from(portal.from), beyond.start + usize::from(portal.to)];
                // Each is there in both directions.
                if pair[0] < pair[1] {
                    links.push(Link {
                        cells: pair.map(|cell| cell as u32),
                        areas: portal.open_areas,
                        one_way_areas: [0.0; 2],
                    });
                }
            }
        }

        let mut merger = Merger::new(cells, links);
        // Few sight lines stay within solids for so far.
        merger.merge_all(&doubtful);
        let steps = |factor: f32| (0..place.level).map(|_| factor).product::<f32>();
        merger.merge_open(MergeRule {
            min_openness: MERGE_RULE.min_openness * steps(OPENNESS_FACTOR),
            tiny_voxels: MERGE_RULE.tiny_voxels * steps(TINY_VOLUME_FACTOR),
        });
        let (cells, numbers) = merger.finish();
        let doubtful_cell = doubtful.first().map(|&cell| numbers[cell as usize]);
        Merged {
            place,
            cells,
            doubtful_cell,
            numbers: ranges.into_iter().map(|(child, range)| (child, numbers[range].to_vec())).collect(),
        }
    }

    fn connect(&self, tile: &Merged, coarse_tiles: &HashMap<IVec3, &Merged>) -> PlacedTile {
        let level = tile.place.level;
        let mut portals = Vec::new();
        let mut targets = Vec::new();
        for child in self.children(tile.place) {
            let numbers = &tile.numbers[&child.coords];
            let offset = offset_in_parent(child);
            portals.extend(self.portals(child).into_iter().map(|portal| {
                let next = child.neighbour(portal.side.into());
                let numbers_beyond =
                    coarse_tiles.get(&next.ancestor(level).coords).and_then(|parent| parent.numbers.get(&next.coords));
                Portal {
                    bounds: portal.bounds.moved(offset),
                    from: numbers[usize::from(portal.from)],
                    to: numbers_beyond.map_or(NO_CELL, |numbers| numbers[usize::from(portal.to)]),
                    side: if tile.numbers.contains_key(&next.coords) { 0 } else { portal.side },
                    ..portal
                }
            }));
            let own_targets = self.tiles.get(&child.coords).into_iter().flat_map(|tile| &tile.graph.targets);
            targets.extend(own_targets.map(|&Target { bounds, cell, object }| Target {
                bounds: bounds.moved(offset),
                cell: numbers[cell as usize].into(),
                object,
            }));
        }
        let graph = CellGraph::gather(tile.cells.clone(), portals, targets, PORTAL_SLACK * tile.place.scale() as f32);
        PlacedTile {
            place: tile.place,
            graph,
            view_tree: ViewTree::unknown(),
            doubtful_cells: Vec::from_iter(tile.doubtful_cell),
        }
    }
}
