//! A camera in the grid, and the pixels that a box touches. Boxes are measured from the eye, in voxels.

use std::ops::Range;

use glam::{DVec3, IVec3, Vec3A, Vec4};

use crate::coverage::{self, BAND, Band, Coverage, HEIGHT, Row, WIDTH, combined, flattened};
use crate::format::{SmallBox, TILE_SIDE};
use crate::{Camera, Error, Lens, Space};

/// A chain of empty voxels strays up to one voxel from its sight line. The rest is for rounding.
pub const GROWTH: f32 = 1.02;
/// Outlines are widened by this many pixels against rounding.
const PIXEL_MARGIN: f32 = 0.01;
const HALF_SIZE: [f32; 2] = [WIDTH as f32 / 2.0, HEIGHT as f32 / 2.0];

#[derive(Clone, Copy, Debug)]
pub struct Cuboid {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Cuboid {
    /// `corner` is its tile's.
    #[inline]
    pub fn in_tile(corner: Vec3A, [low, high]: SmallBox) -> Self {
        let low = Vec3A::new(low[0].into(), low[1].into(), low[2].into());
        Self { low: corner + low, high: corner + Vec3A::new(high[0].into(), high[1].into(), high[2].into()) }
    }

    #[inline]
    pub fn grown(self, by: f32) -> Self {
        Self { low: self.low - by, high: self.high + by }
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// From the eye.
    #[inline]
    pub fn distance(self) -> f32 {
        self.low.max(-self.high).max(Vec3A::ZERO).length()
    }
}

/// In the grid's axes and in voxels.
#[derive(Clone, Debug)]
pub struct View {
    pub eye: DVec3,
    pub forward: Vec3A,
    /// From one pixel to the next, right and then down; for perspective, at a depth of one.
    pub steps: [Vec3A; 2],
    /// The vectors whose products with an offset count those steps.
    per_step: [Vec3A; 2],
    pub perspective: bool,
    pub near: f32,
    pub far: f32,
}

impl View {
    pub fn new(camera: &Camera, space: &Space) -> Result<Self, Error> {
        let refuse = |unless: bool, what| if unless { Ok(()) } else { Err(Error::BadArgument(what)) };
        let (eye, forward) = (DVec3::from(space.to_grid(camera.eye)), DVec3::from(camera.forward).normalize_or_zero());
        let right = forward.cross(DVec3::from(camera.up).normalize_or_zero());
        refuse(eye.abs().cmplt(DVec3::splat(1e12)).all(), "the camera's eye is not a place in the world")?;
        refuse(right.length() > 1e-6, "the camera's forward and up must be two different directions")?;
        let (perspective, half_height) = match camera.lens {
            Lens::Perspective { fov_y } => {
                refuse((0.001..180.0).contains(&fov_y), "the camera's fov_y must be between 0 and 180 degrees")?;
                refuse(camera.near >= 0.0, "a perspective camera's near must not be negative")?;
                (true, libm::tan(fov_y.to_radians() / 2.0))
            }
            Lens::Orthographic { height } => (false, height / 2.0 / space.voxel),
        };
        refuse((1e-6..1e9).contains(&half_height), "the camera's height must be above zero")?;
        refuse((1e-3..=1e3).contains(&camera.aspect), "the camera's aspect must be between 0.001 and 1000")?;
        refuse(camera.near.abs() < 1e9 && camera.near < camera.far, "the camera's near must be less than its far")?;

        let right = right.normalize();
        let sizes = [half_height * camera.aspect / f64::from(HALF_SIZE[0]), half_height / f64::from(HALF_SIZE[1])];
        let in_grid = |direction: DVec3| space.turned(direction).as_vec3a();
        Ok(Self {
            eye,
            forward: in_grid(forward),
            steps: [in_grid(right * sizes[0]), in_grid(forward.cross(right) * sizes[1])],
            per_step: [in_grid(right / sizes[0]), in_grid(forward.cross(right) / sizes[1])],
            perspective,
            near: (camera.near / space.voxel) as f32,
            far: (camera.far / space.voxel) as f32,
        })
    }

    /// The lowest corner of the tile at a place.
    #[inline]
    pub fn corner_of(&self, place: IVec3) -> Vec3A {
        ((place * TILE_SIDE).as_dvec3() - self.eye).as_vec3a()
    }

