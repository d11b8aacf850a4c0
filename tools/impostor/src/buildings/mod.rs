//! The input of a bake: buildings that are loaded on demand.

mod files;
mod marks;
mod names;

use std::sync::Arc;

use anyhow::Result;
use bakehouse_geometry::Mesh;
use bakehouse_model::{Instance, Model, Primitive};
use glam::DVec3;

pub use self::files::{BuildingFiles, BuildingOptions};

/// The buildings of a district, loaded when they are needed.
pub trait Buildings: Sync {
    /// A unique name for each building.
    fn names(&self) -> &[String];
    /// Loads a building. Every call with the same index must give the same one.
    fn load(&self, building: usize) -> Result<Building>;
    /// The readers' warnings, once every building has been loaded.
    fn warnings(&self) -> Vec<String>;
    /// One of a model's images, still encoded.
    fn image_bytes(&self, model: &Model, image: usize) -> Result<Vec<u8>>;
}

/// The geometry that becomes one impostor.
pub struct Building {
    /// What the impostor must look like.
    pub visible: ModelSubset,
    /// A mesh to project onto, in the same world space.
    pub proxy: Option<ModelSubset>,
    /// For each vertex of each of the visible primitives, how much it matters to the artist, from 0 to 1. Empty if
    /// nothing is marked.
    pub marks: Vec<f32>,
    /// The position of its node, in world space.
    pub pivot: DVec3,
}

/// Some of a model's mesh instances.
pub struct ModelSubset {
    /// The model, which may hold other buildings too.
    pub model: Arc<Model>,
    /// The chosen instances.
    pub instances: Vec<Instance>,
}

impl ModelSubset {
    /// Each primitive that it draws, once for each instance.
    pub(crate) fn primitives(&self) -> impl Iterator<Item = (&Instance, &Primitive)> {
        self.instances.iter().flat_map(|instance| {
            self.model.meshes[instance.mesh].primitives.iter().map(move |primitive| (instance, primitive))
        })
    }

    pub(crate) fn world_positions(&self) -> impl Iterator<Item = DVec3> {
        self.primitives().flat_map(|(instance, primitive)| instance.points(primitive))
    }

    /// Its triangles as one mesh, measured from `origin`.
    pub(crate) fn merged_mesh(&self, origin: DVec3) -> Mesh {
        let mut mesh = Mesh::default();
        for (instance, primitive) in self.primitives() {
            mesh.append(&instance.to_world_mesh(primitive, origin));
        }
        mesh
    }

    /// The materials that it draws with, each once, in the order that they first appear.
    pub(crate) fn materials(&self) -> Vec<usize> {
        let mut is_listed = vec![false; self.model.materials.len()];
        let materials = self.primitives().map(|(_, primitive)| primitive.material);
        materials.filter(|&material| !std::mem::replace(&mut is_listed[material], true)).collect()
    }
}
