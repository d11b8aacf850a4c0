//! What the city's commands share: the layout, its file, its heights, and geometry on the map.
//!
//! On the map, X is east and Y is north, in metres. In the world, north is -Z.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod area;
pub mod choices;
mod districts;
pub mod edits;
mod face;
mod file;
pub mod geojson;
mod heights;
mod ids;
mod junction;
mod land;
mod layout;
mod line;
pub mod map;
pub mod models;
mod modifiers;
pub mod parking;
pub mod plane;
mod problem;
pub mod records;
mod road;
pub mod walking;

use glam::{DVec2, DVec3};

pub use crate::area::{Area, AreaKind, Effect, MAX_BUILDING_HEIGHT_M, Volume};
pub use crate::districts::Districts;
pub use crate::face::{Face, FaceIndex, FaceKind};
pub use crate::heights::{CurbRamp, Heights, Water};
pub use crate::ids::Random;
pub use crate::junction::{Control, Direction, Form, Junction, LaneId, Turn};
pub use crate::land::HeightGrid;
pub use crate::layout::{Crossing, Footpath, Layout, Seam};
pub use crate::line::Line;
pub use crate::modifiers::read_modifiers;
pub use crate::problem::Problem;
pub use crate::road::{Class, End, Profile, Road, Side};
pub use bakehouse_files::make_unique;

/// The free height above a road, under a bridge or in a tunnel.
pub const CLEARANCE_M: f64 = 4.8;
/// From a bridge's road down to its underside, and from a tunnel's ceiling up to the ground.
pub const DECK_DEPTH_M: f64 = 0.9;
/// The height of a curb where a plan gives none, and so of the land in a flat city.
pub const DEFAULT_CURB_M: f64 = 0.15;
/// The most that a city may measure along either axis.
pub const MAX_EXTENT_M: f64 = 50_000.0;
/// The most floors of a building.
pub const MAX_FLOORS: u32 = 200;
/// No coordinate is larger. It admits every projected reference system.
pub const MAX_COORDINATE_M: f64 = 1e8;

/// A place on the map at some height, as a point of the world.
pub fn in_world(place: DVec2, height_m: f64) -> DVec3 {
    // Adding zero turns a negative zero into a positive one.
    DVec3::new(place.x, height_m, -place.y) + 0.0
}

/// Where a point of the world is on the map.
pub fn on_map(point: DVec3) -> DVec2 {
    DVec2::new(point.x, -point.z)
}

/// To the nearest millimetre, as files have it.
pub fn rounded(metres: f64) -> f64 {
    (metres * plane::UNITS_PER_M).round() / plane::UNITS_PER_M + 0.0
}

/// Whether two names differ at most in their case, and in how their accents are stored.
pub fn is_same_name(a: &str, b: &str) -> bool {
    use bakehouse_files::lookup::folded;
    if a.is_ascii() && b.is_ascii() { a.eq_ignore_ascii_case(b) } else { folded(a) == folded(b) }
}
