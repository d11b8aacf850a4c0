//! A camera in the grid, and the pixels that a box touches.

mod footprint;
mod polygon;
mod project;
mod silhouette;

use std::ops::{Range, RangeInclusive};

use glam::{DVec3, IVec3, Vec3A};

pub use self::footprint::{Footprint, PixelSink, WHOLE_PICTURE};
pub use self::polygon::Polygon;
pub use self::project::{Projected, Window};
use crate::aabb::Aabb;
use crate::coverage::{HEIGHT, WIDTH};
use crate::format::TILE_SIDE;
use crate::{Camera, ClipPlane, Error, Lens, Plane, Space};

/// Projected boxes are widened by this many pixels against rounding.
const PIXEL_MARGIN: f32 = 0.01;
/// A box is grown by this share of its distance from the eye, which covers its rounding to 32 bits.
const RELATIVE_MARGIN: f32 = 1e-6;
/// Half the picture's width and height, in pixels.
const HALF_SIZE: [f32; 2] = [WIDTH as f32 / 2.0, HEIGHT as f32 / 2.0];

// The cameras that are accepted. The ranges keep a query's products finite in 32 bits.
const MAX_EYE_VOXELS: f64 = 1e12;
const MAX_NEAR_M: f64 = 1e9;
const FOV_Y_DEGREES: Range<f64> = 0.001..180.0;
const ASPECTS: RangeInclusive<f64> = 1e-3..=1e3;
/// In voxels; for a perspective camera, at a depth of one.
const HALF_HEIGHTS: Range<f64> = 1e-6..1e9;
/// The sine of the smallest angle between `forward` and `up` that still gives a direction to the right.
const MIN_UP_SINE: f64 = 1e-6;

/// A camera in the grid's axes, with lengths in voxels.
#[derive(Clone, Debug)]
pub struct View {
    pub eye: DVec3,
    pub forward: Vec3A,
    /// From one pixel to the next, right and then down; for perspective, at a depth of one.
    pixel_steps: [Vec3A; 2],
    /// The dot product of an offset with each of these is its length in those steps.
    to_pixels: [Vec3A; 2],
    pub is_perspective: bool,
    pub near: f32,
    pub far: f32,
    /// The oblique near plane, measured from the eye. What is drawn lies above it.
    pub clip_plane: Option<Plane>,
}

impl View {
    pub fn new(camera: &Camera, space: &Space) -> Result<Self, Error> {
        let require = |holds: bool, message| if holds { Ok(()) } else { Err(Error::BadArgument(message)) };
        let eye = DVec3::from(space.to_grid(camera.eye));
        let forward = DVec3::from(camera.forward).normalize_or_zero();
        let right = forward.cross(DVec3::from(camera.up).normalize_or_zero());
        require(eye.abs().cmplt(DVec3::splat(MAX_EYE_VOXELS)).all(), "the camera's eye is not a place in the world")?;
        require(right.length() > MIN_UP_SINE, "the camera's forward and up must be two different directions")?;

        let half_height = match camera.lens {
            Lens::Perspective { fov_y } => {
                require(FOV_Y_DEGREES.contains(&fov_y), "the camera's fov_y must be between 0 and 180 degrees")?;
                require(camera.near >= 0.0, "a perspective camera's near must not be negative")?;
                libm::tan(fov_y.to_radians() / 2.0)
            }
            Lens::Orthographic { height } => height / 2.0 / space.voxel,
        };
        require(HALF_HEIGHTS.contains(&half_height), "the camera's height must be above zero")?;
        require(ASPECTS.contains(&camera.aspect), "the camera's aspect must be between 0.001 and 1000")?;
        let has_depth_range = camera.near.abs() < MAX_NEAR_M && camera.near < camera.far;
        require(has_depth_range, "the camera's near must be less than its far")?;

        let to_plane = |ClipPlane { point, normal }| {
            let normal = space.turned(DVec3::from(normal).normalize_or_zero());
            Plane::through(DVec3::from(space.to_grid(point)) - eye, normal)
        };
        let clip_plane = camera.clip_plane.map(to_plane);
        let is_usable = |plane: Plane| plane.normal != DVec3::ZERO && plane.offset.abs() < MAX_EYE_VOXELS;
        require(clip_plane.is_none_or(is_usable), "the camera's clip plane needs a point in the world and a normal")?;

        let right = right.normalize();
        let down = forward.cross(right);
        let pixel_width = half_height * camera.aspect / f64::from(HALF_SIZE[0]);
        let pixel_height = half_height / f64::from(HALF_SIZE[1]);
        let in_grid = |direction: DVec3| space.turned(direction).as_vec3a();
        Ok(Self {
            eye,
            forward: in_grid(forward),
            pixel_steps: [in_grid(right * pixel_width), in_grid(down * pixel_height)],
            to_pixels: [in_grid(right / pixel_width), in_grid(down / pixel_height)],
            is_perspective: matches!(camera.lens, Lens::Perspective { .. }),
            near: (camera.near / space.voxel) as f32,
            far: (camera.far / space.voxel) as f32,
            clip_plane,
        })
    }

    /// A point of the grid, measured from the eye.
    #[inline]
    pub fn relative(&self, point: IVec3) -> Vec3A {
        (point.as_dvec3() - self.eye).as_vec3a()
    }

