//! `bake-debris`.

mod command;
mod flotsam;
mod physics;
mod promises;
