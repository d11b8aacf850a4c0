//! The finished mesh, and which of its triangles are exported.

use std::sync::OnceLock;

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Hit, Tracer};

use crate::mesh::{TaggedMesh, TaggedTriangle};
use crate::settings::Settings;
use crate::surfaces::{SurfaceIndex, Surfaces};

/// The ground, cut into its surfaces and simplified.
pub struct CollisionMesh {
    /// Includes holes and an omitted default surface, so that it covers the whole ground.
    pub tagged: TaggedMesh,
    pub tolerance_m: f64,
    /// How many small regions were merged into a neighbour.
    pub merged_regions: usize,
    omitted_surfaces: [Option<SurfaceIndex>; 2],
    tracer: OnceLock<Tracer>,
}

impl CollisionMesh {
    pub fn new(
        tagged: TaggedMesh,
        surfaces: &Surfaces,
        settings: &Settings,
        tolerance_m: f64,
        merged_regions: usize,
    ) -> Self {
        let omitted_surfaces = [surfaces.hole, settings.omit_default.then_some(surfaces.default)];
        Self { tagged, tolerance_m, merged_regions, omitted_surfaces, tracer: OnceLock::new() }
    }

    pub fn exported_triangles(&self) -> impl Iterator<Item = &TaggedTriangle> {
        self.tagged.triangles.iter().filter(|triangle| self.is_exported(triangle.tag.surface))
    }

    pub fn is_exported(&self, surface: SurfaceIndex) -> bool {
        !self.omitted_surfaces.contains(&Some(surface))
    }

    /// The number of triangles that are exported.
    pub fn triangle_count(&self) -> usize {
        self.exported_triangles().count()
    }

    /// A ray tracer over every triangle, exported or not, in the 32-bit floats that an engine has. It is built on first
    /// use, since a mesh that `--max-triangles` rejects never needs one.
    pub fn tracer(&self) -> &Tracer {
        self.tracer.get_or_init(|| {
            Tracer::new(&Mesh {
                positions: self.tagged.points.iter().map(|point| point.as_vec3()).collect(),
                triangles: self.tagged.triangles.iter().map(|triangle| triangle.corners).collect(),
            })
        })
    }

    /// The triangle of a hit from [`Self::tracer`].
    #[inline]
    pub fn hit_triangle(&self, hit: &Hit) -> &TaggedTriangle {
        &self.tagged.triangles[hit.triangle as usize]
    }
}
