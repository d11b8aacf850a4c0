//! What previews are drawn with.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod animation;
mod canvas;

pub use animation::encode_animation;
pub use canvas::{Canvas, Colour, shade};
