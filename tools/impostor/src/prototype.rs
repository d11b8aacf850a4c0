//! The work on one original building that needs no atlas: its levels of detail.

use anyhow::Result;
use glam::DAffine3;

use crate::lod::{Lod, build_lods};
use crate::settings::Settings;
use crate::source::Source;

/// An impostor before it has texels. A building and its copies share one.
pub struct Prototype {
    /// From the finest.
    pub lods: Vec<Lod>,
    /// From the source's normalised space.
    pub to_world: DAffine3,
    /// The metres in one unit of that space.
    pub diagonal_m: f64,
    pub source_triangles: usize,
    pub is_unlit: bool,
}

impl Prototype {
    pub fn build(source: &Source, settings: &Settings) -> Result<Self> {
        Ok(Self {
            lods: build_lods(source, settings)?,
            to_world: source.to_world,
            diagonal_m: source.diagonal_m(),
            source_triangles: source.scene.mesh.triangles.len(),
            is_unlit: source.is_unlit,
        })
    }
}
