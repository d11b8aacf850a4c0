//! Where a picture's pixels lie in the world.

use glam::{Vec2, Vec3};

use crate::Camera;

/// The limit on a picture's long side over its short side, so that a very thin view still has several rows or columns.
const MAX_ASPECT: f32 = 16.0;

/// A perspective or orthographic view, with the size of its picture. Row 0 is the top.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The eye; or, in an orthographic view, the middle of the plane that rays start from.
    pub origin: Vec3,
    /// The unit vector toward the right of the picture.
    pub right: Vec3,
    /// The unit vector toward the top of the picture.
    pub up: Vec3,
    /// The unit view direction. Depth is measured along it.
    pub forward: Vec3,
    /// Half the picture's width and height in metres; for perspective, one metre from the eye.
    pub half_extent: Vec2,
    /// Whether rays spread from the eye.
    pub perspective: bool,
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
}

impl View {
    /// What a camera sees, in about `pixels` square pixels.
    pub fn from_camera(camera: &Camera, pixels: usize) -> Self {
        let (width, height) = picture_size(camera.aspect, pixels);
        let Camera { eye: origin, forward, up, .. } = *camera;
        let half_extent = camera.half_extent();
        Self { origin, right: camera.right(), up, forward, half_extent, perspective: true, width, height }
    }

    /// A parallel view along `forward`, in about `pixels` pixels.
    pub fn orthographic(origin: Vec3, forward: Vec3, up: Vec3, half_extent: Vec2, pixels: usize) -> Self {
        let (width, height) = picture_size(half_extent.x / half_extent.y, pixels);
        Self { origin, right: forward.cross(up), up, forward, half_extent, perspective: false, width, height }
    }

    /// The ray through a pixel's centre, as a start and a direction that gains one metre of depth.
    #[inline]
    pub fn ray(&self, x: usize, y: usize) -> (Vec3, Vec3) {
        let across = ((x as f32 + 0.5) / self.width as f32 * 2.0 - 1.0) * self.half_extent.x;
        let above = (1.0 - (y as f32 + 0.5) / self.height as f32 * 2.0) * self.half_extent.y;
        let offset = self.right * across + self.up * above;
        if self.perspective { (self.origin, self.forward + offset) } else { (self.origin + offset, self.forward) }
    }

    /// A point as metres to the right, up and forward.
    #[inline]
    pub fn relative(&self, point: Vec3) -> Vec3 {
        let offset = point - self.origin;
        Vec3::new(offset.dot(self.right), offset.dot(self.up), offset.dot(self.forward))
    }

    /// Where a [`Self::relative`] point falls, in pixels. The first pixel's centre is (0, 0).
    #[inline]
    pub fn pixel(&self, relative: Vec3) -> Vec2 {
        let half_size = Vec2::new(self.width as f32, self.height as f32) * 0.5;
        let on_plane = if self.perspective { relative.truncate() / relative.z } else { relative.truncate() };
        on_plane * (half_size / self.half_extent) * Vec2::new(1.0, -1.0) + (half_size - 0.5)
    }

    /// The height of a pixel at some depth, in metres.
    pub fn pixel_size(&self, depth: f32) -> f32 {
        2.0 * self.half_extent.y / self.height as f32 * if self.perspective { depth } else { 1.0 }
    }
}

fn picture_size(aspect: f32, pixels: usize) -> (usize, usize) {
    let aspect = aspect.clamp(1.0 / MAX_ASPECT, MAX_ASPECT);
    let height = (pixels as f32 / aspect).sqrt().round().max(1.0);
    ((height * aspect).round().max(1.0) as usize, height as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_on_a_pixels_ray_falls_on_that_pixel() {
        let camera = Camera::looking_at(Vec3::new(1.0, 2.0, 3.0), Vec3::ZERO, 0.8, 16.0 / 9.0);
        let parallel = View::orthographic(Vec3::Y, Vec3::NEG_Y, Vec3::NEG_Z, Vec2::new(4.0, 1.0), 400);
        for view in [View::from_camera(&camera, 320 * 180), parallel] {
            let (start, direction) = view.ray(7, 3);
            let relative = view.relative(start + direction * 2.5);
            assert!(view.pixel(relative).abs_diff_eq(Vec2::new(7.0, 3.0), 1e-3));
            assert!((relative.z - 2.5).abs() < 1e-5);
        }
        assert_eq!((parallel.width, parallel.height), (40, 10));
    }
}
