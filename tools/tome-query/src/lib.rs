//! Reads a visibility tome that `bake-tome` wrote, and answers what a camera can see.
//!
//! A [`Tome`] is not changed by queries, so threads may share it. Each thread has its own [`Scratch`], which holds
//! all the memory that a query needs.
//!
//! Items that are hidden from these pages serve Bakehouse's own commands, and may change in any release.
//!
//! ```
//! use bakehouse_tome_query::{Camera, Scratch, Tome};
//!
//! # std::env::set_current_dir("../../tests/stored/0.1.0/baked")?;
//! let tome = Tome::open(&std::fs::read("level.tome")?)?;
//! let mut scratch = Scratch::new(&tome, Scratch::DEFAULT_CELLS);
//! let camera = Camera::perspective([-9.526, 1.5, 5.5], [0.866, 0.0, -0.5], [0.0, 1.0, 0.0], 60.0, 16.0 / 9.0, 0.1);
//!
//! let with_open_door = tome.query(&camera, &[false], &mut scratch)?.objects();
//! for object in with_open_door {
//!     println!("draw {}, at least {} m away", object.id, object.distance);
//! }
//! assert!(with_open_door.iter().any(|object| object.id == 100));
//!
//! // In this level, object 100 is a table behind the only gate.
//! let with_closed_door = tome.query(&camera, &[true], &mut scratch)?.objects();
//! assert!(with_closed_door.iter().all(|object| object.id != 100));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(target_endian = "big")]
compile_error!("tomes are little-endian, and are read by copying");

mod aabb;
mod batch;
mod c;
mod camera;
mod coverage;
mod depth;
mod error;
#[doc(hidden)]
pub mod format;
mod masks;
mod plane;
mod prefetch;
mod query;
mod records;
mod scratch;
mod space;
mod tile;
mod tome;
mod view;
mod visible;

pub use camera::{Camera, ClipPlane, Lens};
pub use depth::DepthBuffer;
pub use error::Error;
#[doc(hidden)]
pub use plane::Plane;
pub use query::Visibility;
pub use scratch::Scratch;
#[doc(hidden)]
pub use space::{Space, TilePlace};
#[doc(hidden)]
pub use tile::{LoadedCell, Tile};
pub use tome::{Gate, Object, TileInfo, Tome};
pub use visible::{Method, Visible};

/// Makes `cargo test` compile the manual's example.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/tome-query.md")]
struct ManualPage;
