//! `bake-audio`.

mod engines;
mod grounds;
mod meshes;
mod paint;
mod promises;
