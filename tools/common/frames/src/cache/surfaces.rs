//! Surfaces that were slow to make, kept because a bake reads each frame several times.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use bakehouse_geometry::Mesh;

/// Trades memory for time: frames that do not fit are surfaced again each time they are read.
const MAX_BYTES: usize = 1 << 29;

#[derive(Default)]
pub struct SurfaceStore(Mutex<Stored>);

#[derive(Default)]
struct Stored {
    meshes: HashMap<usize, Mesh>,
    bytes: usize,
}

impl SurfaceStore {
    pub fn get(&self, index: usize) -> Option<Mesh> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).meshes.get(&index).cloned()
    }

    /// Keeps a copy, if there is room.
    pub fn insert(&self, index: usize, mesh: &Mesh) {
        let bytes = size_of_val(&mesh.positions[..]) + size_of_val(&mesh.triangles[..]);
        let mut stored = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if stored.bytes + bytes <= MAX_BYTES && stored.meshes.insert(index, mesh.clone()).is_none() {
            stored.bytes += bytes;
        }
    }
}
