//! Draws triangles into a depth image. For a mesh that is looked at once, this is far cheaper than building a tree.

use glam::{Vec2, Vec3, Vec4};

use crate::{Mesh, View};

/// The near plane of a perspective view, as a share of the depth of the mesh's farthest point.
const NEAR_SHARE: f32 = 1e-4;
/// The pixels of a row that are tested at once: the width of a `Vec4`.
const LANES: usize = 4;

/// The nearest triangle at each pixel's centre, row by row. Both sides of a triangle are drawn.
#[derive(Clone, Debug)]
pub struct DepthImage {
    /// Metres along the view's forward axis; infinite where nothing was drawn.
    pub depths: Vec<f32>,
    /// Meaningful only where the depth is finite.
    pub triangles: Vec<u32>,
}

impl DepthImage {
    /// Draws a mesh. An orthographic view also shows what lies behind its origin, at negative depths.
    pub fn draw(mesh: &Mesh, view: &View) -> Self {
        Self::draw_where(mesh, view, |_| true)
    }

    /// Draws the triangles for which `is_drawn` returns true.
    pub fn draw_where(mesh: &Mesh, view: &View, is_drawn: impl Fn(usize) -> bool) -> Self {
        // The padding lets the last pixels be read and written as a whole vector.
        let pixels = view.width * view.height;
        let mut image = Self { depths: vec![f32::INFINITY; pixels + LANES], triangles: vec![0; pixels + LANES] };
        let relative: Vec<Vec3> = mesh.positions.iter().map(|&position| view.relative(position)).collect();
        let max_depth = relative.iter().fold(f32::MIN_POSITIVE, |max, point| max.max(point.z));
        let near = if view.perspective { max_depth * NEAR_SHARE } else { f32::NEG_INFINITY };
        // The reciprocal of perspective depth is linear in the picture; it is negated so that smaller still means
        // nearer.
        let project = |point: Vec3| view.pixel(point).extend(if view.perspective { -1.0 / point.z } else { point.z });
        let projected: Vec<Vec3> = relative.iter().map(|&point| project(point)).collect();

        for (triangle, corners) in mesh.triangles.iter().enumerate().filter(|(triangle, _)| is_drawn(*triangle)) {
            let corners = corners.map(|corner| corner as usize);
            if corners.iter().all(|&corner| relative[corner].z >= near) {
                image.rasterize(view, corners.map(|corner| projected[corner]), triangle as u32);
            } else {
                let (polygon, count) = clip_to_near_plane(corners.map(|corner| relative[corner]), near);
                for last in 2..count {
                    image.rasterize(view, [polygon[0], polygon[last - 1], polygon[last]].map(project), triangle as u32);
                }
            }
        }

        image.depths.truncate(pixels);
        image.triangles.truncate(pixels);
        if view.perspective {
            for depth in image.depths.iter_mut().filter(|depth| depth.is_finite()) {
                *depth = -1.0 / *depth;
            }
        }
        image
    }

    /// Tests four pixels of a row at once, with the same edge functions as [`barycentrics`].
    #[inline]
    fn rasterize(&mut self, view: &View, [a, b, c]: [Vec3; 3], triangle: u32) {
        let low = a.min(b).min(c);
        let high = a.max(b).max(c);
        let columns = centres_within(low.x, high.x, view.width);
        let rows = centres_within(low.y, high.y, view.height);
        let end = Vec4::splat(columns.end as f32);
        for x in columns.step_by(LANES) {
            let xs = Vec4::new(0.0, 1.0, 2.0, 3.0) + x as f32;
            let ax = a.x - xs;
            let bx = b.x - xs;
            let cx = c.x - xs;
            let in_row = xs.cmplt(end);
            for y in rows.clone() {
                let ay = a.y - y as f32;
                let by = b.y - y as f32;
                let cy = c.y - y as f32;
                let u = bx * cy - cx * by;
                let v = cx * ay - ax * cy;
                let w = ax * by - bx * ay;
                let all_positive = u.cmpge(Vec4::ZERO) & v.cmpge(Vec4::ZERO) & w.cmpge(Vec4::ZERO);
                let all_negative = u.cmple(Vec4::ZERO) & v.cmple(Vec4::ZERO) & w.cmple(Vec4::ZERO);
                let inside = all_positive | all_negative;

                // A triangle without area gives NaN, which is never nearer.
                let depth = (u * a.z + v * b.z + w * c.z) / (u + v + w);
                let pixels = y * view.width + x..y * view.width + x + LANES;
                let depths = &mut self.depths[pixels.clone()];
                let triangles = &mut self.triangles[pixels];
                let nearer = inside & in_row & depth.cmplt(Vec4::from_slice(depths));
                Vec4::select(nearer, depth, Vec4::from_slice(depths)).write_to_slice(depths);
                let triangles: &mut [f32] = bytemuck::cast_slice_mut(triangles);
                let bits = Vec4::splat(f32::from_bits(triangle));
                Vec4::select(nearer, bits, Vec4::from_slice(triangles)).write_to_slice(triangles);
            }
        }
    }
}

