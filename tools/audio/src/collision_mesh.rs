//! The finished mesh, and which of its triangles are exported.

use std::sync::OnceLock;

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::{Hit, Tracer};
use bakehouse_paint::{SurfaceIndex, Surfaces};

use crate::mesh::{TaggedMesh, TaggedTriangle};
use crate::settings::{Settings, Tolerances};

/// The ground, cut into its surfaces and simplified.
pub struct CollisionMesh {
    /// Includes holes and an omitted default surface, so that it covers the whole ground.
    pub tagged: TaggedMesh,
    pub(crate) tolerances: Tolerances,
    /// How many small regions were merged into a neighbour.
    pub merged_regions: usize,
    omitted_surfaces: [Option<SurfaceIndex>; 2],
    tracer: OnceLock<Tracer>,
}

impl CollisionMesh {
    pub(crate) fn new(
        tagged: TaggedMesh,
        surfaces: &Surfaces,
        settings: &Settings,
        tolerances: Tolerances,
        merged_regions: usize,
    ) -> Self {
        Self {
            tagged,
            tolerances,
            merged_regions,
            omitted_surfaces: omitted_surfaces(surfaces, settings),
            tracer: OnceLock::new(),
        }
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
    /// use, so that the report can do other work meanwhile.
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

/// The surfaces whose triangles are not exported.
pub fn omitted_surfaces(surfaces: &Surfaces, settings: &Settings) -> [Option<SurfaceIndex>; 2] {
    [surfaces.hole, settings.omit_default.then_some(surfaces.default)]
}
