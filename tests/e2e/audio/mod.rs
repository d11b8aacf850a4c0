//! `bake-audio`.

mod engines;
mod grounds;
mod materials;
mod meshes;
mod paint;
mod promises;
