//! `bake-mips`.

mod command;
mod levels;
