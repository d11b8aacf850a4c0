//! Small ray-traced images of a source or of its impostor, and how far two of them differ.

use bakehouse_geometry::View;
use bakehouse_geometry::rays::Ray;
use bakehouse_preview::Canvas;
use glam::Vec3;
use rayon::prelude::*;

use crate::source::Source;
use crate::texels::encode_srgb;
use crate::views::{direction_from_azimuth, orthographic_view};

/// Rays along each side of a pixel. Their square must fit the eight bits of a pixel's coverage mask.
const SUPERSAMPLING: usize = 2;
const RAYS_PER_PIXEL: usize = SUPERSAMPLING * SUPERSAMPLING;
/// The smallest batch that is handed to a thread.
const MIN_PIXELS_PER_TASK: usize = 1024;

/// The views that quality is measured from. They lie on a spiral that no depth map and no octahedral frame lies on.
const REFERENCE_VIEWS: u8 = 5;
/// The spiral's first azimuth and its step, in radians. The step is near two fifths of a turn, to reach every side.
const REFERENCE_START_AZIMUTH: f32 = 0.71;
const REFERENCE_AZIMUTH_STEP: f32 = 2.53;
/// The spiral's first height and its step, as sines of elevation: from 4 to 49 degrees.
const REFERENCE_START_HEIGHT: f32 = 0.07;
const REFERENCE_HEIGHT_STEP: f32 = 0.17;
/// Pixels along the building's diagonal in a reference view: about its size on screen in the far view.
const REFERENCE_RESOLUTION: f32 = 80.0;

/// The background's grey, in linear light.
const BACKGROUND: f32 = 0.2;
/// That of lit pictures is a dull sky, against which grey buildings show.
const PREVIEW_BACKGROUND: Vec3 = Vec3::new(0.13, 0.22, 0.38);
/// The direction toward the light along the view's right, up and forward: over the viewer's left shoulder.
const LIGHT_DIRECTION: Vec3 = Vec3::new(-0.55, 0.6, -0.6);
/// The factors on base colour in full shadow, and added in full light.
const AMBIENT_LIGHT: f32 = 0.35;
const DIRECT_LIGHT: f32 = 0.9;
/// The lowest mean squared error, which caps the PSNR of equal images at 100 dB.
const MIN_SQUARED_ERROR: f64 = 1e-10;

pub struct Render {
    /// The view has one pixel for each ray, so it is larger than the image.
    pub view: View,
    shading: Shading,
    pixels: Vec<Pixel>,
}

/// What a ray hit.
pub struct Fragment {
    /// The base colour, in linear light.
    pub colour: Vec3,
    /// As a page holds it.
    pub emission: Vec3,
    /// Of any length.
    pub normal: Vec3,
}

/// How well renders of an impostor match those of its source.
pub struct Fidelity {
    /// The intersection over union of the silhouettes, as a mean over the views.
    pub silhouette_iou: f64,
    /// The PSNR of the pixels that either covers.
    pub colour_psnr_db: f64,
}

#[derive(Clone, Copy)]
enum Shading {
    Unlit,
    Lambert,
}

struct Pixel {
    srgb: [u8; 3],
    /// A bit for each ray that hit.
    coverage_mask: u8,
}

pub fn render_reference_views(source: &Source) -> Vec<Render> {
    let render_view = |index: u8| {
        let azimuth = REFERENCE_START_AZIMUTH + f32::from(index) * REFERENCE_AZIMUTH_STEP;
        let height = REFERENCE_START_HEIGHT + f32::from(index) * REFERENCE_HEIGHT_STEP;
        render_source(source, direction_from_azimuth(azimuth, height), REFERENCE_RESOLUTION, Shading::Unlit)
    };
    (0..REFERENCE_VIEWS).map(render_view).collect()
}

/// A lit picture with `resolution` pixels along the diagonal.
pub fn render_lit(source: &Source, outward: Vec3, resolution: f32) -> Render {
    render_source(source, outward, resolution, Shading::Lambert)
}

