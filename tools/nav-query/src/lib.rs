//! Reads a navmesh that `bake-nav` wrote, and finds paths on it.
//!
//! A [`NavMesh`] is not changed by queries, so threads may share it. Each thread has its own [`Scratch`], which holds
//! all the memory that a query needs. Coordinates are the level's: metres, +Y up.
//!
//! Items that are hidden from these pages serve Bakehouse's own commands, and may change in any release.

#[cfg(target_endian = "big")]
compile_error!("navmeshes are little-endian, and are read by copying");

mod borders;
#[doc(hidden)]
pub mod box_tree;
mod c;
mod cache;
mod dead_ends;
mod error;
mod filter;
#[doc(hidden)]
pub mod format;
mod header;
mod mesh;
mod nearby;
mod nearest;
mod path;
#[doc(hidden)]
pub mod plan;
mod ray;
mod rounding;
mod scratch;
mod search;
mod tile;
mod zones;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/nav-query.md")]
struct Manual;

pub use cache::PathCache;
pub use error::Error;
pub use filter::Filter;
pub use header::{Agent, Area, Gate};
pub use mesh::{Link, NavMesh, TileInfo};
pub use nearby::Boundary;
pub use nearest::Place;
pub use path::{Outcome, Path, PathSpan, Request, Waypoint};
pub use ray::RayEnd;
pub use scratch::Scratch;
