//! `bake-sprite`.

mod cutouts;
