//! What the shot's camera sees: the viewpoints that a bake is tuned for, and pictures to compare it by.

mod reference;
mod viewpoints;

pub use self::reference::{ImageDifference, ReferenceView, WaterImage, ray_through};
pub use self::viewpoints::{Viewpoints, cameras_aside};
