//! `bake-impostor`.

mod atlas;
mod looks;
mod promises;
