//! A conservative depth buffer, for objects that the tome does not know.

use fearless_simd::{Level, dispatch};
use glam::{DVec3, Vec3A};

use crate::aabb::{Aabb, ROUNDING_MARGIN};
use crate::coverage::{Coverage, HEIGHT, WIDTH};
use crate::view::View;
use crate::{Space, Visibility};

/// A box that is farther from the eye than this, in voxels, counts as visible, since projecting it could overflow.
const MAX_TESTED_VOXELS: f32 = 1e15;

/// For each pixel of a query, a depth that nothing visible lies beyond.
#[derive(Clone, Debug)]
pub struct DepthBuffer {
    depths: Box<[f32]>,
    /// The camera and grid of the last query that was drawn into it.
    drawn_with: Option<(View, Space)>,
}

impl Default for DepthBuffer {
    fn default() -> Self {
        Self::new()
    }
}

impl DepthBuffer {
    /// Pixels across.
    pub const WIDTH: usize = WIDTH;
    /// Pixels down.
    pub const HEIGHT: usize = HEIGHT;

    /// A buffer that hides nothing. It can be drawn again and again without allocating.
    pub fn new() -> Self {
        Self { depths: vec![f32::INFINITY; WIDTH * HEIGHT].into(), drawn_with: None }
    }

    /// Metres along the camera's forward axis, in [`Self::HEIGHT`] rows of [`Self::WIDTH`] from the top left. Some
    /// are infinite.
    pub fn depths(&self) -> &[f32] {
        &self.depths
    }

    /// Whether any of the box between two corners, in the world, may be visible.
    pub fn is_box_visible(&self, low: [f64; 3], high: [f64; 3]) -> bool {
        let Some((view, space)) = &self.drawn_with else { return true };
        // The grid is turned about Y only, so these four corners span the box in it.
        let corners = [low, high, [low[0], low[1], high[2]], [high[0], low[1], low[2]]];
        let corners = corners.map(|corner| (DVec3::from(space.to_grid(corner)) - view.eye).as_vec3a());
        let is_testable = |corner: &Vec3A| corner.is_finite() && corner.abs().max_element() < MAX_TESTED_VOXELS;
        if !corners.iter().all(is_testable) {
            return true;
        }

        let bounds = Aabb::around(corners).grown(ROUNDING_MARGIN);
        let min_depth_m = view.depth_range(bounds).0 * space.voxel as f32;
        let mut touched = Coverage::EMPTY;
        dispatch!(Level::new(), simd => view.add_touched(simd, bounds, &Coverage::FULL, &mut touched));
        touched.pixels().any(|pixel| min_depth_m <= self.depths[pixel])
    }

    /// Makes each of these pixels at least this deep.
    fn raise_depths(&mut self, pixels: &Coverage, depth_m: f32) {
        pixels.pixels().for_each(|pixel| self.depths[pixel] = self.depths[pixel].max(depth_m));
    }
}

impl Visibility<'_> {
    /// Gives each pixel the depth of the farthest cell that it reaches.
    pub fn draw_depth(&self, buffer: &mut DepthBuffer) {
        let Self { tome, view, scratch, .. } = self;
        buffer.depths.fill(f32::NEG_INFINITY);
        for reached in &scratch.reached[..scratch.reached_count] {
            buffer.raise_depths(
                &reached.mask.coverage(&scratch.pool),
                view.depth_range(reached.bounds).1 * tome.space.voxel as f32,
            );
        }
        buffer.raise_depths(&scratch.escaped, f32::INFINITY);
        buffer.raise_depths(&scratch.unknown, f32::INFINITY);
        buffer.raise_depths(&scratch.overflow, f32::INFINITY);

        // Seen from outside, part of a pixel may miss the grid. None does if the rays at its four corners all enter.
        let grid = view.grid_bounds(&tome.space);
        let ray_enters = |x: usize, y: usize| {
            let (enters, leaves) = grid.clip_ray(view.ray(x as f32, y as f32));
            enters < leaves
        };
        let rectangle_enters = |x: usize, y: usize, width: usize, height: usize| {
            ray_enters(x, y)
                && ray_enters(x + width, y)
                && ray_enters(x, y + height)
                && ray_enters(x + width, y + height)
        };
        let picture_enters = rectangle_enters(0, 0, WIDTH, HEIGHT);
        for (pixel, depth) in buffer.depths.iter_mut().enumerate() {
            // A pixel that starts in a wall reaches no cell, so its depth is unknown.
            if *depth == f32::NEG_INFINITY || !(picture_enters || rectangle_enters(pixel % WIDTH, pixel / WIDTH, 1, 1))
            {
                *depth = f32::INFINITY;
            }
        }
        buffer.drawn_with = Some((view.clone(), tome.space));
    }
}
