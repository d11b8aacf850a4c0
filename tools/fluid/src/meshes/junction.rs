//! Cuts the splash out of a frame's water, and joins it to the sheet.
//!
//! The further the water stands out from the sheet, the more of its own shape and shading it keeps. Where it barely does,
//! it takes the sheet's normals and dips under it. So the join has no crease, and a splash grows out of the sheet and
//! sinks back into it, where a threshold would make it pop.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::smoothstep;
use glam::Vec3;

use super::clip;
use crate::drape::{Gaps, Sheet};
use crate::projection::Projection;
use crate::source::{Source, label_bodies};
use crate::surface::{Surface, SurfacePoint, TracedSurface};

/// The splash begins where the water stands this many cells out from the sheet. The other lengths are multiples of it.
const START_CELLS: f32 = 0.06;
/// From this height on, the water has its own shape.
const FULL_HEIGHT: f32 = 3.0;
/// A bump that is nowhere higher than the first of these is left out, and one that reaches the second is whole.
const PEAK_HEIGHTS: [f32; 2] = [5.0, 8.0];
/// How far the splash's edge lies under the sheet, so that simplifying it opens no gap.
const EDGE_DEPTH: f32 = 1.0;
/// The error that simplifying may add without need.
const TOLERANCE: f32 = 1.0;
/// The splash comes out of the sheet at about this share of its own shape, and has the sheet's normals until then.
const EMERGING_SHARE: f32 = 0.3;

/// The sheet in one frame, without its dry triangles.
pub struct SheetFrame {
    pub traced: TracedSurface,
    /// Back along the rays.
    backward: Vec3,
    /// The height at which the splash begins, in metres.
    start_height: f32,
}

/// In metres.
pub fn simplifying_tolerance(projection: &Projection) -> f32 {
    projection.cell_side * START_CELLS * TOLERANCE
}

impl SheetFrame {
    pub fn new(mut sheet: Surface, gaps: &Gaps, projection: &Projection) -> Self {
        let mut is_dry = gaps.is_dry.iter();
        sheet.mesh.triangles.retain(|_| is_dry.next() != Some(&true));
        let start_height = projection.cell_side * START_CELLS;
        Self { traced: sheet.traced(), backward: projection.basis().backward(), start_height }
    }

    /// The same of a sheet that has no keys yet.
    pub fn draped(sheet: &Sheet, projection: &Projection) -> Self {
        Self::new(sheet.to_surface(&projection.grid), &sheet.gaps, projection)
    }

    /// For a point of a splash, the place on the sheet that it is joined to, and how firmly, from 0 to 1.
    pub fn find_attachment(&self, position: Vec3) -> Option<(SurfacePoint, f32)> {
        let full_height = self.start_height * FULL_HEIGHT;
        let (point, _) = self.traced.closest(position, full_height)?;
        let sheet = &self.traced.surface;
        let height = (position - sheet.position_at(&point)).dot(sheet.normal_at(&point));
        Some((point, smoothstep(full_height, 0.0, height)))
    }

    fn max_height(&self) -> f32 {
        self.start_height * PEAK_HEIGHTS[1]
    }

    /// How far a point is outside the sheet, up to [`Self::max_height`]; below zero inside it. The sheet is open below, so
    /// what lies under it counts as outside all the same if `is_in_view` says that the camera sees it there.
    fn measure_height(&self, position: Vec3, is_in_view: impl Fn() -> bool) -> f32 {
        let sheet = &self.traced.surface;
        let closest = self.traced.closest(position, self.max_height());
        let distance = closest.map_or(self.max_height(), |(_, distance)| distance);
        let is_under = || self.traced.tracer.nearest(&Ray::new(position, self.backward)).is_some_and(|hit| !hit.front);
        let is_inside = match closest {
            Some((point, _)) if distance < self.start_height => {
                (position - sheet.position_at(&point)).dot(sheet.normal_at(&point)) < 0.0
            }
            _ => is_under() && !is_in_view(),
        };
        if is_inside { -distance } else { distance }
    }
}

/// The water that stands out from the sheet. `exposure` is below zero at the vertices that the set hides.
pub fn cut_out_splash(
    water: &Surface,
    mut exposure: Vec<f32>,
    sheet: &SheetFrame,
    eye: Option<Vec3>,
    source: &Source,
) -> Surface {
    let start_height = sheet.start_height;
    let mut is_needed = vec![false; exposure.len()];
    for triangle in
        water.mesh.triangles.iter().filter(|triangle| triangle.iter().any(|&corner| exposure[corner as usize] > 0.0))
    {
        triangle.iter().for_each(|&corner| is_needed[corner as usize] = true);
    }
    let measure = |((&position, normal), is_needed): ((&Vec3, &Vec3), bool)| {
        let sees = |eye: Vec3| {
            let sight_line = Ray { far: 1.0, ..Ray::new(eye, position - eye) };
            normal.dot(sight_line.direction) < 0.0
                && !sheet.traced.tracer.is_blocked(&sight_line)
                && !source.set_tracer.is_blocked(&sight_line)
        };
        if is_needed { sheet.measure_height(position, || eye.is_some_and(sees)) } else { 0.0 }
    };
    let heights: Vec<f32> = water.mesh.positions.iter().zip(&water.normals).zip(is_needed).map(measure).collect();
    for (exposure, height) in exposure.iter_mut().zip(&heights) {
        *exposure = exposure.min(height - start_height);
    }
    let (mut splash, heights) = clip::keep_positive(water, &exposure, &heights);

    let (labels, count) = label_bodies(&splash.mesh.triangles, heights.len());
    let mut peaks = vec![0.0f32; count];
    for (&label, &height) in labels.iter().zip(&heights) {
        peaks[label as usize] = peaks[label as usize].max(height);
    }
    let strength =
        |vertex: usize| smoothstep(start_height * PEAK_HEIGHTS[0], sheet.max_height(), peaks[labels[vertex] as usize]);
    splash.mesh.triangles.retain(|triangle| strength(triangle[0] as usize) > 0.0);

    for (vertex, (position, normal)) in splash.mesh.positions.iter_mut().zip(&mut splash.normals).enumerate() {
        let share = strength(vertex) * smoothstep(start_height, start_height * FULL_HEIGHT, heights[vertex]);
        if share < 1.0
            && strength(vertex) > 0.0
            && let Some((point, _)) = sheet.traced.closest(*position, sheet.max_height())
        {
            let sheet_normal = sheet.traced.surface.normal_at(&point);
            let under_sheet = sheet.traced.surface.position_at(&point) - sheet_normal * start_height * EDGE_DEPTH;
            *position = under_sheet.lerp(*position, share);
            *normal = sheet_normal.lerp(*normal, smoothstep(EMERGING_SHARE, 1.0, share)).normalize_or(*normal);
        }
    }
    splash
}