    /// The whole grid, measured from the eye.
    #[inline]
    pub fn grid_bounds(&self, space: &Space) -> Aabb {
        Aabb { min: self.relative(IVec3::ZERO), max: self.relative(space.size(0) * TILE_SIDE) }
    }

    /// The height of a pixel at a depth of one; `None` if the camera is orthographic.
    pub fn pixel_angle(&self) -> Option<f32> {
        self.is_perspective.then(|| self.pixel_steps[1].length())
    }

    /// The near plane's rectangle, measured from the eye.
    pub fn near_corners(&self) -> [Vec3A; 4] {
        [(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)].map(|(x, y)| self.ray(x as f32, y as f32).0)
    }

    /// The frustum's sides and its near plane, measured from the eye. It lies above each.
    pub fn frustum_planes(&self) -> [Plane; 5] {
        let side = |side: usize| {
            let inward = self.to_pixels[side / 2].as_dvec3() * if side.is_multiple_of(2) { 1.0 } else { -1.0 };
            let half = f64::from(HALF_SIZE[side / 2] + PIXEL_MARGIN);
            // Perspective planes pass through the eye at a slope, and orthographic ones run beside it at an offset.
            let (slope, offset) = if self.is_perspective { (half, 0.0) } else { (0.0, -half) };
            Plane { normal: inward + self.forward.as_dvec3() * slope, offset }
        };
        [side(0), side(1), side(2), side(3), Plane { normal: self.forward.as_dvec3(), offset: self.near.into() }]
    }

    /// A box in grid coordinates, measured from the eye and rounded outward.
    #[inline]
    pub fn relative_bounds(&self, corners: [[f32; 3]; 2]) -> Aabb {
        let [min, max] = corners.map(|corner| (Vec3A::from(corner).as_dvec3() - self.eye).as_vec3a());
        Aabb { min, max }.grown(min.abs().max(max.abs()).max_element() * RELATIVE_MARGIN)
    }

    /// The start, on the near plane, and the direction of the ray through a point of the picture, in pixels.
    pub fn ray(&self, x: f32, y: f32) -> (Vec3A, Vec3A) {
        let offset = self.pixel_steps[0] * (x - HALF_SIZE[0]) + self.pixel_steps[1] * (y - HALF_SIZE[1]);
        if self.is_perspective {
            ((self.forward + offset) * self.near, self.forward + offset)
        } else {
            (self.forward * self.near + offset, self.forward)
        }
    }

    /// The smallest and the greatest depth in a box.
    #[inline]
    pub fn depth_range(&self, bounds: Aabb) -> (f32, f32) {
        let at_min = bounds.min * self.forward;
        let at_max = bounds.max * self.forward;
        (at_min.min(at_max).element_sum(), at_min.max(at_max).element_sum())
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::coverage::Coverage;

    fn hits_a_corner_ray(view: &View, bounds: Aabb, x: usize, y: usize) -> bool {
        [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].into_iter().any(|(x, y)| {
            let (enters, leaves) = bounds.clip_ray(view.ray(x as f32, y as f32));
            enters <= leaves
        })
    }

    #[test]
    fn a_box_gets_every_pixel_that_it_touches_and_few_more() {
        let space = Space { voxel: 1.0, turn: [1.0, 0.0], corner: [0.0; 3], slots: [1; 3] };
        let mut random = fastrand::Rng::with_seed(5);
        let mut random_vector = |scale: f32| Vec3A::from_array([(); 3].map(|()| (random.f32() * 2.0 - 1.0) * scale));
        let mut drawn_count = 0;
        let mut touched_count = 0;
        for case in 0..400 {
            let centre = random_vector(12.0);
            let half_size = random_vector(6.0).abs() + 0.05;
            let bounds = Aabb { min: centre - half_size, max: centre + half_size };
            let forward = if case % 5 == 0 { Vec3A::NEG_Z } else { centre + random_vector(9.0) };
            let make_camera = if case % 2 == 0 { Camera::perspective } else { Camera::orthographic };
            let camera = make_camera([0.0; 3], forward.as_dvec3().into(), [0.0, 1.0, 0.0], 50.0, 1.7, 0.0);
            let view = View::new(&camera, &space).unwrap();

            let [drawn, on_any_processor] = [Level::new(), Level::baseline()].map(|level| {
                let mut drawn = Coverage::EMPTY;
                dispatch!(level, simd => view.add_touched(simd, bounds, &Coverage::FULL, &mut drawn));
                std::collections::BTreeSet::from_iter(drawn.pixels())
            });
            assert_eq!(drawn, on_any_processor);
            for (x, y) in (0..WIDTH).flat_map(|x| (0..HEIGHT).map(move |y| (x, y))) {
                let is_touched = hits_a_corner_ray(&view, bounds, x, y);
                let is_drawn = drawn.contains(&(y * WIDTH + x));
                assert!(is_drawn || !is_touched, "case {case} misses pixel {x}, {y}");
                if view.depth_range(bounds).0 > 0.0 || view.is_perspective {
                    drawn_count += u32::from(is_drawn);
                    touched_count += u32::from(is_touched);
                }
            }
        }
        assert!(drawn_count < touched_count + touched_count / 50, "{drawn_count} for {touched_count}");
    }
}
