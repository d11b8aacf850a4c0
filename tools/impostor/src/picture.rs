//! Pictures of a source and of its impostor, and how far they differ.

use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Bounds, View};
use bakehouse_preview::Canvas;
use glam::Vec3;
use rayon::prelude::*;

use crate::octahedral;
use crate::page::Sheet;
use crate::patch::srgb_bytes;
use crate::proxy::{facing, view_of};
use crate::source::Source;

/// Rays along each side of a pixel.
const RAYS: usize = 2;
const JUDGED_PIXELS: f32 = 80.0;
const PORTRAIT_PIXELS: f32 = 220.0;
/// Linear grey.
const BACKDROP: f32 = 0.2;

pub struct Picture {
    /// With a pixel for each ray.
    pub view: View,
    is_lit: bool,
    /// sRGB, and a bit for each ray that met something.
    pixels: Vec<([u8; 3], u8)>,
}

/// Turns and heights that neither the survey nor an octahedral grid has.
pub fn judging_views(bounds: Bounds) -> Vec<View> {
    let view = |at: u8| {
        view_of(
            bounds,
            facing(0.71 + f32::from(at) * 2.53, 0.07 + f32::from(at) * 0.17),
            1.0 / JUDGED_PIXELS / RAYS as f32,
        )
    };
    (0..5).map(view).collect()
}

pub fn portrait_views(bounds: Bounds) -> Vec<View> {
    [facing(1.0, 0.3), facing(3.7, 0.55)]
        .map(|outward| view_of(bounds, outward, 1.0 / PORTRAIT_PIXELS / RAYS as f32))
        .to_vec()
}

impl Picture {
    pub fn of_source(source: &Source, view: View, is_lit: bool) -> Self {
        Self::new(view, is_lit, |origin, direction| {
            let surface = source.surface(&source.scene.nearest_visible(&Ray::new(origin, direction))?, 0.0);
            Some((surface.colour, surface.normal))
        })
    }

    /// The same pictures of the impostor.
    pub fn retake(pictures: &[Self], sheet: &Sheet) -> Vec<Self> {
        let shape = &sheet.draft.shape;
        let (tracer, mut chart_of) = (Tracer::new(&shape.mesh), vec![0; shape.mesh.triangles.len()]);
        for (number, chart) in shape.charts.iter().enumerate() {
            chart.triangles.iter().for_each(|&triangle| chart_of[triangle] = number);
        }
        let look = |origin, direction| {
            if let Some(grid) = shape.octahedral {
                return octahedral::look(sheet, grid, origin, direction);
            }
            let ray = Ray::new(origin, direction);
            let texel = |triangle: u32, distance: f32| {
                let chart = chart_of[triangle as usize];
                sheet.colour_and_normal(chart, shape.charts[chart].shares(ray.at(distance)))
            };
            let hit = tracer.nearest_where(&ray, |hit| hit.front && texel(hit.triangle, hit.distance).0.w >= 0.5)?;
            let (colour, normal) = texel(hit.triangle, hit.distance);
            Some((colour.truncate(), normal))
        };
        pictures.iter().map(|picture| Self::new(picture.view, picture.is_lit, look)).collect()
    }

    /// `look` gives the colour and normal along a ray.
    fn new(view: View, is_lit: bool, look: impl Fn(Vec3, Vec3) -> Option<(Vec3, Vec3)> + Sync) -> Self {
        let (width, sun) = (view.width / RAYS, (view.up * 0.6 - view.right * 0.55 - view.forward * 0.6).normalize());
        let light = |normal: Vec3| if is_lit { 0.35 + 0.9 * normal.normalize_or_zero().dot(sun).max(0.0) } else { 1.0 };
        let pixel = |at: usize| {
            let (mut sum, mut met) = (Vec3::ZERO, 0);
            for ray in 0..RAYS * RAYS {
                let (origin, direction) = view.ray(at % width * RAYS + ray % RAYS, at / width * RAYS + ray / RAYS);
                let seen = look(origin, direction);
                sum += seen.map_or(Vec3::splat(BACKDROP), |(colour, normal)| colour * light(normal));
                met |= u8::from(seen.is_some()) << ray;
            }
            (srgb_bytes(sum / (RAYS * RAYS) as f32), met)
        };
        Self {
            view,
            is_lit,
            pixels: (0..width * (view.height / RAYS)).into_par_iter().with_min_len(1024).map(pixel).collect(),
        }
    }

    /// The mean share of their silhouettes that pairs of pictures have in common, and their colours' PSNR.
    pub fn compare(first: &[Self], second: &[Self]) -> (f64, f64) {
        let (mut shares, mut squares, mut values) = (0.0, 0.0, 0.0);
        for (first, second) in first.iter().zip(second) {
            let (mut both, mut either) = (0, 0);
            for ((a, in_a), (b, in_b)) in first.pixels.iter().zip(&second.pixels).filter(|(a, b)| a.1 | b.1 != 0) {
                (both, either) = (both + (in_a & in_b).count_ones(), either + (in_a | in_b).count_ones());
                squares += a.iter().zip(b).map(|(a, b)| f64::from(u32::from(a.abs_diff(*b)).pow(2))).sum::<f64>();
                values += 3.0;
            }
            shares += if either == 0 { 1.0 } else { f64::from(both) / f64::from(either) };
        }
        (shares / first.len() as f64, -10.0 * libm::log10((squares / values / (255.0 * 255.0)).max(1e-10)))
    }

    pub fn canvas(&self) -> Canvas {
        let width = self.view.width / RAYS;
        Canvas::from_fn(width, self.view.height / RAYS, |x, y| self.pixels[y * width + x].0)
    }
}
