//! Alembic caches in the Ogawa format.
//!
//! The layers, from the bottom: [`ogawa`] is the container; [`archive`], [`time`], [`property`] and [`objects`]
//! are Alembic's model, whatever the schema; [`transform`] and [`geometry`] read the schemas. Errors give the place and
//! the cause, and the caller adds the file's name.
//!
//! The `ogawa-rs` crate (0.4) picks the wrong samples of an animation, and has no points.

mod archive;
mod geometry;
mod objects;
mod ogawa;
mod property;
#[cfg(test)]
mod tests;
mod time;
mod transform;

pub use self::geometry::AlembicGeometry;
