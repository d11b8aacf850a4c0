//! Alembic caches, which are refused for now.

use std::fs::File;

use anyhow::{Result, bail};
use bakehouse_geometry::Mesh;

use crate::Placement;

pub enum Surface {}

impl Surface {
    pub fn open(_: File, _: Option<&str>) -> Result<Self> {
        bail!("Alembic is not read yet; export a PLY or OBJ file a frame")
    }

    pub fn frame_rate(&self) -> Option<f64> {
        match *self {}
    }

    pub fn times(&self) -> &[f64] {
        match *self {}
    }

    pub fn read(&self, _: usize, _: Placement) -> Result<Mesh> {
        match *self {}
    }
}
