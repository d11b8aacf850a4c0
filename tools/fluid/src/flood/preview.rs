//! The picture that an artist judges a bake by: simulation, bake, grid and error, for a few frames.

use anyhow::Result;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{DepthImage, Mesh, View};
use bakehouse_preview::{Canvas, Colour, shade};
use glam::Vec3;
use rayon::prelude::*;

use super::Flood;
use crate::camera::ReferenceView;
use crate::measure::FrameError;
use crate::projection::Grid;
use crate::source::Source;

/// In each panel. Four of them are as wide as a 1080p screen.
const PIXELS: usize = 480 * 270;
/// The frames that are shown beside the worst, in sixths of the clip: the middle of each third.
const SHOWN_SIXTHS: [usize; 3] = [1, 3, 5];
/// The error that is drawn in full red, in mean errors of the clip. All rows share it, so that they can be compared.
const FULL_RED_MEAN_ERRORS: f32 = 5.0;
/// Its lower limit, as a fraction of the flood's size, so that a nearly exact bake does not look red.
const MIN_FULL_RED_FRACTION: f32 = 1e-4;
/// The length of the line for an emitter at full strength, as a fraction of the flood's size.
const EMITTER_LINE_FRACTION: f32 = 0.03;

const WATER: Colour = [90, 180, 255];
const EMITTER: Colour = [255, 230, 40];
const SET: Colour = [150, 143, 130];
const NO_ERROR: Vec3 = Vec3::new(20.0, 60.0, 110.0);
const FULL_ERROR: Vec3 = Vec3::new(255.0, 60.0, 30.0);
const PATCHES: [Colour; 6] =
    [[90, 180, 255], [255, 190, 90], [140, 220, 130], [220, 150, 240], [250, 130, 130], [110, 225, 215]];

/// The set as one view sees it, which the water is drawn over.
struct Backdrop<'a> {
    view: &'a View,
    colours: Vec<Colour>,
}

/// A PNG with a row for the worst frame and for three others.
pub(super) fn draw_preview(flood: &Flood) -> Result<Vec<u8>> {
    let errors = &flood.report.frames;
    let worst = errors.iter().position(|frame| frame.seconds == flood.report.worst_frame.seconds).unwrap_or(0);
    let mut shown: Vec<usize> = SHOWN_SIXTHS.iter().map(|sixths| errors.len() * sixths / 6).chain([worst]).collect();
    shown.sort();
    shown.dedup();

    let rows: Vec<_> = shown.into_par_iter().map(|frame| draw_row(flood, frame, frame == worst)).collect();
    Canvas::sheet(&rows.into_iter().collect::<Result<Vec<_>>>()?).png()
}

/// One frame's panels, each with its caption.
fn draw_row(flood: &Flood, frame: usize, is_worst: bool) -> Result<Vec<(String, Canvas)>> {
    let source = &flood.source;
    let simulated = source.read_surface(frame)?;
    let baked = flood.mesh.play_frame(frame);
    let reference = ReferenceView::new(source.camera(frame), flood.mesh.bounds, &simulated, PIXELS, source);
    let baked_image = reference.draw(&baked);
    let backdrop = Backdrop::new(&reference.view, source);

    let simulation_panel = backdrop.draw_mesh(&simulated, &reference.image, |_| WATER);
    let mut bake_panel = backdrop.draw_mesh(&baked, &baked_image, |_| WATER);
    draw_emitters(&mut bake_panel, flood, frame, &reference.view);
    let patch_panel = backdrop.draw_mesh(&baked, &baked_image, |triangle| cell_colour(&flood.mesh.grid, triangle));

    let full_red_m = (flood.report.error_m * FULL_RED_MEAN_ERRORS).max(source.size * MIN_FULL_RED_FRACTION);
    let errors = reference.pixel_errors(&baked_image, source.size);
    let error_panel = backdrop.draw_pixels(|pixel| errors[pixel].map(|error| error_colour(error / full_red_m)));

    let FrameError { frame: number, silhouette_iou, error_m, .. } = flood.report.frames[frame];
    Ok(vec![
        (format!("Frame {number}{}: simulation", if is_worst { " (worst)" } else { "" }), simulation_panel),
        (format!("Bake: silhouette {silhouette_iou:.3}"), bake_panel),
        ("Patches and cells".to_owned(), patch_panel),
        (format!("Error {:.1} mm; red is {:.1} mm", error_m * 1e3, full_red_m * 1e3), error_panel),
    ])
}

impl<'a> Backdrop<'a> {
    fn new(view: &'a View, source: &Source) -> Self {
        let trace_colour = |pixel: usize| {
            let (start, direction) = view.ray(pixel % view.width, pixel / view.width);
            let hit = source.set_tracer.nearest(&Ray::new(start, direction));
            hit.map_or([0; 3], |hit| shade(SET, source.set.area_normal(hit.triangle as usize), direction))
        };
        Self { view, colours: (0..view.width * view.height).map(trace_colour).collect() }
    }

    /// The set shows wherever `colour` gives none for a pixel.
    fn draw_pixels(&self, colour: impl Fn(usize) -> Option<Colour>) -> Canvas {
        Canvas::from_fn(self.view.width, self.view.height, |x, y| {
            let pixel = y * self.view.width + x;
            colour(pixel).unwrap_or(self.colours[pixel])
        })
    }

    /// Shades a mesh whose depth image is already drawn.
    fn draw_mesh(&self, mesh: &Mesh, image: &DepthImage, triangle_colour: impl Fn(usize) -> Colour) -> Canvas {
        self.draw_pixels(|pixel| {
            let triangle = image.depths[pixel].is_finite().then_some(image.triangles[pixel] as usize)?;
            let (_, sight_line) = self.view.ray(pixel % self.view.width, pixel / self.view.width);
            Some(shade(triangle_colour(triangle), mesh.area_normal(triangle), sight_line))
        })
    }
}

/// A line from each emitter, in the direction of its spray and as long as its strength.
fn draw_emitters(panel: &mut Canvas, flood: &Flood, frame: usize, view: &View) {
    for emitter in &flood.emitters {
        let position = emitter.positions[frame];
        let spray = emitter.rotations[frame] * Vec3::Y * emitter.strengths[frame];
        let from = view.relative(position);
        let to = view.relative(position + spray * flood.source.size * EMITTER_LINE_FRACTION);
        if from.z.min(to.z) > 0.0 {
            panel.line(view.pixel(from), view.pixel(to), EMITTER);
        }
    }
}

/// A chequerboard in the colour of the triangle's patch, with every other cell a third darker.
fn cell_colour(grid: &Grid, triangle: usize) -> Colour {
    let cell = triangle / 2;
    let column = cell / (grid.rows - 1);
    let row = cell % (grid.rows - 1);
    let patch = grid.patches.iter().rposition(|patch| patch.columns.contains(&column) && patch.rows.contains(&row));
    let colour = PATCHES[patch.unwrap_or(0) % PATCHES.len()];
    if (column + row).is_multiple_of(2) { colour } else { colour.map(|channel| channel / 3 * 2) }
}

/// From blue at 0 to red at 1 and above.
fn error_colour(fraction: f32) -> Colour {
    NO_ERROR.lerp(FULL_ERROR, fraction.min(1.0)).to_array().map(|channel| channel as u8)
}
