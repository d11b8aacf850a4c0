//! Meshes, cameras, rays and the preview renderer.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod bounds;
mod camera;
mod mesh;
pub mod rays;

pub use bounds::Bounds;
pub use camera::Camera;
pub use mesh::Mesh;
