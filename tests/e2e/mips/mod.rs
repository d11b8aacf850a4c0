//! `bake-mips`.

mod command;
mod levels;
mod promises;
