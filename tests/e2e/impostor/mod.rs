//! `bake-impostor`.

mod atlas;
mod looks;
