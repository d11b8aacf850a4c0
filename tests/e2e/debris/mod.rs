//! `bake-debris`.

mod command;
mod fixtures;
mod physics;
mod promises;