    /// A box given in grid coordinates, rounded outward.
    pub fn cuboid(&self, [low, high]: [[f32; 3]; 2]) -> Cuboid {
        let [low, high] = [low, high].map(|corner| (Vec3A::from(corner).as_dvec3() - self.eye).as_vec3a());
        Cuboid { low, high }.grown(low.abs().max(high.abs()).max_element() * 1e-6)
    }

    /// The start, on the near plane, and the direction of the ray through a point of the picture, in pixels.
    pub fn ray(&self, x: f32, y: f32) -> (Vec3A, Vec3A) {
        let offset = self.steps[0] * (x - HALF_SIZE[0]) + self.steps[1] * (y - HALF_SIZE[1]);
        match self.perspective {
            true => ((self.forward + offset) * self.near, self.forward + offset),
            false => (self.forward * self.near + offset, self.forward),
        }
    }

    /// The least and greatest depth in a box.
    #[inline]
    pub fn depths(&self, cuboid: Cuboid) -> (f32, f32) {
        let (low, high) = (cuboid.low * self.forward, cuboid.high * self.forward);
        (low.min(high).element_sum(), low.max(high).element_sum())
    }

    /// The frustum around some pixels.
    #[inline]
    pub fn window(&self, pixels: &Coverage) -> Window {
        let ([left, right, top, bottom], [x, y]) = (pixels.rectangle(), self.per_step);
        let inward = Vec4::new(1.0, -1.0, 1.0, -1.0);
        let halves = Vec4::new(HALF_SIZE[0], HALF_SIZE[0], HALF_SIZE[1], HALF_SIZE[1]);
        let edges = (Vec4::new(left as f32, right as f32, top as f32, bottom as f32) - halves) * inward - 0.1;
        let (leans, offsets) = if self.perspective { (edges, Vec4::ZERO) } else { (Vec4::ZERO, edges) };
        let normal = |axis: usize| Vec4::new(x[axis], x[axis], y[axis], y[axis]) * inward - leans * self.forward[axis];
        Window { normals: [normal(0), normal(1), normal(2)], offsets }
    }

    /// Whether the box touches one of these pixels.
    #[inline]
    pub fn touches(&self, cuboid: Cuboid, within: &Coverage) -> bool {
        let Some(mut shape) = self.shape(cuboid, within) else { return false };
        within.bands_within(shape.rows.clone()).any(|band| shape.cut(band, within.band(band)).is_some())
    }

    /// Adds to a set those of `within` that the box touches.
    #[inline]
    pub fn add_touched(&self, cuboid: Cuboid, within: &Coverage, to: &mut Coverage) {
        let Some(mut shape) = self.shape(cuboid, within) else { return };
        for band in within.bands_within(shape.rows.clone()) {
            shape.cut(band, within.band(band)).into_iter().for_each(|pixels| to.add(band, pixels));
        }
    }

    /// `None` if a glance shows that the box touches none of these pixels.
    #[inline(always)]
    pub fn shape(&self, cuboid: Cuboid, within: &Coverage) -> Option<Shape<'_>> {
        let [left, right, top, bottom] = self.rectangle(cuboid)?;
        let columns = coverage::span(left, right) & within.columns();
        // Where the rectangle is a few pixels, the outline would take nothing from it.
        let is_large = right > left + 4 && bottom > top + 4;
        (columns != 0).then_some(Shape { view: self, cuboid, columns, rows: top..bottom, is_large, outline: None })
    }

    /// The columns and rows around a box, each as a start and an end. `None` if it is outside the frustum.
    #[inline(always)]
    fn rectangle(&self, cuboid: Cuboid) -> Option<[usize; 4]> {
        let (nearest, farthest) = self.depths(cuboid);
        if farthest < self.near || nearest > self.far {
            return None;
        }
        let Cuboid { low, high } = cuboid;
        let (xs, ys) = (Vec4::new(low.x, high.x, low.x, high.x), Vec4::new(low.y, low.y, high.y, high.y));
        let corners = |axis: Vec3A| {
            let flat = xs * axis.x + ys * axis.y;
            (flat + low.z * axis.z, flat + high.z * axis.z)
        };
        let depths = corners(self.forward);
        let extent = |axis: usize| {
            let ((first, second), half) = (corners(self.per_step[axis]), HALF_SIZE[axis]);
            let (least, most) = if !self.perspective {
                (first.min(second).min_element(), first.max(second).max_element())
            } else if nearest > farthest * 1e-3 {
                let (first, second) = (first / depths.0, second / depths.1);
                (first.min(second).min_element(), first.max(second).max_element())
            } else {
                // The box reaches behind the eye, where corners project wrongly; its outline will cut it to size.
                let beyond = |sign: f32| {
                    (first * sign - depths.0 * half).min(second * sign - depths.1 * half).min_element() > 0.0
                };
                if beyond(1.0) || beyond(-1.0) { (half * 2.0, half * 2.0) } else { (-half, half) }
            };
            let margin = PIXEL_MARGIN + if self.perspective { 0.0 } else { (most - least) * 1e-5 };
            (
                (least + half - margin).clamp(0.0, half * 2.0) as u32,
                (most + half + margin + 1.0).clamp(0.0, half * 2.0) as u32,
            )
        };
        let ((left, right), (top, bottom)) = (extent(0), extent(1));
        Some([left as usize, right as usize, top as usize, bottom as usize])
    }

