//! A chart's triangles in texel space, and their conservative rasterization.

use bakehouse_geometry::Mesh;
use glam::{Mat3, Vec2, Vec3};

use super::pattern::{MAX_RAYS, view_direction};
use crate::charts::{Chart, ChartTransform};
use crate::planar::{bounding_box, closest_point_on_triangle, scanline_span};

/// A triangle touches the texels whose centres are within this distance of it: just over half a texel's diagonal.
const COVERAGE_RADIUS_TEXELS: f32 = 0.71;
/// A row's span is taken from this far above it to this far below it, in texels, to include that radius.
const ROW_MARGIN_TEXELS: f32 = 0.25;
/// The smallest barycentric weight of a ray's point, since a ray at the very edge may miss a source that ends there.
const EDGE_INSET: f32 = 0.001;
/// One minus three insets, so that the weights still sum to one.
const EDGE_INSET_SCALE: f32 = 0.997;

/// A triangle, with the values that all its texels share.
pub struct Face {
    corners: [Vec3; 3],
    texel_corners: [Vec2; 3],
    pub normal: Vec3,
    /// For each ray of a texel, the direction toward its viewer.
    pub view_directions: [Vec3; MAX_RAYS],
    /// The longer side of a texel, in diagonals.
    pub texel_size: f32,
}

impl Face {
    pub fn new(mesh: &Mesh, triangle: usize, chart: &Chart, transform: ChartTransform) -> Self {
        let corners = mesh.corners(triangle);
        let normal = mesh.area_normal(triangle).normalize_or(chart.frame.z_axis);
        let right = chart.frame.x_axis.reject_from_normalized(normal).normalize();
        let frame = Mat3::from_cols(right, normal.cross(right), normal);
        Self {
            corners,
            texel_corners: corners.map(|corner| transform.uv_to_texel(chart.uv(corner))),
            normal,
            view_directions: std::array::from_fn(|ray| view_direction(ray, frame)),
            texel_size: (chart.size / transform.size).max_element(),
        }
    }

    /// The point on the triangle that is closest to a position in texels, kept a little inside its edges.
    #[inline]
    pub fn point_at(&self, position: Vec2) -> Vec3 {
        let (weights, _) = closest_point_on_triangle(self.texel_corners, position);
        let weights = weights * EDGE_INSET_SCALE + EDGE_INSET;
        self.corners[0] * weights.x + self.corners[1] * weights.y + self.corners[2] * weights.z
    }
}

/// For each texel that a face touches, the index of the face closest to its centre.
pub fn rasterize_faces(faces: &[Face], width: usize, height: usize) -> Vec<Option<u32>> {
    let mut closest_faces = vec![None; width * height];
    let mut distances = vec![COVERAGE_RADIUS_TEXELS; width * height];
    // The texels along one axis that are within half a texel of an interval.
    let texels_near = |low: f32, high: f32, count: usize| (low - 0.5) as usize..((high + 1.5) as usize).min(count);
    for (face, face_index) in faces.iter().zip(0..) {
        let (min, max) = bounding_box(face.texel_corners);
        for y in texels_near(min.y, max.y, height) {
            let top = y as f32 - ROW_MARGIN_TEXELS;
            let bottom = (y + 1) as f32 + ROW_MARGIN_TEXELS;
            let Some((left, right)) = scanline_span(face.texel_corners, top, bottom) else { continue };
            for x in texels_near(left, right, width) {
                let (_, distance) = closest_point_on_triangle(face.texel_corners, Vec2::new(x as f32, y as f32) + 0.5);
                let texel = y * width + x;
                if distance < distances[texel] {
                    closest_faces[texel] = Some(face_index);
                    distances[texel] = distance;
                }
            }
        }
    }
    closest_faces
}
