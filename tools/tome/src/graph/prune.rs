//! Leaves out the cells where no camera can be, and that no sight line from one can reach: the inside of solids, and all
//! that is sealed off from the view volumes. A camera that is there all the same gets frustum culling.
//!
//! Where solids overlap, the faces of one make what look like rooms within another. A camera is unlikely to be in such a
//! *doubtful* space, so it keeps one cell for all of a solid in a tile.

use bakehouse_geometry::{Bounds, UnionFind};
use bakehouse_tome_query::format::{NO_CELL, NO_GATE};
use glam::Vec3;
use rayon::prelude::*;

use super::link::Neighbours;
use super::{Cell, PlacedTile, Portal};

/// No camera is in a sealed space with less volume than this for each unit of its surfaces, in voxels.
const MIN_CAMERA_CLEARANCE: f32 = 0.25;
/// The portals of a doubtful cell are gathered as if this many voxels larger, which makes one of a whole façade.
const DOUBTFUL_PORTAL_SLACK: f32 = 4.0;
/// In place of the index of a link: none.
const NO_LINK: u32 = u32::MAX;

/// The cells of all tiles, numbered through.
struct Cells<'a> {
    tiles: &'a [PlacedTile],
    /// For each tile the number of its first cell, and then the number of cells.
    firsts: Vec<u32>,
    links: Vec<CellLink>,
}

#[derive(Clone, Copy)]
struct CellLink {
    from: u32,
    /// `None` for open space, where there is no tile.
    to: Option<u32>,
    is_two_way: bool,
    is_within_tile: bool,
}

/// `view_volumes` are in grid coordinates. Returns by how many the cells became fewer.
pub fn prune_cells(
    tiles: &mut [PlacedTile],
    neighbours: &Neighbours,
    view_volumes: &[Bounds],
    backface_threshold: f32,
) -> usize {
    let cells = Cells::new(tiles, neighbours);
    let [likely, doubtful] = cells.find_camera_cells(view_volumes, backface_threshold);
    let is_seen = cells.find_reachable(likely, &Vec::from_iter(0..cells.count()));
    let groups = cells.group_unseen(&is_seen);
    let is_doubtful = cells.find_reachable(doubtful, &groups);

    let number_cells = |range: &[u32]| {
        let mut numbers = Vec::new();
        let mut count = 0;
        for cell in range[0]..range[1] {
            let group = groups[cell as usize];
            numbers.push(if !is_seen[cell as usize] && !is_doubtful[group as usize] {
                NO_CELL
            } else if group < cell {
                numbers[(group - range[0]) as usize]
            } else {
                count += 1;
                count - 1
            });
        }
        numbers
    };
    let numbers: Vec<Vec<u16>> = cells.firsts.windows(2).map(number_cells).collect();
    let old_count = cells.count() as usize;
    let firsts = cells.firsts;
    tiles.par_iter_mut().enumerate().for_each(|(index, tile)| {
        let number_beyond = |portal: &Portal| {
            tile_beyond(index, portal, neighbours).map_or(NO_CELL, |next| numbers[next][usize::from(portal.to)])
        };
        tile.graph = tile.graph.renumbered(&numbers[index], number_beyond, DOUBTFUL_PORTAL_SLACK);
        let unseen = numbers[index].iter().zip(&is_seen[firsts[index] as usize..]).filter(|(_, is_seen)| !**is_seen);
        tile.doubtful_cells = unseen.map(|(&number, _)| number).filter(|&number| number != NO_CELL).collect();
        tile.view_tree = tile.view_tree.renumbered(&numbers[index]);
    });
    old_count - tiles.iter().map(|tile| tile.graph.cells.len()).sum::<usize>()
}

/// The tile that a portal leads into, if there is one.
fn tile_beyond(tile: usize, portal: &Portal, neighbours: &Neighbours) -> Option<usize> {
    usize::from(portal.side).checked_sub(1).map_or(Some(tile), |side| neighbours[tile][side])
}

