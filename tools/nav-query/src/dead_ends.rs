//! Finds the parts of a tile that have only one way out, which a search need not enter unless its goal is there.

use crate::tile::{Tile, WALL};

/// Peels off polygons with one neighbour left, again and again. What is peeled forms trees, which are ranked depth first.
pub fn mark(tile: &mut Tile) {
    let count = tile.polygons.len();
    let mut has_other_ways: Vec<bool> = tile.polygons.iter().map(|polygon| !polygon.links.is_empty()).collect();
    tile.seams.values().for_each(|&(polygon, _)| has_other_ways[polygon as usize] = true);
    let open_edges =
        |index: usize| tile.corners_of(&tile.polygons[index]).iter().filter(|corner| corner.across != WALL);
    let mut way_counts: Vec<usize> = (0..count).map(|index| open_edges(index).count()).collect();

    // Each peeled polygon, with the one that leads to it and that one's edge.
    let mut peeled = Vec::new();
    let mut is_peeled = vec![false; count];
    let mut sizes = vec![1; count];
    for mut index in 0..count {
        while way_counts[index] == 1 && !has_other_ways[index] {
            let Some(exit) = open_edges(index).find(|corner| !is_peeled[corner.across.index as usize]) else { break };
            let parent = exit.across.index as usize;
            peeled.push((index, parent, exit.twin));
            is_peeled[index] = true;
            way_counts[index] = 0;
            way_counts[parent] -= 1;
            sizes[parent] += sizes[index];
            index = parent;
        }
    }

    let mut next_ranks = vec![0; count];
    let mut rank = 0;
    for index in (0..count).filter(|&index| !is_peeled[index]) {
        tile.polygons[index].branch = rank..rank + sizes[index];
        next_ranks[index] = rank + 1;
        rank += sizes[index];
    }
    for (index, parent, edge) in peeled.into_iter().rev() {
        let rank = next_ranks[parent];
        tile.polygons[index].branch = rank..rank + sizes[index];
        tile.corner_mut(parent as u32, edge).enters_dead_end = true;
        next_ranks[index] = rank + 1;
        next_ranks[parent] += sizes[index];
    }
}
