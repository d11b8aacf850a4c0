//! `bake-ground`.

mod modifiers;
mod promises;
mod slices;
mod styles;
mod surface;
