//! `bake-impostor`.

mod atlas;
mod distances;
mod looks;
mod promises;
mod shapes;