fn render_source(source: &Source, outward: Vec3, resolution: f32, shading: Shading) -> Render {
    let view = orthographic_view(source.bounds, outward, 1.0 / resolution / SUPERSAMPLING as f32);
    Render::trace(view, shading, |origin, direction| {
        let hit = source.scene.nearest_visible(&Ray::new(origin, direction))?;
        let surface = source.surface(&hit, 0.0);
        Some(Fragment { colour: surface.colour, emission: surface.emission, normal: surface.normal })
    })
}

impl Render {
    /// Renders something else with the same view and shading. `trace_ray` takes a ray's origin and direction.
    pub fn retrace(&self, trace_ray: impl Fn(Vec3, Vec3) -> Option<Fragment> + Sync) -> Self {
        Self::trace(self.view, self.shading, trace_ray)
    }

    fn trace(view: View, shading: Shading, trace_ray: impl Fn(Vec3, Vec3) -> Option<Fragment> + Sync) -> Self {
        let to_light = view.up * LIGHT_DIRECTION.y + view.right * LIGHT_DIRECTION.x + view.forward * LIGHT_DIRECTION.z;
        let to_light = to_light.normalize();
        let shade = |Fragment { colour, emission, normal }| match shading {
            Shading::Unlit => colour + emission,
            Shading::Lambert => {
                colour * (AMBIENT_LIGHT + DIRECT_LIGHT * normal.normalize_or_zero().dot(to_light).max(0.0)) + emission
            }
        };

        let background = if matches!(shading, Shading::Unlit) { Vec3::splat(BACKGROUND) } else { PREVIEW_BACKGROUND };
        let (width, height) = image_size(&view);
        let trace_pixel = |index: usize| {
            let mut sum = Vec3::ZERO;
            let mut coverage_mask = 0;
            for ray in 0..RAYS_PER_PIXEL {
                let x = index % width * SUPERSAMPLING + ray % SUPERSAMPLING;
                let y = index / width * SUPERSAMPLING + ray / SUPERSAMPLING;
                let (origin, direction) = view.ray(x, y);
                let fragment = trace_ray(origin, direction);
                coverage_mask |= u8::from(fragment.is_some()) << ray;
                sum += fragment.map_or(background, shade);
            }
            Pixel { srgb: encode_srgb(sum / RAYS_PER_PIXEL as f32), coverage_mask }
        };
        let pixels = (0..width * height).into_par_iter().with_min_len(MIN_PIXELS_PER_TASK).map(trace_pixel).collect();
        Self { view, shading, pixels }
    }

    /// The image's width and height, in pixels.
    pub fn size(&self) -> (usize, usize) {
        image_size(&self.view)
    }

    pub fn to_canvas(&self) -> Canvas {
        let (width, height) = self.size();
        Canvas::from_fn(width, height, |x, y| self.pixels[y * width + x].srgb)
    }
}

fn image_size(view: &View) -> (usize, usize) {
    (view.width / SUPERSAMPLING, view.height / SUPERSAMPLING)
}

/// Compares each render of a source with the render of its impostor from the same view.
pub fn compare_renders(references: &[Render], renders: &[Render]) -> Fidelity {
    let mut iou_sum = 0.0;
    let mut squared_error_sum = 0.0;
    let mut channel_count = 0.0;
    for (reference, render) in references.iter().zip(renders) {
        let mut intersection = 0;
        let mut union = 0;
        for (a, b) in reference.pixels.iter().zip(&render.pixels) {
            if a.coverage_mask | b.coverage_mask == 0 {
                continue;
            }
            intersection += (a.coverage_mask & b.coverage_mask).count_ones();
            union += (a.coverage_mask | b.coverage_mask).count_ones();
            for (a, b) in a.srgb.into_iter().zip(b.srgb) {
                squared_error_sum += f64::from(u32::from(a.abs_diff(b)).pow(2));
                channel_count += 1.0;
            }
        }
        iou_sum += if union == 0 { 1.0 } else { f64::from(intersection) / f64::from(union) };
    }
    let mean_squared_error: f64 = squared_error_sum / channel_count / (255.0 * 255.0);
    Fidelity {
        silhouette_iou: iou_sum / references.len() as f64,
        colour_psnr_db: -10.0 * libm::log10(mean_squared_error.max(MIN_SQUARED_ERROR)),
    }
}