/// The weights of a 2D triangle's corners at a point inside it or on its edge. Two triangles compute a shared
/// edge from the same products, so no point falls between them.
#[inline]
pub fn barycentrics(corners: [Vec2; 3], point: Vec2) -> Option<Vec3> {
    let [a, b, c] = corners.map(|corner| corner - point);
    let x = b.perp_dot(c);
    let y = c.perp_dot(a);
    let z = a.perp_dot(b);
    let inside = ((x >= 0.0) & (y >= 0.0) & (z >= 0.0)) | ((x <= 0.0) & (y <= 0.0) & (z <= 0.0));
    (inside && x + y + z != 0.0).then(|| Vec3::new(x, y, z) / (x + y + z))
}

/// The whole numbers from `low` to `high` that are below `count`. Casts saturate, and are cheaper than rounding.
#[inline]
fn centres_within(low: f32, high: f32, count: usize) -> std::ops::Range<usize> {
    let below = (low as u32).min(count as u32);
    let first = below + u32::from((below as f32) < low);
    let end = if high < 0.0 { 0 } else { (high as u32).min(count as u32 - 1) + 1 };
    first as usize..end as usize
}

/// The part of a triangle beyond the near plane, and its number of corners.
fn clip_to_near_plane(corners: [Vec3; 3], near: f32) -> ([Vec3; 4], usize) {
    let mut polygon = [Vec3::ZERO; 4];
    let mut count = 0;
    for index in 0..3 {
        let from = corners[index];
        let to = corners[(index + 1) % 3];
        if from.z >= near {
            polygon[count] = from;
            count += 1;
        }
        if (from.z >= near) != (to.z >= near) {
            let (kept, cut) = if from.z >= near { (from, to) } else { (to, from) };
            polygon[count] = kept.lerp(cut, (kept.z - near) / (kept.z - cut.z)).with_z(near);
            count += 1;
        }
    }
    (polygon, count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Camera;

    fn floor(half_side: f32) -> Mesh {
        let positions = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        let positions = positions.map(|(x, z)| Vec3::new(x, 0.0, z) * half_side).to_vec();
        Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]] }
    }

    #[test]
    fn a_floor_that_runs_behind_the_camera_has_the_depths_that_rays_would_find() {
        let view = View::from_camera(&Camera::looking_at(Vec3::Y, Vec3::new(0.0, 0.0, -1.0), 1.0, 1.0), 256);
        for (pixel, depth) in DepthImage::draw(&floor(50.0), &view).depths.into_iter().enumerate() {
            let expected = -1.0 / view.ray(pixel % 16, pixel / 16).1.y;
            assert!((depth / expected - 1.0).abs() < 1e-2, "{depth} is not {expected}");
        }
    }

    #[test]
    fn centres_on_a_shared_edge_are_drawn_and_those_outside_are_not() {
        let view = View::orthographic(Vec3::Y * 3.0, Vec3::NEG_Y, Vec3::NEG_Z, Vec2::splat(2.0), 64);
        let depths = DepthImage::draw(&floor(1.0), &view).depths;
        assert_eq!(depths.iter().filter(|depth| (**depth - 3.0).abs() < 1e-5).count(), 16);
        assert_eq!(depths.iter().filter(|depth| depth.is_infinite()).count(), 48);
    }
}
