//! One frame's water as a smooth heightfield in ray space, several times finer than the grid.
//!
//! The water's sides are upright or overhang, so parallel rays miss them. Blurring turns each into a ramp from the
//! water's top down to its foot, on which lines of the grid can be placed.

use bakehouse_geometry::{Bounds, DepthImage, HeightMap, Mesh};
use glam::{IVec2, Vec2, Vec3};

use super::bulk;
use super::window::Window;
use crate::projection::{Coverage, Projection, RayBasis};
use crate::source::Source;

/// Samples across and along a typical cell. More find narrower features, and take longer.
const SAMPLES_PER_CELL: Vec2 = Vec2::new(3.0, 4.0);
/// A typical frame has no more samples than this. A finer grid then gets its detail from the rays alone.
const MAX_TYPICAL_SAMPLES: f32 = 250_000.0;
/// Nor fewer than this, so that a coarse grid still finds the water's outline.
const MIN_TYPICAL_SAMPLES: f32 = 4000.0;
/// A frame that would have more than this many times the typical samples is sampled more coarsely.
const MAX_SAMPLES_RATIO: f32 = 8.0;
/// They set the width of a ramp.
const BLUR_PASSES: usize = 3;
/// The wetness at the foot of a ramp. Below it the ground is dry.
pub const SHORE_WETNESS: f32 = 0.12;
/// The foot of a rounded side is the lowest of the underside within this many samples of it.
const FOOT_RADIUS: IVec2 = IVec2::splat(2);
/// A step from one sample to the next that is higher than this many cells is the side of a spire.
const MIN_SPIRE_CELLS: f32 = 2.0;
/// The samples round the water that the blur and the layout need.
const MARGIN: i32 = BLUR_PASSES as i32 + 3;

/// The surface that the grid is planned on.
pub struct Heightfield {
    pub window: Window,
    /// Over dry ground, the level of the feet around it.
    pub heights: Vec<f32>,
    /// The blurred outline: 1 on the water, and 0 on dry ground.
    pub wetness: Vec<f32>,
}

/// The water along each ray, before it is blurred.
pub(super) struct Spans<'a> {
    pub window: Window,
    pub basis: RayBasis,
    pub source: &'a Source<'a>,
    /// Negative infinity where a ray has no water.
    pub tops: Vec<f32>,
    /// Infinite there, and where the water has no underside.
    pub bottoms: Vec<f32>,
}

impl Heightfield {
    /// `None` if the sheet has nothing to cover.
    pub fn draw(water: &Mesh, projection: &Projection, source: &Source) -> Option<Self> {
        let mut spans = Spans::draw(water, projection, source)?;
        match projection.coverage {
            Coverage::Bulk => bulk::remove_thin_water(&mut spans, projection),
            Coverage::Envelope => spans.widen_spires(projection.cell_side * MIN_SPIRE_CELLS),
            Coverage::Airborne => {}
        }
        spans.tops.iter().any(|top| top.is_finite()).then(|| Self::smooth(spans))
    }

    fn smooth(Spans { window, mut tops, bottoms: mut feet, .. }: Spans) -> Self {
        window.erode(&mut feet, FOOT_RADIUS);
        for (foot, &top) in feet.iter_mut().zip(&tops) {
            *foot = foot.min(top);
        }
        window.fill_gaps(&mut feet);

        let mut wetness: Vec<f32> = tops.iter().map(|top| f32::from(top.is_finite())).collect();
        for top in tops.iter_mut().filter(|top| !top.is_finite()) {
            *top = 0.0;
        }
        for values in [&mut tops, &mut feet, &mut wetness] {
            window.blur(values, BLUR_PASSES);
        }

        // Dividing by the wetness leaves the mean over the wet samples alone.
        let mut heights = feet;
        for (index, &wetness) in wetness.iter().enumerate().filter(|(_, wetness)| **wetness > 0.0) {
            let rise = ((wetness - SHORE_WETNESS) / (1.0 - SHORE_WETNESS)).max(0.0);
            heights[index] += (tops[index] / wetness - heights[index]) * rise;
        }
        Self { window, heights, wetness }
    }

    /// Each sample in the source's space.
    pub fn points(&self, basis: &RayBasis) -> Vec<Vec3> {
        let position = |index: usize| self.window.position(self.window.coordinates(index));
        self.heights
            .iter()
            .enumerate()
            .map(|(index, &height)| basis.unproject(position(index).extend(height)))
            .collect()
    }
}

impl<'a> Spans<'a> {
    fn draw(water: &Mesh, projection: &Projection, source: &'a Source<'a>) -> Option<Self> {
        let basis = projection.basis();
        let positions = water.positions.iter().map(|&position| basis.project(position)).collect();
        let mesh = Mesh { positions, triangles: water.triangles.clone() };
        let window = choose_window(Some(mesh.bounds()).filter(|bounds| !bounds.is_empty())?, projection);

        let from_below = |faces_up: bool| {
            let is_drawn = |triangle: usize| (mesh.area_normal(triangle).z > 0.0) == faces_up;
            DepthImage::draw_where(&mesh, &window.view(Vec3::Z), is_drawn).depths
        };
        let tops = match projection.coverage {
            Coverage::Envelope | Coverage::Airborne => HeightMap::draw(&mesh, &window.view(Vec3::NEG_Z)).heights,
            // The top of the lowest water on each ray, which lies under any lip, jet or drop.
            Coverage::Bulk => {
                from_below(true).into_iter().map(|top| if top.is_finite() { top } else { f32::NEG_INFINITY }).collect()
            }
        };
        Some(Self { window, basis, source, tops, bottoms: from_below(false) })
    }

    /// Moves each cliff that is higher than `min_height_m` out by a sample, so that the blur does not cut spires short.
    fn widen_spires(&mut self, min_height_m: f32) {
        let mut highest = self.tops.clone();
        self.window.dilate(&mut highest, IVec2::ONE);
        for (top, highest) in self.tops.iter_mut().zip(highest) {
            if top.is_finite() && highest - *top > min_height_m {
                *top = highest;
            }
        }
    }

    /// The point at some height on a sample's ray, in the source's space.
    pub fn point(&self, index: usize, height: f32) -> Vec3 {
        self.basis.unproject(self.window.position(self.window.coordinates(index)).extend(height))
    }
}

fn choose_window(bounds: Bounds, projection: &Projection) -> Window {
    let wanted_samples = projection.grid.vertex_count() as f32 * SAMPLES_PER_CELL.element_product();
    let typical_samples = wanted_samples.clamp(MIN_TYPICAL_SAMPLES, MAX_TYPICAL_SAMPLES);
    let mut step = projection.cell_size / SAMPLES_PER_CELL * (wanted_samples / typical_samples).sqrt();

    // The lattice's coordinates must also stay whole numbers in 32-bit floats.
    let reach = bounds.min.abs().max(bounds.max.abs()).truncate();
    while (bounds.size().truncate() / step + 2.0 * MARGIN as f32).element_product()
        > typical_samples * MAX_SAMPLES_RATIO
        || (reach / step).max_element() * f32::EPSILON > 1.0
    {
        step *= 2.0;
    }
    Window::around(bounds.min.truncate(), bounds.max.truncate(), step, IVec2::splat(MARGIN))
}
