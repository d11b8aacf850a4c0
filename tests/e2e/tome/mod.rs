//! `bake-tome`.

#[cfg(unix)]
mod c;
mod commands;
mod levels;
mod promises;
mod properties;
