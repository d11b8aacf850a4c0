//! `bake-nav`, and the library that reads what it writes.

#[cfg(unix)]
mod c;
mod commands;
mod complaints;
mod explain;
mod fixtures;
mod links;
mod promises;
mod properties;
mod queries;
mod roles;
