//! The level lit by its probes alone: from above, as a plan with the probes on it, and from eye height beside fresh
//! paths.

use std::f32::consts::FRAC_1_PI;

use anyhow::Result;
use bakehouse_geometry::rays::{Hit, Ray};
use bakehouse_geometry::{Camera, View, compass};
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::srgb;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::BakedProbes;
use crate::light::luminance;

const OVERVIEW_PIXELS: usize = 720 * 560;
const EYE_PIXELS: usize = 356 * 240;
const EYE_ASPECT: f32 = 356.0 / 240.0;
const EYE_FOV_RADIANS: f32 = 1.1;
const EYE_VIEWS: usize = 4;
const PATHS_PER_PIXEL: usize = 6;
/// Surfaces are lit as an object this far before them would be.
const SURFACE_OFFSET_M: f32 = 0.15;
const PLAN_HEIGHT_M: f32 = 1.2;
/// The mean of a picture is shown as this bright.
const MIDDLE_GREY: f32 = 0.25;
/// A level's probes are drawn if they lie at least this far apart.
const MIN_DOT_SPACING_PIXELS: f32 = 2.5;
const LEVEL_COLOURS: [Colour; 4] = [[255, 200, 40], [70, 220, 120], [70, 170, 255], [200, 120, 255]];
const EXTRA_COLOUR: Colour = [255, 70, 70];
const REFLECTION_COLOUR: Colour = [0, 255, 255];

pub fn draw(baked: &BakedProbes) -> Result<Vec<u8>> {
    let focus = baked.level.focus();
    let oblique = baked.level.oblique_view(focus, OVERVIEW_PIXELS);
    let lit = Picture::new(&oblique, |ray| baked.look(ray, |point, normal| baked.irradiance(point, normal)));
    let plan = draw_plan(baked, &baked.level.plan_view(focus, OVERVIEW_PIXELS));
    let overview =
        vec![("Lit by the probes alone".into(), lit.to_canvas(lit.exposure())), ("Over the lowest floor".into(), plan)];

    let mut legend: Vec<(String, Colour)> = (0..)
        .zip(LEVEL_COLOURS)
        .map(|(grade, colour)| (format!("{} m apart", baked.lattice.cell_m(grade)), colour))
        .collect();
    legend.extend([("Extra".into(), EXTRA_COLOUR), ("Reflection probe".into(), REFLECTION_COLOUR)]);

    let places = &baked.volume.header.reflection_probes;
    let pairs = places.iter().step_by(places.len().div_ceil(EYE_VIEWS).max(1)).map(|place| compare(baked, place.at));
    let (by_probes, by_paths): (Vec<_>, Vec<_>) = pairs.unzip();
    Canvas::stack(&[Canvas::sheet(&[overview]).with_legend(&legend), Canvas::sheet(&[by_probes, by_paths])]).png()
}

fn draw_plan(baked: &BakedProbes, view: &View) -> Canvas {
    let level = baked.level;
    let floor_under = |ray: &Ray| level.lowest_floor(ray).map(|hit| ray.at(hit.distance));
    let light = |ray: &Ray| {
        let point = floor_under(ray)? + Vec3::Y * PLAN_HEIGHT_M;
        Some(compass::<3>().into_iter().map(|normal| baked.irradiance(point, normal)).sum())
    };
    let picture = Picture::new(view, light);
    let mut canvas = picture.to_canvas(picture.exposure());

    let pixel = |point: Vec3| view.pixel(view.relative(point));
    for (grade, grid) in baked.grids.iter().enumerate().rev() {
        let cell_m = baked.lattice.cell_m(grade);
        let apart_pixels = cell_m / view.pixel_size(0.0);
        let is_shown = |point: Vec3| {
            let floor = || floor_under(&Ray::new(point.with_y(view.origin.y), Vec3::NEG_Y));
            apart_pixels >= MIN_DOT_SPACING_PIXELS
                && floor().is_some_and(|floor| (0.0..cell_m).contains(&(point.y - floor.y)))
        };
        let own = grid.nodes.iter().flat_map(|node| &node.site).map(|site| (site.point, LEVEL_COLOURS[grade]));
        let extras = grid.nodes.iter().flat_map(|node| &node.extras).map(|site| (site.point, EXTRA_COLOUR));
        let side = (baked.lattice.spacing_m / view.pixel_size(0.0) / 6.0).clamp(1.0, 4.0) as usize;
        own.chain(extras)
            .filter(|&(point, _)| is_shown(point))
            .for_each(|(point, colour)| canvas.dot(pixel(point), side, colour));
    }
    for place in &baked.volume.header.reflection_probes {
        canvas.dot(pixel(baked.to_scene(place.at)), 4, REFLECTION_COLOUR);
    }
    canvas
}

