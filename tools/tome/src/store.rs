//! A baked tile as bytes, for the tile cache and for sectors.

use bakehouse_tome_query::format::take_records;
use bytemuck::{Pod, cast_slice};

use crate::graph::CellGraph;
use crate::tile::BakedTile;
use crate::tile::sides::TileSide;
use crate::tile::view_tree::ViewTree;

/// An entry is each of the tile's lists after its length.
pub fn encode_tile(tile: &BakedTile) -> Vec<u8> {
    let BakedTile { graph, view_tree, sides } = tile;
    let mut body = Vec::new();
    put_list(&mut body, &graph.cells);
    put_list(&mut body, &graph.portals);
    put_list(&mut body, &graph.targets);
    put_list(&mut body, &view_tree.planes);
    put_list(&mut body, &view_tree.nodes);
    put_list(&mut body, &view_tree.lists);
    put_list(&mut body, &view_tree.weights);
    for side in sides {
        put_list(&mut body, &side.patches);
        put_list(&mut body, &side.corners);
    }
    body
}

/// `None` if the entry is damaged.
pub fn decode_tile(mut entry: &[u8]) -> Option<BakedTile> {
    let body = &mut entry;
    let graph = CellGraph { cells: take_list(body)?, portals: take_list(body)?, targets: take_list(body)? };
    let view_tree = ViewTree {
        planes: take_list(body)?,
        nodes: take_list(body)?,
        lists: take_list(body)?,
        weights: take_list(body)?,
    };
    let mut sides: [TileSide; 6] = Default::default();
    for side in &mut sides {
        *side = TileSide { patches: take_list(body)?, corners: take_list(body)? };
    }
    Some(BakedTile { graph, view_tree, sides })
}

fn put_list<T: Pod>(body: &mut Vec<u8>, list: &[T]) {
    body.extend((list.len() as u32).to_le_bytes());
    body.extend_from_slice(cast_slice(list));
}

fn take_list<T: Pod>(body: &mut &[u8]) -> Option<Vec<T>> {
    let count = take_records(body, 1).ok()?[0];
    take_records(body, count).ok()
}
