//! Where buildings come from.

mod models;
mod names;

use std::sync::Arc;

use anyhow::Result;
use bakehouse_model::{Instance, Model, Primitive};
use glam::DVec3;

pub use self::models::{BuildingOptions, Models};

/// The buildings of a district, loaded when they are needed.
pub trait Buildings: Sync {
    /// One for each building, all different.
    fn names(&self) -> &[String];
    /// The same each time.
    fn load(&self, building: usize) -> Result<Building>;
    /// The readers' warnings, once every building has been loaded.
    fn warnings(&self) -> Vec<String>;
    /// One of a model's images, still encoded.
    fn image_bytes(&self, model: &Model, image: usize) -> Result<Vec<u8>>;
}

/// The pieces of a model that become one impostor.
pub struct Building {
    /// May hold other buildings too.
    pub model: Arc<Model>,
    /// What is seen.
    pub pieces: Vec<Instance>,
    /// Where its node goes, in the world.
    pub pivot: DVec3,
    /// A shape to project onto, as a model and its pieces, in the same world.
    pub proxy: Option<(Arc<Model>, Vec<Instance>)>,
}

/// Each primitive that these pieces draw.
pub fn drawn<'a>(model: &'a Model, pieces: &'a [Instance]) -> impl Iterator<Item = (&'a Instance, &'a Primitive)> {
    pieces.iter().flat_map(|piece| model.meshes[piece.mesh].primitives.iter().map(move |primitive| (piece, primitive)))
}

impl Building {
    /// The materials that it draws with, each once, in the order that they first appear.
    pub(crate) fn materials(&self) -> Vec<usize> {
        let mut is_known = vec![false; self.model.materials.len()];
        let all = drawn(&self.model, &self.pieces).map(|(_, primitive)| primitive.material);
        all.filter(|&material| !std::mem::replace(&mut is_known[material], true)).collect()
    }
}
