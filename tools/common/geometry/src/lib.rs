//! Meshes, polygons, rays, height maps and sampling.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod bounds;
mod camera;
pub mod clip;
mod directions;
mod distance;
mod height_map;
mod hull;
mod interpolation;
mod mesh;
mod origin;
mod placement;
pub mod polygons;
mod polyline;
mod quadric;
mod raster;
pub mod rays;
mod sampling;
mod scanline;
mod union_find;
mod view;
mod voxels;
mod walls;
mod weld;

pub use bounds::{Bounds, extent_of};
pub use camera::Camera;
pub use directions::{compass, fibonacci_sphere, random_cosine_direction, random_direction, random_in_triangle};
pub use distance::{Metric, distance_transform};
pub use height_map::HeightMap;
pub use hull::convex_hull;
pub use interpolation::{bezier, smoothstep, steps};
pub use mesh::{Mesh, renumber_used_vertices};
pub use origin::{local_origin, to_millimetres};
pub use placement::Placement;
pub use polyline::essential;
pub use quadric::Quadric;
pub use raster::{DepthImage, barycentrics};
pub use sampling::{Bilinear, Wrap};
pub use scanline::for_each_span;
pub use union_find::UnionFind;
pub use view::View;
pub use voxels::{cube_of_cells, for_each_voxel, neighbourhood};
pub use walls::wall_angle;
pub use weld::{weld, weld_exact};