/// The longest view from a place, lit both ways.
fn compare(baked: &BakedProbes, at: [f64; 3]) -> ((String, Canvas), (String, Canvas)) {
    let eye = baked.to_scene(at);
    let depth =
        |direction: &Vec3| baked.level.nearest_opaque(&Ray::new(eye, *direction)).map_or(0.0, |hit| hit.distance);
    let forward = compass::<12>().into_iter().max_by(|a, b| depth(a).total_cmp(&depth(b))).unwrap_or(Vec3::X);
    let view = View::from_camera(&Camera::looking_at(eye, eye + forward, EYE_FOV_RADIANS, EYE_ASPECT), EYE_PIXELS);
    let by_probes = Picture::new(&view, |ray| baked.look(ray, |point, normal| baked.irradiance(point, normal)));
    let by_paths = Picture::new(&view, |ray| {
        baked.look(ray, |point, normal| baked.lighting.reference(point, normal, PATHS_PER_PIXEL))
    });
    let exposure = by_paths.exposure();
    (
        (format!("Probes, from {:.0}, {:.0}, {:.0}", at[0], at[1], at[2]), by_probes.to_canvas(exposure)),
        ("Fresh paths".into(), by_paths.to_canvas(exposure)),
    )
}

impl BakedProbes<'_> {
    fn to_scene(&self, at: [f64; 3]) -> Vec3 {
        (DVec3::from(at) - self.level.world.origin).as_vec3()
    }

    fn irradiance(&self, point: Vec3, normal: Vec3) -> Vec3 {
        self.volume.irradiance(self.level.world.origin + point.as_dvec3(), normal)
    }

    /// The radiance of the surface that a ray meets.
    fn look(&self, ray: &Ray, irradiance: impl Fn(Vec3, Vec3) -> Vec3) -> Option<Vec3> {
        let scene = &self.level.scene;
        let hit: Hit = scene.nearest_visible(ray)?;
        let (start, normal) = scene.leave(&hit, ray.direction);
        let gap = self.level.nearest_opaque(&Ray::new(start, normal).within(2.0 * SURFACE_OFFSET_M));
        let point = start + normal * gap.map_or(SURFACE_OFFSET_M, |hit| hit.distance / 2.0);
        let matte = scene.matte(&hit);
        Some(matte.emission + matte.colour * irradiance(point, normal) * FRAC_1_PI)
    }
}

/// Linear light, where there is any surface.
struct Picture {
    width: usize,
    pixels: Vec<Option<Vec3>>,
}

impl Picture {
    fn new(view: &View, light: impl Fn(&Ray) -> Option<Vec3> + Sync) -> Self {
        let pixel = |index: usize| {
            let (origin, direction) = view.ray(index % view.width, index / view.width);
            light(&Ray::new(origin, direction))
        };
        Self { width: view.width, pixels: (0..view.width * view.height).into_par_iter().map(pixel).collect() }
    }

    fn exposure(&self) -> f32 {
        let sum: f32 = self.pixels.iter().flatten().map(|&light| luminance(light.into())).sum();
        MIDDLE_GREY * self.pixels.iter().flatten().count() as f32 / sum.max(f32::MIN_POSITIVE)
    }

    fn to_canvas(&self, exposure: f32) -> Canvas {
        let encode = |light: Vec3| srgb::to_bytes(light * exposure);
        Canvas::from_fn(self.width, self.pixels.len() / self.width, |x, y| {
            self.pixels[y * self.width + x].map_or(Canvas::BACKGROUND, encode)
        })
    }
}
