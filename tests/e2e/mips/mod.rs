//! `bake-mips`.

mod command;
mod layers;
mod levels;
mod promises;
mod sizes;
