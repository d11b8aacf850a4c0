//! Surfaces that were slow to make, kept because a bake reads each frame several times.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use bakehouse_geometry::Mesh;

/// Frames beyond this are made again when they are read.
const MAX_BYTES: usize = 1 << 29;

#[derive(Default)]
pub struct KeptSurfaces(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    meshes: HashMap<usize, Mesh>,
    bytes: usize,
}

impl KeptSurfaces {
    pub fn get(&self, index: usize) -> Option<Mesh> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).meshes.get(&index).cloned()
    }

    /// Keeps a copy, if there is room.
    pub fn offer(&self, index: usize, mesh: &Mesh) {
        let bytes = size_of_val(&mesh.positions[..]) + size_of_val(&mesh.triangles[..]);
        let mut shelf = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if shelf.bytes + bytes <= MAX_BYTES && shelf.meshes.insert(index, mesh.clone()).is_none() {
            shelf.bytes += bytes;
        }
    }
}