impl<'a> Cells<'a> {
    fn new(tiles: &'a [PlacedTile], neighbours: &Neighbours) -> Self {
        let mut firsts = vec![0];
        for tile in tiles {
            firsts.push(firsts[firsts.len() - 1] + tile.graph.cells.len() as u32);
        }
        let mut links = Vec::with_capacity(tiles.iter().map(|tile| tile.graph.portals.len()).sum());
        for (index, tile) in tiles.iter().enumerate() {
            links.extend(tile.graph.portals.iter().map(|portal| CellLink {
                from: firsts[index] + u32::from(portal.from),
                to: tile_beyond(index, portal, neighbours).map(|next| firsts[next] + u32::from(portal.to)),
                is_two_way: portal.is_two_way(),
                is_within_tile: portal.side == 0,
            }));
        }
        Self { tiles, firsts, links }
    }

    fn count(&self) -> u32 {
        self.firsts[self.tiles.len()]
    }

    /// Each cell with its tile.
    fn all(&self) -> impl Iterator<Item = (&Cell, &PlacedTile)> {
        self.tiles.iter().flat_map(|tile| tile.graph.cells.iter().map(move |cell| (cell, tile)))
    }

    /// For each cell, the lowest that it is joined to by the links that `joins` accepts.
    fn find_components(&self, joins: impl Fn(&CellLink, u32) -> bool) -> Vec<u32> {
        let mut sets = UnionFind::new(self.count() as usize);
        for link in &self.links {
            if let Some(to) = link.to.filter(|&to| joins(link, to)) {
                sets.join(link.from, to);
            }
        }
        sets.into_roots()
    }

    /// The cells that cameras are likely to be in, and the doubtful ones. Each is judged together with all that it is
    /// open to, since one alone may see few surfaces.
    fn find_camera_cells(&self, view_volumes: &[Bounds], backface_threshold: f32) -> [Vec<u32>; 2] {
        let roots = self.find_components(|link, _| link.is_two_way);
        let mut spaces = vec![Cell::EMPTY; roots.len()];
        for ((cell, _), &root) in self.all().zip(&roots) {
            spaces[root as usize].absorb(cell, Vec3::ZERO);
        }

        // A slot without a tile cannot say that its cell was left out, so all that is seen from one stays.
        let mut likely: Vec<u32> = self.links.iter().filter(|link| link.to.is_none()).map(|link| link.from).collect();
        let mut doubtful = Vec::new();
        for (((cell, tile), &root), number) in self.all().zip(&roots).zip(0..) {
            let bounds = cell.bounds.moved(tile.place.corner().as_vec3());
            let is_in_view = view_volumes.is_empty() || view_volumes.iter().any(|volume| volume.overlaps(bounds));
            let space = &spaces[root as usize];
            let surface = (space.front_areas + space.back_areas).element_sum();
            if !is_in_view || space.volume <= MIN_CAMERA_CLEARANCE * surface {
                continue;
            } else if !space.is_behind(backface_threshold) {
                likely.push(number);
            } else if space.back_areas.element_sum() <= backface_threshold * surface {
                doubtful.push(number);
            }
        }
        [likely, doubtful]
    }

    /// For each cell, the lowest of its group: the cells of one tile that are not seen and that portals join.
    fn group_unseen(&self, is_seen: &[bool]) -> Vec<u32> {
        let may_join: Vec<bool> =
            self.all().zip(is_seen).map(|((cell, _), is_seen)| !is_seen && cell.gate == NO_GATE).collect();
        self.find_components(|link, to| link.is_within_tile && may_join[link.from as usize] && may_join[to as usize])
    }

    /// For each group, whether portals lead to it from that of one of these cells.
    fn find_reachable(&self, starts: Vec<u32>, groups: &[u32]) -> Vec<bool> {
        // Each group's links are a list through `earlier`, from the one in `latest`.
        let mut latest = vec![NO_LINK; groups.len()];
        let earlier: Vec<u32> = (0..)
            .zip(&self.links)
            .map(|(index, link)| std::mem::replace(&mut latest[groups[link.from as usize] as usize], index))
            .collect();

        let mut pending: Vec<u32> = starts.into_iter().map(|cell| groups[cell as usize]).collect();
        let mut is_reached = vec![false; groups.len()];
        while let Some(group) = pending.pop() {
            if !std::mem::replace(&mut is_reached[group as usize], true) {
                let known = |index: u32| (index != NO_LINK).then_some(index as usize);
                let own = std::iter::successors(known(latest[group as usize]), |&index| known(earlier[index]));
                pending.extend(own.filter_map(|index| Some(groups[self.links[index].to? as usize])));
            }
        }
        is_reached
    }
}
