//! `bake-tome`.

mod animation;
#[cfg(unix)]
mod c;
mod commands;
mod guarantee;
mod levels;
mod promises;
mod properties;
mod subcommands;
