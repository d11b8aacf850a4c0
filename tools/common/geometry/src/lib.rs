//! Meshes, polygons, rays, height maps and sampling.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod bounds;
mod camera;
mod distance;
mod height_map;
mod mesh;
mod origin;
mod placement;
pub mod polygons;
mod raster;
pub mod rays;
mod sampling;
mod union_find;
mod view;
mod walls;
mod weld;

pub use bounds::{Bounds, extent_of};
pub use camera::Camera;
pub use distance::{Metric, distance_transform};
pub use height_map::HeightMap;
pub use mesh::{Mesh, renumber_used_vertices};
pub use origin::local_origin;
pub use placement::Placement;
pub use raster::{DepthImage, barycentrics};
pub use sampling::{Bilinear, Wrap};
pub use union_find::UnionFind;
pub use view::View;
pub use walls::wall_angle;
pub use weld::{weld, weld_exact};
