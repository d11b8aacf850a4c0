//! The level from above and aside, twice: with its edges and perches, and with its walls and swing volumes.

use anyhow::Result;
use bakehouse_geometry::View;
use bakehouse_geometry::rays::Ray;
use bakehouse_preview::{Canvas, Colour, shade};
use glam::Vec3;

use crate::BakedMarkup;
use crate::export::COLOURS;
use crate::marks::Mark;
use crate::wishes::Kind;

const PIXELS: usize = 1400 * 760;
const LEVEL_COLOUR: Colour = [135, 135, 140];
/// A line is hidden only by what is this much nearer, since it lies on a surface itself.
const DEPTH_BIAS_M: f32 = 0.5;

pub fn draw(baked: &BakedMarkup) -> Result<Vec<u8>> {
    let level = baked.level;
    let view = level.oblique_view(level.focus(), PIXELS);
    let plain = Canvas::render(view.width, view.height, |x, y| {
        let (origin, direction) = view.ray(x, y);
        let hit = level.scene.nearest_visible(&Ray::new(origin, direction));
        hit.map_or(Canvas::BACKGROUND, |hit| shade(LEVEL_COLOUR, level.scene.normal(hit.triangle), direction))
    });
    let picture = |kinds: [Kind; 3]| {
        let mut canvas = plain.clone();
        kinds
            .into_iter()
            .flat_map(|kind| baked.of_kind(kind))
            .for_each(|mark| draw_mark(baked, &view, mark, &mut canvas));
        let label = |kind: Kind| {
            (format!("{} {}", baked.of_kind(kind).count(), kind.list().replace('_', " ")), COLOURS[kind as usize])
        };
        canvas.with_legend(&kinds.map(label))
    };
    Canvas::stack(&[[Kind::Ledge, Kind::Vault, Kind::Perch], [Kind::Swing, Kind::Climb, Kind::Run]].map(picture)).png()
}

fn draw_mark(baked: &BakedMarkup, view: &View, mark: &Mark, canvas: &mut Canvas) {
    let pixel = |point: Vec3| view.pixel(view.relative(point));
    let is_seen = |point: &Vec3| {
        let toward_eye = Ray { near: DEPTH_BIAS_M, ..Ray::new(*point, -view.forward) };
        let scene = &baked.level.scene;
        !scene.tracer.is_blocked_where(&toward_eye, |hit| !hit.front || scene.is_sheet(hit.triangle))
    };
    let side = if mark.kind == Kind::Perch { 3 } else { 1 };
    for [from, to] in mark.edges() {
        let steps = (pixel(to) - pixel(from)).abs().max_element().ceil().clamp(1.0, (view.width + view.height) as f32);
        let points = (0..=steps as u32).map(|step| from.lerp(to, step as f32 / steps));
        points.filter(is_seen).for_each(|point| canvas.dot(pixel(point), side, COLOURS[mark.kind as usize]));
    }
}