    /// Seen along each axis, the box is a rectangle that a ray must pass between two corners of. That gives up to six
    /// planes, which need no clipping.
    #[inline]
    fn outline(&self, Cuboid { low, high }: Cuboid) -> Outline {
        let mut outline = Outline { lefts: [(0.0, 0.0); 6], rights: [(0.0, 0.0); 6], left_count: 0, right_count: 0 };
        // A component of the ray's direction, or of its start, as a function of pixels from the picture's middle.
        let middle = if self.perspective { self.forward } else { Vec3A::ZERO };
        let component = |axis: usize| Vec3A::new(self.steps[0][axis], self.steps[1][axis], middle[axis]);
        for (i, j) in [(0, 1), (1, 2), (2, 0)] {
            let (u, v) = (component(i), component(j));
            if !self.perspective {
                let (along, across) = (self.forward[i], self.forward[j]);
                let reach = ((high[i] - low[i]) * across.abs() + (high[j] - low[j]) * along.abs()) * 0.5;
                let off_centre = u * across
                    - v * along
                    - Vec3A::Z * ((low[i] + high[i]) * across - (low[j] + high[j]) * along) * 0.5;
                outline.keep(Vec3A::Z * reach - off_centre);
                outline.keep(Vec3A::Z * reach + off_centre);
                continue;
            }
            let side = |axis: usize| i32::from(low[axis] > 0.0) - i32::from(high[axis] < 0.0);
            let pick = |axis: usize, is_high: bool| if is_high { high[axis] } else { low[axis] };
            let (a, b) = (side(i), side(j));
            if a != 0 || b != 0 {
                // The corners farthest clockwise and farthest anticlockwise.
                let first = (pick(i, b > 0 || (b == 0 && a < 0)), pick(j, a < 0 || (a == 0 && b < 0)));
                let last = (pick(i, b < 0 || (b == 0 && a < 0)), pick(j, a > 0 || (a == 0 && b < 0)));
                outline.keep(v * first.0 - u * first.1);
                outline.keep(u * last.1 - v * last.0);
            }
        }
        outline
    }
}

/// Four planes, one in each lane. It dismisses most of a cell's portals for far less than projecting them.
pub struct Window {
    /// By axis.
    normals: [Vec4; 3],
    offsets: Vec4,
}

impl Window {
    #[inline(always)]
    pub fn admits(&self, Cuboid { low, high }: Cuboid) -> bool {
        let most = |axis: usize| (self.normals[axis] * low[axis]).max(self.normals[axis] * high[axis]);
        (most(0) + most(1) + most(2)).cmpge(self.offsets).all()
    }
}

/// The pixels that a box touches.
pub struct Shape<'a> {
    view: &'a View,
    cuboid: Cuboid,
    columns: Row,
    pub rows: Range<usize>,
    is_large: bool,
    /// Most boxes are dismissed before it is needed.
    outline: Option<Outline>,
}

impl Shape<'_> {
    /// Those of a band's pixels that the box touches, if there are any.
    #[inline(always)]
    pub fn cut(&mut self, band: usize, pixels: Band) -> Option<Band> {
        let row = |at: usize| if self.rows.contains(&(band * BAND + at)) { self.columns } else { 0 };
        let mut pixels = combined(pixels, [row(0), row(1), row(2), row(3)], |a, b| a & b);
        if self.is_large && flattened(pixels) != 0 {
            let outline = self.outline.get_or_insert_with(|| self.view.outline(self.cuboid));
            pixels = combined(pixels, outline.spans(band * BAND), |a, b| a & b);
        }
        (flattened(pixels) != 0).then_some(pixels)
    }
}

