//! `bake-fluid`.

mod caches;
mod command;
mod effects;
mod output;
mod promises;
mod quality;
mod splashes;
mod surfaces;
mod textures;
