//! End-to-end tests of the built commands, with a folder for each.

mod audio;
mod buildings;
mod check;
mod debris;
mod fluid;
mod froth;
mod ground;
mod impostor;
mod island;
mod markup;
mod mips;
mod nav;
mod picker;
mod probes;
mod project;
mod props;
mod ramps;
mod reverb;
mod rules;
mod sectors;
mod sprite;
mod streets;
mod support;
mod tome;
mod traffic;