/// Edges as the slope and offset of x against y, in pixels from the picture's middle.
struct Outline {
    lefts: [(f32, f32); 6],
    rights: [(f32, f32); 6],
    left_count: usize,
    right_count: usize,
}

impl Outline {
    /// Keeps the pixels in which `edge · (x, y, 1)` is somewhere not negative.
    #[inline(always)]
    fn keep(&mut self, edge: Vec3A) {
        // A level edge is tipped a little, and moved out by as much.
        let least = (edge.y.abs() * 1e-5 + edge.z.abs() * 1e-7).max(1e-30);
        let across = if edge.x.abs() < least { least } else { edge.x };
        let offset = edge.z + edge.y.max(0.0) + (edge.x.abs() + edge.y.abs()) * PIXEL_MARGIN + least * WIDTH as f32;
        let line = (-edge.y / across, -offset / across);
        if across > 0.0 {
            self.lefts[self.left_count] = line;
            self.left_count += 1;
        } else {
            self.rights[self.right_count] = line;
            self.right_count += 1;
        }
    }

    /// The pixels of a band.
    #[inline(always)]
    fn spans(&self, first_row: usize) -> Band {
        let ys = Vec4::new(0.0, 1.0, 2.0, 3.0) + (first_row as i32 as f32 - HALF_SIZE[1]);
        let (half, at) = (Vec4::splat(HALF_SIZE[0]), |&(slope, offset): &(f32, f32)| ys * slope + offset);
        let starts = self.lefts[..self.left_count].iter().map(at).fold(-half, Vec4::max).min(half);
        let ends = self.rights[..self.right_count].iter().map(at).fold(half, Vec4::min).max(-half - 1.0);
        // Between 256 and 512 a float's leading bits are its whole part, which is quicker than converting it.
        let whole = |places: Vec4| bytemuck::cast::<Vec4, [u32; 4]>(places + (256.0 + HALF_SIZE[0]));
        let (starts, ends) = (whole(starts), whole(ends + 1.0));
        let span = |row: usize| coverage::span((starts[row] >> 15 & 0xFF) as usize, (ends[row] >> 15 & 0xFF) as usize);
        [span(0), span(1), span(2), span(3)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pierces(cuboid: Cuboid, (start, direction): (Vec3A, Vec3A)) -> bool {
        let (a, b) = ((cuboid.low - start) / direction, (cuboid.high - start) / direction);
        a.min(b).max_element().max(0.0) <= a.max(b).min_element()
    }

    #[test]
    fn a_box_gets_every_pixel_that_it_touches_and_few_more() {
        let space = Space { voxel: 1.0, turn: [1.0, 0.0], corner: [0.0; 3], slots: [1; 3] };
        let (mut random, mut drawn_total, mut touched_total) = (fastrand::Rng::with_seed(5), 0, 0);
        for case in 0..400 {
            let mut vector = |scale: f32| Vec3A::from_array([(); 3].map(|()| (random.f32() * 2.0 - 1.0) * scale));
            let (centre, half) = (vector(12.0), vector(6.0).abs() + 0.05);
            let forward = if case % 5 == 0 { Vec3A::NEG_Z } else { centre + vector(9.0) }.as_dvec3().into();
            let lens = if case % 2 == 0 { Camera::perspective } else { Camera::orthographic };
            let view = View::new(&lens([0.0; 3], forward, [0.0, 1.0, 0.0], 50.0, 1.7, 0.0), &space).unwrap();
            let (cuboid, mut drawn) = (Cuboid { low: centre - half, high: centre + half }, Coverage::EMPTY);
            view.add_touched(cuboid, &Coverage::FULL, &mut drawn);
            for (x, y) in (0..WIDTH).flat_map(|x| (0..HEIGHT).map(move |y| (x, y))) {
                let corners = [(0, 0), (1, 0), (0, 1), (1, 1)];
                let touched =
                    corners.iter().any(|(dx, dy)| pierces(cuboid, view.ray((x + dx) as f32, (y + dy) as f32)));
                let is_drawn = drawn.row(y) >> x & 1 == 1;
                assert!(is_drawn || !touched, "case {case} misses pixel {x}, {y}");
                if view.depths(cuboid).0 > 0.0 || view.perspective {
                    (drawn_total, touched_total) =
                        (drawn_total + u32::from(is_drawn), touched_total + u32::from(touched));
                }
            }
        }
        assert!(drawn_total < touched_total + touched_total / 50, "{drawn_total} for {touched_total}");
    }
}
