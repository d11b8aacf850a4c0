//! `bake-sprite`.

mod cutouts;
mod promises;
