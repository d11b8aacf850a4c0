//! `bake-ramps`.

mod light;
mod promises;
