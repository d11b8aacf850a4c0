//! `bake-streets`.

mod complaints;
mod errors;
mod formats;
mod layouts;
mod maps;
mod promises;
mod properties;
