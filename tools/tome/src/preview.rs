//! A plan of the level with what one camera sees, beside that camera's view and depth buffer.

use anyhow::{Result, bail};
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, View};
use bakehouse_preview::{Canvas, Colour, shade};
use bakehouse_tome_query::{Camera, DepthBuffer, Scratch, Tome};
use glam::{DVec3, Vec2, Vec3};

use crate::ground_truth::{GroundTruth, game_camera, pixel_ray};
use crate::level::Level;
use crate::settings::Settings;

/// The plan's side, in pixels.
const PLAN_SIDE: usize = 792;
/// Pixels of the preview along one pixel of the depth buffer.
const ZOOM: usize = 5;
const PICTURE_WIDTH: usize = DepthBuffer::WIDTH * ZOOM;
const PICTURE_HEIGHT: usize = DepthBuffer::HEIGHT * ZOOM;
/// Gives the camera when the user has chosen none.
const CAMERA_SEED: u64 = 1;

/// The plan frames the walls, which are the occluders that are steeper than this: about 45 degrees.
const MAX_WALL_NORMAL_Y: f32 = 0.7;
/// It also shows at least this much around the camera.
const MIN_EYE_SURROUND_M: f32 = 2.0;
/// Half the plan's side, as a share of the walls' extent. The part over one half is a border.
const PLAN_HALF_EXTENT: f32 = 0.52;
/// The length of the frustum's edges in half sides of the plan, which is more than its diagonal.
const FRUSTUM_EDGE_LENGTH: f32 = 3.0;

const REPORTED: Colour = [110, 220, 120];
const CULLED: Colour = [120, 124, 135];
const FRUSTUM: Colour = [255, 200, 80];
const BACKGROUND: Colour = [0; 3];
const INFINITE_DEPTH: Colour = [40, 70, 150];
/// Added to each channel of an object's colour where the plan cuts it.
const SECTION_BRIGHTENING: u8 = 35;

/// The camera of `--eye` and `--look-at`, if they were given.
pub fn choose_camera(settings: &Settings) -> Result<Option<Camera>> {
    let Some((eye, target)) = settings.eye.zip(settings.look_at) else { return Ok(None) };
    if eye == target {
        bail!("--eye and --look-at are the same point; move one");
    }
    let forward = DVec3::from(target) - DVec3::from(eye);
    let is_vertical = forward.x == 0.0 && forward.z == 0.0;
    let up = if is_vertical { DVec3::NEG_Z } else { DVec3::Y };
    Ok(Some(game_camera(eye, forward.into(), up.into())))
}

/// A PNG, from a camera on some floor if none is given. Gates are closed, as the level draws them.
pub fn draw_preview(level: &Level, tome: &Tome, camera: Option<Camera>) -> Result<Vec<u8>> {
    let truth = GroundTruth::new(level);
    let camera = camera.unwrap_or_else(|| truth.random_cameras(1, CAMERA_SEED)[0]);
    let mut scratch = Scratch::new(tome, Scratch::DEFAULT_CELLS);
    let visibility = tome.query(&camera, &vec![true; tome.gate_count()], &mut scratch)?;
    let mut depth = DepthBuffer::new();
    visibility.draw_depth(&mut depth);

    let targets = level.target_objects();
    let mut object_colours = vec![CULLED; level.objects.len()];
    for object in visibility.objects() {
        object_colours[targets[object.index as usize] as usize] = REPORTED;
    }
    let view = truth.view(&camera, PICTURE_WIDTH * PICTURE_HEIGHT);
    let renderer = PreviewRenderer { truth, object_colours, camera, view };

    let reported = visibility.objects().len();
    let title = format!("Plan at eye height: {reported} of {} objects reported, in green", tome.object_count());
    let left = Canvas::sheet(&[vec![(title, renderer.draw_plan())]]);
    let (depths, max_depth_m) = draw_depths(&depth);
    let right = Canvas::sheet(&[
        vec![("The camera's view".to_owned(), renderer.draw_camera_view())],
        vec![(format!("Its depth buffer: white is near, black {max_depth_m:.0} m, blue has no end"), depths)],
    ]);

    let mut whole = Canvas::new(left.size().0 + right.size().0, left.size().1.max(right.size().1));
    whole.paste(0, 0, &left);
    whole.paste(left.size().0, 0, &right);
    whole.png()
}

struct PreviewRenderer<'a> {
    truth: GroundTruth<'a>,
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
        let GroundTruth { level, tracer } = &self.truth;
        let Some(hit) = tracer.nearest_where(ray, |hit| level.triangle_info[hit.triangle as usize].opaque) else {
            return BACKGROUND;
        };
        let triangle = hit.triangle as usize;
        shade(self.colour_of(triangle), level.mesh.area_normal(triangle), ray.direction)
    }

    fn draw_camera_view(&self) -> Canvas {
        let Self { camera, view, .. } = self;
        Canvas::from_fn(view.width, view.height, |x, y| self.shade_ray(&pixel_ray(camera, view, x, y)))
    }

    /// What lies below the eye, dimmed, and bright lines where the eye's height cuts the level.
    fn draw_plan(&self) -> Canvas {
        let level = self.truth.level;
        let eye = self.view.origin;
        let bounds = self.plan_bounds();
        let half_extent = Vec2::splat(bounds.size().x.max(bounds.size().z) * PLAN_HALF_EXTENT);
        let centre = bounds.centre().with_y(eye.y);
        let top_view = View::orthographic(centre, Vec3::NEG_Y, Vec3::NEG_Z, half_extent, PLAN_SIDE * PLAN_SIDE);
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
            let end = start + direction.normalize() * half_extent.x * FRUSTUM_EDGE_LENGTH;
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

/// Also returns the greatest finite depth, in metres, which is drawn black.
fn draw_depths(buffer: &DepthBuffer) -> (Canvas, f32) {
    let max_depth_m = buffer.depths().iter().copied().filter(|depth| depth.is_finite()).fold(0.0, f32::max);
    let colour = |x: usize, y: usize| match buffer.depths()[y / ZOOM * DepthBuffer::WIDTH + x / ZOOM] {
        f32::INFINITY => INFINITE_DEPTH,
        depth => [((1.0 - (depth / max_depth_m).sqrt()) * 255.0) as u8; 3],
    };
    (Canvas::from_fn(PICTURE_WIDTH, PICTURE_HEIGHT, colour), max_depth_m)
}
