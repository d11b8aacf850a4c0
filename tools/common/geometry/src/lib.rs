//! Meshes, cameras, rays and the preview renderer.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod bounds;
mod camera;
mod canvas;
mod mesh;
mod raster;
pub mod rays;
mod sets;
mod view;
mod walls;

pub use bounds::Bounds;
pub use camera::Camera;
pub use canvas::{Canvas, Colour, shade};
pub use mesh::Mesh;
pub use raster::{DepthImage, barycentrics};
pub use sets::Sets;
pub use view::View;
pub use walls::wall_angle;
