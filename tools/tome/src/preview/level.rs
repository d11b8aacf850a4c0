//! A plan of the level with what one camera sees, beside that camera's view and depth buffer.

use anyhow::Result;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, View};
use bakehouse_model::Pose;
use bakehouse_preview::{Canvas, Colour, shade};
use bakehouse_tome_query::{Camera, DepthBuffer, Scratch, Tome};
use glam::Vec3;

use super::camera::find_camera;
use super::{BACKGROUND, CULLED, FRUSTUM, PICTURE_HEIGHT, PICTURE_WIDTH, REPORTED, draw_depths, lay_out, plan_view};
use crate::ground_truth::GroundTruth;
use crate::verify::{closed_gates, match_objects};

/// The plan frames the walls, which are the occluders that are steeper than this: about 45 degrees.
const MAX_WALL_NORMAL_Y: f32 = 0.7;
/// It also shows at least this much around the camera.
const MIN_EYE_SURROUND_M: f32 = 2.0;
/// The length of the frustum's edges in diagonals of what the plan shows.
const FRUSTUM_EDGE_LENGTH: f32 = 1.5;

/// An object that the camera sees, and the tome does not report.
const LOST: Colour = [255, 60, 50];
/// Added to each channel of an object's colour where the plan cuts it.
const SECTION_BRIGHTENING: u8 = 35;

/// A PNG of a level that was read in this pose.
pub fn draw_level(truth: &GroundTruth, tome: &Tome, camera: Option<Camera>, pose: Pose) -> Result<Vec<u8>> {
    let level = truth.level;
    let camera = camera.unwrap_or_else(|| find_camera(truth));
    let mut scratch = Scratch::new(tome, Scratch::DEFAULT_CELLS);
    let visibility = tome.query(&camera, &closed_gates(level, tome, pose), &mut scratch)?;
    let mut depth = DepthBuffer::new();
    visibility.draw_depth(&mut depth);

    let targets = match_objects(level, tome)?;
    let mut object_colours = vec![CULLED; level.objects.len()];
    for line in truth.draw(&camera, PICTURE_WIDTH * PICTURE_HEIGHT) {
        object_colours[line.object as usize] = LOST;
    }
    for object in visibility.objects() {
        object_colours[targets[object.index as usize] as usize] = REPORTED;
    }
    let view = truth.view(&camera, PICTURE_WIDTH * PICTURE_HEIGHT);
    let renderer = PreviewRenderer { truth, object_colours, camera, view };

    let reported = visibility.objects().len();
    let title = format!("Plan at eye height: {reported} of {} objects reported, in green", tome.object_count());
    let view_title = "The camera's view; a lost object would be red".to_owned();
    lay_out((title, renderer.draw_plan()), vec![(view_title, renderer.draw_camera_view()), draw_depths(&depth)])
}

struct PreviewRenderer<'a> {
    truth: &'a GroundTruth<'a>,
    object_colours: Vec<Colour>,
    camera: Camera,
    view: View,
}

impl PreviewRenderer<'_> {
    fn colour_of(&self, triangle: usize) -> Colour {
        self.object_colours[self.truth.level.triangle_info[triangle].object as usize]
    }

    /// The lit colour of the first opaque surface that a ray hits.
    fn shade_ray(&self, ray: &Ray) -> Colour {
        let Some(hit) = self.truth.first_opaque(ray) else { return BACKGROUND };
        let triangle = hit.triangle as usize;
        shade(self.colour_of(triangle), self.truth.level.mesh.area_normal(triangle), ray.direction)
    }

    fn draw_camera_view(&self) -> Canvas {
        let Self { camera, view, .. } = self;
        Canvas::from_fn(view.width, view.height, |x, y| self.shade_ray(&self.truth.pixel_ray(camera, view, x, y)))
    }

    /// What lies below the eye, dimmed, and bright lines where the eye's height cuts the level.
    fn draw_plan(&self) -> Canvas {
        let level = self.truth.level;
        let eye = self.view.origin;
        let bounds = self.plan_bounds();
        let top_view = plan_view(bounds, eye.y);
        let mut plan = Canvas::from_fn(top_view.width, top_view.height, |x, y| {
            let (start, direction) = top_view.ray(x, y);
            self.shade_ray(&Ray::new(start, direction)).map(|channel| channel / 2)
        });

        let on_plan = |point: Vec3| top_view.pixel(top_view.relative(point));
        for triangle in 0..level.triangle_count() {
            if let Some((from, to)) = section_at_height(level.mesh.corners(triangle), eye.y) {
                let colour = self.colour_of(triangle).map(|channel| channel.saturating_add(SECTION_BRIGHTENING));
                plan.line(on_plan(from), on_plan(to), colour);
            }
        }
        for x in [0, self.view.width - 1] {
            let (start, direction) = self.view.ray(x, self.view.height / 2);
            let end = start + direction.normalize() * bounds.size().length() * FRUSTUM_EDGE_LENGTH;
            plan.line(on_plan(start), on_plan(end), FRUSTUM);
        }
        plan
    }

    /// The box around the walls and the camera. Floors are left out, since a ground plane may be far larger.
    fn plan_bounds(&self) -> Bounds {
        let level = self.truth.level;
        let eye = self.view.origin;
        let is_wall =
            |&triangle: &usize| level.mesh.area_normal(triangle).normalize_or_zero().y.abs() < MAX_WALL_NORMAL_Y;
        let wall_corners = level.occluder_triangles().filter(is_wall).flat_map(|triangle| level.mesh.corners(triangle));
        Bounds::around(wall_corners.chain([eye - MIN_EYE_SURROUND_M, eye + MIN_EYE_SURROUND_M]))
    }
}

/// The line in which a horizontal plane cuts a triangle.
fn section_at_height([a, b, c]: [Vec3; 3], height: f32) -> Option<(Vec3, Vec3)> {
    let crossing = |(from, to): (Vec3, Vec3)| {
        ((from.y < height) != (to.y < height)).then(|| from.lerp(to, (height - from.y) / (to.y - from.y)))
    };
    let mut crossings = [(a, b), (b, c), (c, a)].into_iter().filter_map(crossing);
    crossings.next().zip(crossings.next())
}
