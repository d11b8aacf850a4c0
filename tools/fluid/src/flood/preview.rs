//! The pictures that an artist judges a bake by: a few frames side by side, or the whole clip as an animation.

use anyhow::Result;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Camera, View};
use bakehouse_preview::{Canvas, Colour, encode_animation, shade};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::Flood;
use crate::camera::{ReferenceView, WaterImage, cameras_aside, ray_through};
use crate::measure::FrameError;
use crate::surface::Surface;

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
/// The side of the checker texture's squares, as a fraction of the flood's size.
const CHECKER_FRACTION: f32 = 0.03;
/// The pictures of an animation that are drawn at once.
const PICTURES_PER_BATCH: usize = 16;
/// How long an animation rests on its last frame.
const LAST_FRAME_SECONDS: f64 = 0.5;

const WATER: Colour = [90, 180, 255];
const FRAME_MESH: Colour = [245, 245, 245];
const EMITTER: Colour = [255, 230, 40];
const SET: Colour = [150, 143, 130];
const NO_ERROR: Vec3 = Vec3::new(20.0, 60.0, 110.0);
const FULL_ERROR: Vec3 = Vec3::new(255.0, 60.0, 30.0);
const WRONG_PIXEL: Colour = [255, 230, 40];
const HOLE_PIXEL: Colour = [255, 0, 255];
const PATCHES: [Colour; 6] =
    [[90, 180, 255], [255, 190, 90], [140, 220, 130], [220, 150, 240], [250, 130, 130], [110, 225, 215]];

/// One view of the simulation and the bake, over the set.
struct Scene<'a> {
    flood: &'a Flood<'a>,
    reference: ReferenceView,
    baked: &'a Surface,
    baked_image: WaterImage,
    backdrop: Vec<Colour>,
}

/// A PNG with a row for the worst frame and for three others.
pub(super) fn draw_stills(flood: &Flood) -> Result<Vec<u8>> {
    let errors = &flood.report.frames;
    let worst = errors.iter().position(|frame| frame.seconds == flood.report.worst_frame.seconds).unwrap_or(0);
    let mut shown: Vec<usize> = SHOWN_SIXTHS.iter().map(|sixths| errors.len() * sixths / 6).chain([worst]).collect();
    shown.sort();
    shown.dedup();

    let rows: Vec<_> = shown.into_par_iter().map(|frame| draw_row(flood, frame, frame == worst)).collect();
    Canvas::sheet(&rows.into_iter().collect::<Result<Vec<_>>>()?).png()
}

/// An animated PNG of every frame, and of the moment halfway to the next.
pub(super) fn draw_animation(flood: &Flood) -> Result<Vec<u8>> {
    let frames = flood.source.frames();
    let count = 2 * frames.len() - 1;
    let draw = |picture: usize| {
        let frame = picture / 2;
        let seconds =
            frames.get(frame + 1).map_or(LAST_FRAME_SECONDS, |next| (next.seconds - frames[frame].seconds) / 2.0);
        Ok((draw_moment(flood, frame, (picture % 2) as f32 * 0.5)?, seconds))
    };
    let draw_batch =
        |first: usize| (first..count.min(first + PICTURES_PER_BATCH)).into_par_iter().map(draw).collect::<Vec<_>>();
    encode_animation(count, (0..count).step_by(PICTURES_PER_BATCH).flat_map(draw_batch))
}

/// One frame's panels, each with its caption.
fn draw_row(flood: &Flood, frame: usize, is_worst: bool) -> Result<Vec<(String, Canvas)>> {
    let baked = flood.water.play(frame, 0.0);
    let simulated = &flood.source.read_all_water(frame)?.surface;
    let camera = flood.source.camera(frame);
    let scene = Scene::new(flood, camera, simulated, &baked);
    let mut bake_panel = scene.draw_water(&scene.baked_image, |_| WATER);
    draw_emitters(&mut bake_panel, flood, frame, &scene.reference.view);
    let part_panel =
        scene.draw_water(&scene.baked_image, |pixel| part_colour(flood, scene.baked_image.triangles[pixel] as usize));
    let full_red_m = (flood.report.error_m * FULL_RED_MEAN_ERRORS).max(flood.source.size * MIN_FULL_RED_FRACTION);

    let FrameError { frame: number, flaws, error_m, .. } = flood.report.frames[frame];
    Ok(vec![
        (
            format!("Frame {number}{}: simulation", if is_worst { " (worst)" } else { "" }),
            scene.draw_water(&scene.reference.image, |_| WATER),
        ),
        (format!("Bake: {:.1}% wrong, {} in holes", flaws.wrong_pixels * 100.0, flaws.hole_pixels), bake_panel),
        ("Patches and cells; the frame's mesh is white".to_owned(), part_panel),
        (
            format!("Error {:.1} mm; red {:.0} mm, yellow wrong, pink holes", error_m * 1e3, full_red_m * 1e3),
            scene.draw_errors(full_red_m),
        ),
    ])
}

