//! `bake`.

mod cache;
mod daily;
mod dependencies;
mod file;
mod freshness;
#[cfg(unix)]
mod make;
mod ownership;
mod properties;
mod stand_ins;
mod studio;
mod tools;
