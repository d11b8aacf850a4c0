//! Alembic caches in the Ogawa format.
//!
//! The layers, from the bottom: [`ogawa`] is the container; [`archive`], [`time`], [`property`] and [`objects`]
//! are Alembic's model, whatever the schema; [`pose`] and [`surface`] read the schemas. Errors give the place and
//! the cause, and the caller adds the file's name.

mod archive;
mod objects;
mod ogawa;
mod pose;
mod property;
mod surface;
#[cfg(test)]
mod tests;
mod time;

pub use surface::Surface;
