//! Keeps baked tiles between runs.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use bakehouse_files::write_atomically;
use bakehouse_tome_query::format::{checksum, take_records};
use bytemuck::{Pod, cast_slice};

use crate::graph::CellGraph;
use crate::tile::BakedTile;
use crate::tile::sides::TileSide;
use crate::tile::view_tree::ViewTree;

/// Somewhere to keep baked tiles between runs. What it returns is checked, so it may lose or damage entries.
pub trait TileStore: Sync {
    /// What was put under a key, which is 64 hexadecimal digits.
    fn get(&self, key: &str) -> Option<Vec<u8>>;

    /// Keeps bytes under a key, if it can.
    fn put(&self, key: &str, bytes: &[u8]);
}

/// An entry is a checksum, and then each of the tile's lists after its length.
pub(crate) fn save_tile(store: &dyn TileStore, key: &str, tile: &BakedTile) {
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
    store.put(key, &[&entry_checksum(key, &body)[..], &body].concat());
}

/// `None` if the entry is missing or damaged.
pub(crate) fn load_tile(store: &dyn TileStore, key: &str) -> Option<BakedTile> {
    let entry = store.get(key)?;
    let (stated_checksum, mut body) = entry.split_first_chunk()?;
    if *stated_checksum != entry_checksum(key, body) {
        return None;
    }
    let body = &mut body;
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

/// It covers the key too, so that an entry under another tile's key is rejected.
fn entry_checksum(key: &str, body: &[u8]) -> [u8; 4] {
    (checksum(key.as_bytes()) ^ checksum(body)).to_le_bytes()
}

/// Keeps each tile in a file that is named by its key.
pub struct FolderStore<'a> {
    path: &'a Path,
    first_failure: OnceLock<String>,
}

impl<'a> FolderStore<'a> {
    /// The folder is made when the first tile is put.
    pub fn new(path: &'a Path) -> Self {
        Self { path, first_failure: OnceLock::new() }
    }

    /// A warning if some tile could not be written. That makes the next bake slower, and does not fail this one.
    pub fn into_warning(self) -> Option<String> {
        self.first_failure.into_inner().map(|cause| format!("tiles were not cached: {cause}"))
    }
}

impl TileStore for FolderStore<'_> {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        fs::read(self.path.join(key)).ok()
    }

    fn put(&self, key: &str, bytes: &[u8]) {
        if let Err(error) = write_atomically(&self.path.join(key), bytes) {
            self.first_failure.get_or_init(|| format!("{error:#}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_comes_back_and_a_folder_that_cannot_be_made_only_warns() {
        let folder = tempfile::tempdir().unwrap();
        let store = FolderStore::new(folder.path());
        store.put("key", b"tile");
        assert_eq!(store.get("key"), Some(b"tile".to_vec()));
        assert_eq!(store.get("other"), None);
        assert_eq!(store.into_warning(), None);

        let file = folder.path().join("key");
        let blocked = FolderStore::new(&file);
        blocked.put("key", b"tile");
        assert!(blocked.into_warning().unwrap().starts_with("tiles were not cached"));
    }
}
