//! `bake-ramps`.

mod light;
