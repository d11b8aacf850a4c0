//! Builds the shell, the part of a proxy that stands for a building's bulk: the surface of the carved voxels is
//! extracted, simplified, and fitted to the depth maps.

mod contour;
mod fit;
mod outline_points;
mod planes;
mod rasterize;
mod simplify;
mod visibility;

use bakehouse_geometry::Mesh;

use self::outline_points::OutlinePoints;
pub use self::outline_points::{OutlinePoint, find_outline_points};
use self::planes::SourcePlanes;
use self::simplify::{Simplifier, without_underside};
pub use self::visibility::measure_visibility;
use super::carve::VoxelGrid;
use super::depth_maps::DepthMaps;
use crate::source::Source;
use crate::topology::weld_vertices;

/// The triangles after each stage of simplification, as multiples of the final count.
const STAGE_MULTIPLES: [f32; 3] = [2.5, 1.4, 1.0];
/// Relief that is nearer than this to a large plane is flattened into it.
const MAX_RELIEF_PIXELS: f32 = 0.6;
/// A vertex that the fit leaves this near to such a plane goes back onto it.
const MAX_DRIFT_PIXELS: f32 = 0.3;

/// What a shell must look like.
pub struct Target<'a> {
    pub source: &'a Source,
    pub depth_maps: &'a DepthMaps,
    pub outline_points: &'a [OutlinePoint],
}

impl Target<'_> {
    pub fn shell_from_voxels(&self, voxels: &VoxelGrid, max_triangles: usize) -> Mesh {
        self.simplify(contour::extract_surface(voxels, max_triangles), max_triangles)
    }

    /// Simplifies in stages, and weighs the faces anew at each. Relief that is gone then no longer holds vertices in
    /// place, as in Lindstrom and Turk, "Fast and Memory Efficient Polygonal Simplification", 1998.
    pub fn simplify(&self, mut mesh: Mesh, max_triangles: usize) -> Mesh {
        let Self { source, depth_maps, .. } = *self;
        let outline = OutlinePoints::new(self.outline_points, max_triangles, depth_maps.pixel_size);
        let planes = SourcePlanes::find(source, depth_maps);
        for multiple in STAGE_MULTIPLES {
            mesh = planes.flatten(mesh, MAX_RELIEF_PIXELS);
            let quadrics = visibility::compute_quadrics(&mesh, source, depth_maps);
            let simplifier = Simplifier::new(&mesh, quadrics, &outline, depth_maps.pixel_size);
            mesh = simplifier.simplify((max_triangles as f32 * multiple) as usize);
        }
        if mesh.triangles.len() > max_triangles {
            mesh = without_underside(mesh, depth_maps.pixel_size);
        }
        planes.flatten(fit::fit_vertices(mesh, depth_maps, &outline), MAX_DRIFT_PIXELS)
    }
}

/// A mesh without the triangles that cannot be seen.
pub fn visible_part(mesh: &Mesh, depth_maps: &DepthMaps) -> Mesh {
    visibility::remove_hidden_triangles(&weld_vertices(mesh), depth_maps)
}
