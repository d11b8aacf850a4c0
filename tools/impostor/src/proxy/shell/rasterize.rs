//! Rasterizes a proxy's front faces, and samples its silhouette edges.

use bakehouse_geometry::{DepthImage, Mesh, View};
use glam::{Vec2, Vec3};

/// In a quadric, a pixel's length of silhouette weighs as much as this many pixels of face. Raising it favours
/// outlines over depth.
pub const SILHOUETTE_WEIGHT: f32 = 20.0;
/// The longest spacing of samples along a silhouette edge, in pixels.
const SAMPLE_SPACING_PIXELS: f32 = 2.0;
/// How far beyond an edge the background is looked for, in pixels: enough to leave the edge's own pixel.
const BACKGROUND_PROBE_PIXELS: f32 = 0.8;

/// A mesh with the data that all views of it share.
pub struct Rasterizer<'a> {
    pub mesh: &'a Mesh,
    /// The unit normal of each triangle.
    pub normals: Vec<Vec3>,
}

/// One view of a mesh.
pub struct Raster<'a> {
    rasterizer: &'a Rasterizer<'a>,
    view: &'a View,
    /// The depths and indices of the front faces.
    pub image: DepthImage,
    /// Each vertex's position in the image, in pixels.
    pub screen_positions: Vec<Vec2>,
}

/// A short segment of a silhouette edge.
pub struct SilhouetteSample {
    /// The edge's two vertices, each with its interpolation weight at the segment's middle.
    pub vertex_weights: [(usize, f32); 2],
    /// The segment's middle, in pixels.
    pub screen_position: Vec2,
    pub length_pixels: f32,
    /// Points away from the mesh, perpendicular to the view direction.
    pub outward: Vec3,
}

impl<'a> Rasterizer<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        let normals = (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).normalize_or_zero());
        Self { mesh, normals: normals.collect() }
    }

    pub fn rasterize(&'a self, view: &'a View) -> Raster<'a> {
        let screen_positions = self.mesh.positions.iter().map(|&position| view.pixel(view.relative(position)));
        let image = DepthImage::draw_where(self.mesh, view, |triangle| self.is_front_face(triangle, view));
        Raster { rasterizer: self, view, image, screen_positions: screen_positions.collect() }
    }

    #[inline]
    fn is_front_face(&self, triangle: usize, view: &View) -> bool {
        self.normals[triangle].dot(view.forward) < 0.0
    }
}

impl Raster<'_> {
    /// Calls `visit` for each segment of the silhouette against the background. `neighbours` is the mesh's adjacency.
    pub fn sample_silhouette(&self, neighbours: &[[u32; 3]], mut visit: impl FnMut(SilhouetteSample)) {
        let is_front_face = |triangle: usize| self.rasterizer.is_front_face(triangle, self.view);
        for (triangle, corners) in self.rasterizer.mesh.triangles.iter().enumerate() {
            if !is_front_face(triangle) {
                continue;
            }
            for side in 0..3 {
                let neighbour = neighbours[triangle][side] as usize;
                if neighbour == triangle || !is_front_face(neighbour) {
                    self.sample_edge([corners[side] as usize, corners[(side + 1) % 3] as usize], &mut visit);
                }
            }
        }
    }

    #[inline]
    fn sample_edge(&self, ends: [usize; 2], visit: &mut impl FnMut(SilhouetteSample)) {
        let [from, to] = ends.map(|vertex| self.screen_positions[vertex]);
        let length = from.distance(to);
        let screen_outward = (to - from).perp().normalize_or_zero();
        let outward = self.view.right * screen_outward.x - self.view.up * screen_outward.y;

        let steps = (length / SAMPLE_SPACING_PIXELS) as usize + 1;
        for step in 0..steps {
            let fraction = (step as f32 + 0.5) / steps as f32;
            let screen_position = from.lerp(to, fraction);
            if self.is_background(screen_position + screen_outward * BACKGROUND_PROBE_PIXELS) {
                visit(SilhouetteSample {
                    vertex_weights: [(ends[0], 1.0 - fraction), (ends[1], fraction)],
                    screen_position,
                    length_pixels: length / steps as f32,
                    outward,
                });
            }
        }
    }

    #[inline]
    fn is_background(&self, screen_position: Vec2) -> bool {
        let x = (screen_position.x + 0.5) as usize;
        let y = (screen_position.y + 0.5) as usize;
        x >= self.view.width || y >= self.view.height || self.image.depths[y * self.view.width + x].is_infinite()
    }

    /// Each covered pixel, and its triangle.
    pub fn pixel_triangles(&self) -> impl Iterator<Item = (usize, usize)> {
        let pixels = self.image.depths.iter().zip(&self.image.triangles).enumerate();
        pixels.filter(|(_, (depth, _))| depth.is_finite()).map(|(pixel, (_, &triangle))| (pixel, triangle as usize))
    }
}
