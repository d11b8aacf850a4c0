//! A camera in the grid, and the pixels that a box touches.

mod footprint;
mod silhouette;

use std::ops::{Range, RangeInclusive};

use glam::{DVec3, IVec3, Vec3A, Vec4};

use crate::aabb::Aabb;
use crate::coverage::{Coverage, HEIGHT, WIDTH};
use crate::format::TILE_SIDE;
use crate::{Camera, Error, Lens, Space};

/// Projected boxes are widened by this many pixels against rounding.
const PIXEL_MARGIN: f32 = 0.01;
/// Pixels by which a [`SubFrustum`] is widened. It is more than [`PIXEL_MARGIN`], so that this quick test rejects no box
/// that the exact one accepts.
const SUB_FRUSTUM_MARGIN: f32 = 0.1;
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
        })
    }

    /// The lowest corner of the tile at these tile coordinates, measured from the eye.
    #[inline]
    pub fn tile_corner(&self, coords: IVec3) -> Vec3A {
        ((coords * TILE_SIDE).as_dvec3() - self.eye).as_vec3a()
    }

    /// The whole grid, measured from the eye.
    #[inline]
    pub fn grid_bounds(&self, space: &Space) -> Aabb {
        Aabb { min: self.tile_corner(IVec3::ZERO), max: self.tile_corner(space.size()) }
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

    /// The part of the frustum around some pixels.
    #[inline]
    pub fn sub_frustum(&self, pixels: &Coverage) -> SubFrustum {
        let [left, right, top, bottom] = pixels.rectangle();
        let inward = Vec4::new(1.0, -1.0, 1.0, -1.0);
        let centre = Vec4::new(HALF_SIZE[0], HALF_SIZE[0], HALF_SIZE[1], HALF_SIZE[1]);
        let sides = Vec4::new(left as f32, right as f32, top as f32, bottom as f32);
        let edges = (sides - centre) * inward - SUB_FRUSTUM_MARGIN;

        // Perspective planes pass through the eye at a slope, and orthographic ones run beside it at an offset.
        let slopes = if self.is_perspective { edges } else { Vec4::ZERO };
        let offsets = if self.is_perspective { Vec4::ZERO } else { edges };
        let [x, y] = self.to_pixels;
        let normal = |axis: usize| Vec4::new(x[axis], x[axis], y[axis], y[axis]) * inward - slopes * self.forward[axis];
        SubFrustum { normals: [normal(0), normal(1), normal(2)], offsets }
    }

    /// Whether the box touches one of these pixels.
    #[inline]
    pub fn touches(&self, bounds: Aabb, pixels: &Coverage) -> bool {
        let Some(mut footprint) = self.footprint(bounds, pixels) else { return false };
        pixels.bands_within(footprint.rows.clone()).any(|band| footprint.clip(band, pixels.band(band)).is_some())
    }

    /// Adds to `touched` those of `pixels` that the box touches.
    #[inline]
    pub fn add_touched(&self, bounds: Aabb, pixels: &Coverage, touched: &mut Coverage) {
        let Some(mut footprint) = self.footprint(bounds, pixels) else { return };
        for band in pixels.bands_within(footprint.rows.clone()) {
            if let Some(clipped) = footprint.clip(band, pixels.band(band)) {
                touched.add(band, clipped);
            }
        }
    }
}

/// Four side planes, one in each SIMD lane. Testing them rejects most of a cell's portals at far less cost than
/// projecting those.
pub struct SubFrustum {
    /// The planes' X, Y and Z components.
    normals: [Vec4; 3],
    offsets: Vec4,
}

impl SubFrustum {
    /// False only if the box is wholly outside one of the planes.
    #[inline(always)]
    pub fn may_overlap(&self, Aabb { min, max }: Aabb) -> bool {
        let max_along = |axis: usize| (self.normals[axis] * min[axis]).max(self.normals[axis] * max[axis]);
        (max_along(0) + max_along(1) + max_along(2)).cmpge(self.offsets).all()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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

            let mut drawn = Coverage::EMPTY;
            view.add_touched(bounds, &Coverage::FULL, &mut drawn);
            for (x, y) in (0..WIDTH).flat_map(|x| (0..HEIGHT).map(move |y| (x, y))) {
                let is_touched = hits_a_corner_ray(&view, bounds, x, y);
                let is_drawn = drawn.row(y) >> x & 1 == 1;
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
