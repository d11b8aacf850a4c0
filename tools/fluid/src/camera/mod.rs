//! What the shot's camera sees: the viewpoints that a bake is tuned for, and depth images to compare it by.

mod reference;
mod viewpoints;

pub use self::reference::ReferenceView;
pub use self::viewpoints::Viewpoints;
