//! The work on one original building that needs no atlas: its levels of detail.

use std::collections::BTreeSet;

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
    pub has_given_proxy: bool,
    pub clear_materials: BTreeSet<String>,
}

impl Prototype {
    /// For copies of up to `max_scale` times its size.
    pub fn build(source: &Source, max_scale: f64, settings: &Settings) -> Result<Self> {
        Ok(Self {
            lods: build_lods(source, max_scale, settings)?,
            to_world: source.to_world,
            diagonal_m: source.diagonal_m(),
            source_triangles: source.scene.mesh.triangles.len(),
            is_unlit: source.is_unlit,
            has_given_proxy: source.proxy.is_some(),
            clear_materials: source.clear_materials(),
        })
    }
}
