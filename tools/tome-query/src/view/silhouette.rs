//! The outline of a box on the screen, as edge functions.

use glam::{Vec3A, Vec4};

use super::{HALF_SIZE, PIXEL_MARGIN, View};
use crate::aabb::Aabb;
use crate::coverage::{self, Band, WIDTH};

/// Two for each of the box's axes.
const MAX_EDGES: usize = 6;

// An edge is divided by its x coefficient, so that is kept above these shares of its other two, and above zero.
const MIN_X_PER_Y: f32 = 1e-5;
const MIN_X_PER_CONSTANT: f32 = 1e-7;
const MIN_X: f32 = 1e-30;

/// From 256 up to 512, the top eight bits of a float's mantissa are its whole part less 256. Adding this bias and
/// shifting is quicker than converting to an integer.
const FLOAT_BIAS: f32 = 256.0;
/// The bits of such a float's mantissa that lie below its whole part.
const FRACTION_BITS: u32 = 15;

/// Edges as the slope and offset of x against y, in pixels from the picture's middle.
pub struct Silhouette {
    lefts: [(f32, f32); MAX_EDGES],
    rights: [(f32, f32); MAX_EDGES],
    left_count: usize,
    right_count: usize,
}

impl Silhouette {
    /// Seen along each of its axes, the box is a rectangle, and a ray that hits it passes between two of that
    /// rectangle's corners. This gives up to six planes, which need no clipping against the near plane.
    #[inline]
    pub fn new(view: &View, Aabb { min, max }: Aabb) -> Self {
        let mut silhouette =
            Self { lefts: [(0.0, 0.0); MAX_EDGES], rights: [(0.0, 0.0); MAX_EDGES], left_count: 0, right_count: 0 };
        // A component of the ray's direction, or of its start, as a function of pixels from the picture's middle.
        let middle = if view.is_perspective { view.forward } else { Vec3A::ZERO };
        let component = |axis: usize| Vec3A::new(view.pixel_steps[0][axis], view.pixel_steps[1][axis], middle[axis]);

        for (i, j) in [(0, 1), (1, 2), (2, 0)] {
            let ray_i = component(i);
            let ray_j = component(j);
            if !view.is_perspective {
                let forward_i = view.forward[i];
                let forward_j = view.forward[j];
                let radius = ((max[i] - min[i]) * forward_j.abs() + (max[j] - min[j]) * forward_i.abs()) * 0.5;
                let centre = Vec3A::Z * ((min[i] + max[i]) * forward_j - (min[j] + max[j]) * forward_i) * 0.5;
                let off_centre = ray_i * forward_j - ray_j * forward_i - centre;
                silhouette.add_edge(Vec3A::Z * radius - off_centre);
                silhouette.add_edge(Vec3A::Z * radius + off_centre);
                continue;
            }

            // On which side of the eye the box lies: 1 above, -1 below, and 0 if it spans the eye.
            let side = |axis: usize| i32::from(min[axis] > 0.0) - i32::from(max[axis] < 0.0);
            let plane = |axis: usize, is_max: bool| if is_max { max[axis] } else { min[axis] };
            let side_i = side(i);
            let side_j = side(j);
            if side_i != 0 || side_j != 0 {
                // The corners farthest clockwise and farthest anticlockwise.
                let first_i = plane(i, side_j > 0 || (side_j == 0 && side_i < 0));
                let first_j = plane(j, side_i < 0 || (side_i == 0 && side_j < 0));
                let last_i = plane(i, side_j < 0 || (side_j == 0 && side_i < 0));
                let last_j = plane(j, side_i > 0 || (side_i == 0 && side_j < 0));
                silhouette.add_edge(ray_j * first_i - ray_i * first_j);
                silhouette.add_edge(ray_i * last_j - ray_j * last_i);
            }
        }
        silhouette
    }

    /// Keeps the pixels in which `edge · (x, y, 1)` is somewhere not negative.
    #[inline(always)]
    fn add_edge(&mut self, edge: Vec3A) {
        // A horizontal edge is tilted a little, and moved outward by as much.
        let min_x = (edge.y.abs() * MIN_X_PER_Y + edge.z.abs() * MIN_X_PER_CONSTANT).max(MIN_X);
        let x = if edge.x.abs() < min_x { min_x } else { edge.x };
        let offset = edge.z + edge.y.max(0.0) + (edge.x.abs() + edge.y.abs()) * PIXEL_MARGIN + min_x * WIDTH as f32;
        let line = (-edge.y / x, -offset / x);
        if x > 0.0 {
            self.lefts[self.left_count] = line;
            self.left_count += 1;
        } else {
            self.rights[self.right_count] = line;
            self.right_count += 1;
        }
    }

    /// The pixels inside the silhouette, in the band that starts at `first_row`.
    #[inline(always)]
    pub fn spans(&self, first_row: usize) -> Band {
        let ys = Vec4::new(0.0, 1.0, 2.0, 3.0) + (first_row as i32 as f32 - HALF_SIZE[1]);
        let half = Vec4::splat(HALF_SIZE[0]);
        let edge_xs = |&(slope, offset): &(f32, f32)| ys * slope + offset;
        let starts = self.lefts[..self.left_count].iter().map(edge_xs).fold(-half, Vec4::max).min(half);
        let ends = self.rights[..self.right_count].iter().map(edge_xs).fold(half, Vec4::min).max(-half - 1.0);

        let biased_bits = |xs: Vec4| bytemuck::cast::<Vec4, [u32; 4]>(xs + (FLOAT_BIAS + HALF_SIZE[0]));
        let starts = biased_bits(starts);
        let ends = biased_bits(ends + 1.0);
        let column = |bits: u32| (bits >> FRACTION_BITS & 0xFF) as usize;
        let span = |row: usize| coverage::span(column(starts[row]), column(ends[row]));
        [span(0), span(1), span(2), span(3)]
    }
}
