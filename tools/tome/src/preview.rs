//! A plan of the level with what one camera sees, beside that camera's view and depth buffer.

use anyhow::Result;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, View};
use bakehouse_preview::{Canvas, Colour, shade};
use bakehouse_tome_query::{Camera, DepthBuffer, Scratch, Tome};
use glam::{Vec2, Vec3};

use crate::level::Blocks;
use crate::reference::Reference;

const PLAN_SIDE: usize = 792;
const WIDTH: usize = DepthBuffer::WIDTH;
const HEIGHT: usize = DepthBuffer::HEIGHT;
const ZOOM: usize = 5;
const REPORTED: Colour = [110, 220, 120];
const CULLED: Colour = [120, 124, 135];
const FRUSTUM: Colour = [255, 200, 80];

/// A PNG. Gates are closed, as the level draws them.
pub fn draw(reference: &Reference, tome: &Tome, camera: &Camera) -> Result<Vec<u8>> {
    let (mut scratch, mut depth) = (Scratch::new(tome, Scratch::DEFAULT_CELLS), DepthBuffer::new());
    let seen = tome.query(camera, &vec![true; tome.gate_count()], &mut scratch)?;
    seen.draw_depth(&mut depth);
    let targets: Vec<usize> =
        (0..reference.level.objects.len()).filter(|&at| reference.level.objects[at].is_target).collect();
    let mut colours = vec![CULLED; reference.level.objects.len()];
    seen.objects().iter().for_each(|object| colours[targets[object.index as usize]] = REPORTED);

    let painter = Painter { reference, colours, camera, view: reference.view(camera, WIDTH * HEIGHT * ZOOM * ZOOM) };
    let (depths, farthest) = depth_picture(&depth);
    let title =
        format!("Plan at eye height: {} of {} objects reported, in green", seen.objects().len(), tome.object_count());
    let plan = Canvas::sheet(&[vec![(title, painter.plan())]]);
    let beside = Canvas::sheet(&[
        vec![("The camera's view".to_owned(), painter.picture())],
        vec![(format!("Its depth buffer: white is near, black {farthest:.0} m, blue has no end"), depths)],
    ]);
    let mut sheet = Canvas::new(plan.size().0 + beside.size().0, plan.size().1.max(beside.size().1));
    sheet.paste(0, 0, &plan);
    sheet.paste(plan.size().0, 0, &beside);
    sheet.png()
}

struct Painter<'a> {
    reference: &'a Reference<'a>,
    /// For each object.
    colours: Vec<Colour>,
    camera: &'a Camera,
    view: View,
}

impl Painter<'_> {
    fn colour_of(&self, triangle: usize) -> Colour {
        self.colours[self.reference.level.surfaces[triangle].object as usize]
    }

    /// Glass is looked through.
    fn lit(&self, ray: &Ray) -> Option<Colour> {
        let level = self.reference.level;
        let hit = self.reference.tracer.nearest_where(ray, |hit| level.surfaces[hit.triangle as usize].opaque)?;
        Some(shade(self.colour_of(hit.triangle as usize), level.mesh.area_normal(hit.triangle as usize), ray.direction))
    }

    fn picture(&self) -> Canvas {
        let ray = |x: usize, y: usize| Reference::ray(self.camera, &self.view, y * self.view.width + x);
        Canvas::from_fn(self.view.width, self.view.height, |x, y| self.lit(&ray(x, y)).unwrap_or([0; 3]))
    }

    /// What lies below the eye, dimmed, and bright lines where its height cuts the level.
    fn plan(&self) -> Canvas {
        let (level, eye) = (self.reference.level, self.view.origin);
        let is_wall = |&at: &usize| {
            level.surfaces[at].blocks != Blocks::Never && level.mesh.area_normal(at).normalize_or_zero().y.abs() < 0.7
        };
        let walls = (0..level.surfaces.len()).filter(is_wall).flat_map(|triangle| level.mesh.corners(triangle));
        let bounds = Bounds::around(walls.chain([eye - 2.0, eye + 2.0]));
        let half_extent = Vec2::splat(bounds.size().x.max(bounds.size().z) * 0.52);
        let above = View::orthographic(
            bounds.centre().with_y(eye.y),
            Vec3::NEG_Y,
            Vec3::NEG_Z,
            half_extent,
            PLAN_SIDE * PLAN_SIDE,
        );
        let mut plan = Canvas::from_fn(above.width, above.height, |x, y| {
            let (start, direction) = above.ray(x, y);
            self.lit(&Ray::new(start, direction)).map_or([0; 3], |colour| colour.map(|channel| channel / 2))
        });
        let on_plan = |point: Vec3| above.pixel(above.relative(point));
        for triangle in 0..level.surfaces.len() {
            let [a, b, c] = level.mesh.corners(triangle);
            let crossing = |(from, to): (Vec3, Vec3)| {
                ((from.y < eye.y) != (to.y < eye.y)).then(|| from.lerp(to, (eye.y - from.y) / (to.y - from.y)))
            };
            let mut crossings = [(a, b), (b, c), (c, a)].into_iter().filter_map(crossing);
            if let Some((from, to)) = crossings.next().zip(crossings.next()) {
                plan.line(
                    on_plan(from),
                    on_plan(to),
                    self.colour_of(triangle).map(|channel| channel.saturating_add(35)),
                );
            }
        }
        for x in [0, self.view.width - 1] {
            let (start, direction) = self.view.ray(x, self.view.height / 2);
            plan.line(on_plan(start), on_plan(start + direction.normalize() * half_extent.x * 3.0), FRUSTUM);
        }
        plan
    }
}

/// With the greatest finite depth, in metres.
fn depth_picture(buffer: &DepthBuffer) -> (Canvas, f32) {
    let farthest = buffer.depths().iter().copied().filter(|depth| depth.is_finite()).fold(0.0, f32::max);
    let colour = |x: usize, y: usize| match buffer.depths()[y / ZOOM * WIDTH + x / ZOOM] {
        f32::INFINITY => [40, 70, 150],
        depth => [((1.0 - (depth / farthest).sqrt()) * 255.0) as u8; 3],
    };
    (Canvas::from_fn(WIDTH * ZOOM, HEIGHT * ZOOM, colour), farthest)
}
