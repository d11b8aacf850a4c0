//! What previews are drawn with.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod canvas;

pub use canvas::{Canvas, Colour, shade};
