//! Two plans of the lowest floor, by zone and by decay time, and an upright cut that shows how zones are stacked.

use anyhow::Result;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, View};
use bakehouse_preview::{Canvas, Colour};
use bakehouse_world::Level;
use glam::{DVec3, Vec2, Vec3};
use rayon::prelude::*;

use crate::Kind;
use crate::file::Document;
use crate::mix::{Mixer, plane_axes};

const PLAN_PIXELS: usize = 720 * 600;
const CUT_WIDTH: usize = 1400;
const MAX_CUT_HEIGHT: usize = 360;
const EAR_HEIGHT_M: f32 = 1.2;
const MIN_OUTLINED_STEP_M: f64 = 2.0;
const KIND_COLOURS: [Colour; 5] = [[235, 150, 60], [215, 80, 110], [110, 190, 100], [90, 150, 230], [120, 125, 135]];
const SOLID_COLOUR: Colour = [12, 12, 14];
const BORDER_COLOUR: Colour = [20, 20, 24];
const OPENING_COLOUR: Colour = [255, 255, 255];
const AMBIENT_COLOUR: Colour = [80, 255, 240];
/// Decay times, each twice the last, and their colours.
const FIRST_TIME_S: f64 = 0.125;
const TIME_COLOURS: [Colour; 6] =
    [[70, 60, 150], [50, 130, 190], [70, 190, 130], [220, 220, 70], [245, 140, 50], [225, 50, 50]];

pub fn draw(level: &Level, document: &Document) -> Result<Vec<u8>> {
    let mixer = Mixer::new(document);
    let focus = level.focus();
    let view = level.plan_view(focus, PLAN_PIXELS);
    let ears: Vec<Option<DVec3>> =
        (0..view.width * view.height).into_par_iter().map(|pixel| ear(level, &view, pixel)).collect();
    let zones: Vec<Option<usize>> = ears.par_iter().map(|ear| mixer.holder((*ear)?)).collect();

    let mut by_zone = draw_zones(document, &zones, view.width);
    let is_step = |x: usize, y: usize| {
        let before = [[x.saturating_sub(1), y], [x, y.saturating_sub(1)]].map(|[x, y]| ears[y * view.width + x]);
        ears[y * view.width + x]
            .is_some_and(|own| before.into_iter().flatten().any(|other| (other.y - own.y).abs() > MIN_OUTLINED_STEP_M))
    };
    let outline_steps = |x: usize, y: usize| if is_step(x, y) { 0.55 } else { 1.0 };
    by_zone.tint(outline_steps);
    let pixel = |point: DVec3| view.pixel(view.relative((point - level.world.origin).as_vec3()));
    for opening in document.openings.iter().filter(|opening| document.zones[opening.zones[0]].kind == Kind::Room) {
        let half = plane_axes(opening.normal.into())[0] * opening.size_m[0] / 2.0;
        by_zone.line(pixel(DVec3::from(opening.at) - half), pixel(DVec3::from(opening.at) + half), OPENING_COLOUR);
    }
    document.ambient.iter().for_each(|ambient| by_zone.dot(pixel(ambient.at.into()), 2, AMBIENT_COLOUR));
    let mut by_time = Canvas::render(view.width, view.height, |x, y| {
        zones[y * view.width + x].map_or(Canvas::BACKGROUND, |zone| time_colour(document.zones[zone].rt60_s[1]))
    });
    by_time.tint(outline_steps);

    let plans = vec![("Zones over the lowest floor".into(), by_zone), ("Decay time at 1 kHz".into(), by_time)];
    let kinds = Kind::ALL.map(|kind| (kind.name().to_owned(), KIND_COLOURS[kind as usize]));
    let marks = [("opening".into(), OPENING_COLOUR), ("ambient sound".into(), AMBIENT_COLOUR)];
    let times =
        (0..).zip(TIME_COLOURS).map(|(step, colour)| (format!("{} s", FIRST_TIME_S * f64::from(1 << step)), colour));
    let legend: Vec<_> = kinds.into_iter().chain(marks).chain(times).collect();
    let cut = vec![("Cut from west to east, through the middle".into(), draw_cut(level, document, &mixer, focus))];
    Canvas::stack(&[Canvas::sheet(&[plans]).with_legend(&legend), Canvas::sheet(&[cut])]).png()
}

fn ear(level: &Level, view: &View, pixel: usize) -> Option<DVec3> {
    let (origin, direction) = view.ray(pixel % view.width, pixel / view.width);
    let ray = Ray::new(origin, direction);
    Some(level.to_world(ray.at(level.lowest_floor(&ray)?.distance - EAR_HEIGHT_M)).into())
}

fn draw_zones(document: &Document, zones: &[Option<usize>], width: usize) -> Canvas {
    Canvas::from_fn(width, zones.len() / width, |x, y| {
        let Some(zone) = zones[y * width + x] else { return SOLID_COLOUR };
        let before = [zones[y * width + x.saturating_sub(1)], zones[y.saturating_sub(1) * width + x]];
        let brightness = 0.7 + 0.3 * fastrand::Rng::with_seed(zone as u64).f32();
        let colour =
            KIND_COLOURS[document.zones[zone].kind as usize].map(|channel| (f32::from(channel) * brightness) as u8);
        if before.into_iter().flatten().any(|other| other != zone) { BORDER_COLOUR } else { colour }
    })
}

fn draw_cut(level: &Level, document: &Document, mixer: &Mixer, focus: Bounds) -> Canvas {
    let size = focus.grown(1.0).size().truncate();
    let pixel_m = (size / Vec2::new(CUT_WIDTH as f32, MAX_CUT_HEIGHT as f32)).max_element();
    let [width, height] = (size / pixel_m).ceil().as_usizevec2().to_array();
    let zone = |pixel: usize| {
        let point = Vec3::new(
            focus.min.x - 1.0 + (pixel % width) as f32 * pixel_m,
            focus.max.y + 1.0 - (pixel / width) as f32 * pixel_m,
            focus.centre().z,
        );
        let is_air = level.scene.tracer.closest(point, pixel_m / 2.0).is_none() && !level.is_inside_solid(point);
        mixer.holder(level.to_world(point).into()).filter(|_| is_air)
    };
    draw_zones(document, &(0..width * height).into_par_iter().map(zone).collect::<Vec<_>>(), width)
}

fn time_colour(rt60_s: f64) -> Colour {
    let steps = libm::log2(rt60_s / FIRST_TIME_S).clamp(0.0, (TIME_COLOURS.len() - 1) as f64) as f32;
    let [below, above] =
        [steps.floor(), steps.ceil()].map(|step| Vec3::from(TIME_COLOURS[step as usize].map(f32::from)));
    below.lerp(above, steps.fract()).to_array().map(|channel| channel as u8)
}