/// One picture of the animation, some fraction of the way from a frame to the next.
fn draw_moment(flood: &Flood, frame: usize, phase: f32) -> Result<Canvas> {
    let source = &flood.source;
    let baked = flood.water.play(frame, phase);
    let simulated = &source.read_all_water(frame)?.surface;
    let next_camera = source.camera(frame + 1).filter(|_| phase > 0.0);
    let camera =
        source.camera(frame).map(|camera| next_camera.map_or(camera, |next| blend_cameras(camera, next, phase)));
    let [aside, _] = cameras_aside(camera, flood.water.main_bounds, source);

    let uvs = flood.water.uvs(frame);
    let [ahead, aside] = [camera, Some(aside)].map(|camera| Scene::new(flood, camera, simulated, &baked));
    let number = source.frames()[frame].number;
    Ok(Canvas::sheet(&[vec![
        (format!("Frame {number}: simulation"), ahead.draw_water(&ahead.reference.image, |_| WATER)),
        ("Bake".to_owned(), ahead.draw_checker(&uvs)),
        ("Bake from aside".to_owned(), aside.draw_checker(&uvs)),
    ]]))
}

fn blend_cameras(from: Camera, to: Camera, phase: f32) -> Camera {
    let forward = from.forward.lerp(to.forward, phase).normalize_or(from.forward);
    let up = from.up.lerp(to.up, phase).reject_from_normalized(forward).normalize_or(from.up);
    Camera { eye: from.eye.lerp(to.eye, phase), forward, up, ..from }
}

impl<'a> Scene<'a> {
    fn new(flood: &'a Flood<'a>, camera: Option<Camera>, simulated: &Surface, baked: &'a Surface) -> Self {
        let source = &flood.source;
        let reference = ReferenceView::new(camera, flood.water.main_bounds, simulated, PIXELS, source);
        let view = &reference.view;
        let trace_colour = |pixel: usize| {
            let (start, direction) = ray_through(view, pixel);
            let hit = source.set_tracer.nearest(&Ray::new(start, direction));
            hit.map_or([0; 3], |hit| shade(SET, source.set.area_normal(hit.triangle as usize), direction))
        };
        let backdrop = (0..view.width * view.height).map(trace_colour).collect();
        Self { flood, baked_image: reference.draw(baked), reference, baked, backdrop }
    }

    /// The set shows wherever `colour` gives none for a pixel.
    fn draw_pixels(&self, colour: impl Fn(usize) -> Option<Colour>) -> Canvas {
        let View { width, height, .. } = self.reference.view;
        Canvas::from_fn(width, height, |x, y| colour(y * width + x).unwrap_or(self.backdrop[y * width + x]))
    }

    /// Shades some water by its own normals.
    fn draw_water(&self, image: &WaterImage, pixel_colour: impl Fn(usize) -> Colour) -> Canvas {
        let sight_line = |pixel: usize| ray_through(&self.reference.view, pixel).1;
        self.draw_pixels(|pixel| {
            image.depths[pixel].is_finite().then(|| shade(pixel_colour(pixel), image.normals[pixel], sight_line(pixel)))
        })
    }

    /// `uvs` has one for each vertex of the bake.
    fn draw_checker(&self, uvs: &[Vec2]) -> Canvas {
        let squares = self.flood.water.uv_size_m() / (self.flood.source.size * CHECKER_FRACTION);
        self.draw_water(&self.baked_image, |pixel| {
            let uv = self.baked_image.point(pixel, self.baked).map_or(Vec2::ZERO, |point| point.blend(uvs));
            checker(WATER, (uv * squares).as_usizevec2().element_sum())
        })
    }

    fn draw_errors(&self, full_red_m: f32) -> Canvas {
        let errors = self.reference.pixel_errors(&self.baked_image);
        self.draw_pixels(|pixel| match errors[pixel]? {
            _ if self.reference.is_hole(pixel, &self.baked_image) => Some(HOLE_PIXEL),
            _ if self.reference.is_wrong(pixel, &self.baked_image) => Some(WRONG_PIXEL),
            error => {
                Some(NO_ERROR.lerp(FULL_ERROR, (error / full_red_m).min(1.0)).to_array().map(|channel| channel as u8))
            }
        })
    }
}

/// A line from each emitter, in the direction of its spray and as long as its strength.
fn draw_emitters(panel: &mut Canvas, flood: &Flood, frame: usize, view: &View) {
    for emitter in &flood.effects.emitters {
        let position = emitter.positions[frame];
        let spray = emitter.rotations[frame] * Vec3::Y * emitter.strengths[frame];
        let from = view.relative(position);
        let to = view.relative(position + spray * flood.source.size * EMITTER_LINE_FRACTION);
        if from.z.min(to.z) > 0.0 {
            panel.line(view.pixel(from), view.pixel(to), EMITTER);
        }
    }
}

/// On the sheet, a chequerboard of cells in the colour of the triangle's patch.
fn part_colour(flood: &Flood, triangle: usize) -> Colour {
    let grid = flood.water.sheet.as_ref().map(|sheet| &sheet.grid);
    let Some(grid) = grid.filter(|grid| triangle < grid.triangle_count()) else { return FRAME_MESH };
    let cell = triangle / 2;
    let column = cell / (grid.rows - 1);
    let row = cell % (grid.rows - 1);
    let patch = grid.patches.iter().rposition(|patch| patch.columns.contains(&column) && patch.rows.contains(&row));
    checker(PATCHES[patch.unwrap_or(0) % PATCHES.len()], column + row)
}

/// Every other square is a third darker.
fn checker(colour: Colour, square: usize) -> Colour {
    if square.is_multiple_of(2) { colour } else { colour.map(|channel| channel / 3 * 2) }
}
