//! End-to-end tests of the built commands, with a folder for each.

mod audio;
mod buildings;
mod check;
mod debris;
mod fluid;
mod ground;
mod impostor;
mod mips;
mod nav;
mod project;
mod props;
mod ramps;
mod rules;
mod sprite;
mod streets;
mod support;
mod tome;
mod traffic;
