//! Compares a bake with the simulation as a camera sees them.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, Camera, DepthImage, Mesh, Metric, View, distance_transform};
use glam::{Vec2, Vec3};

use crate::FrameError;
use crate::source::Source;

const REPORTED_PIXELS: usize = 320 * 180;

/// The report's entry for one frame. `clip` is the box that holds the bake in every frame.
pub fn frame(index: usize, surface: &Mesh, baked: &Mesh, pieces: usize, clip: Bounds, source: &Source) -> FrameError {
    let sight = Sight::new(source.camera(index), clip.union(surface.bounds()), surface, REPORTED_PIXELS, source);
    let drawn = sight.draw(baked);
    let difference = sight.compare(&drawn);
    let summed: f64 = sight.errors(&drawn, source.size).into_iter().flatten().map(f64::from).sum();
    FrameError {
        frame: source.frames()[index].number,
        seconds: source.frames()[index].seconds,
        pieces,
        in_view: difference.covered_pixels > 0,
        silhouette_iou: difference.overlap(),
        depth_error_m: difference.depth_error,
        error_m: (summed / difference.covered_pixels.max(1) as f64) as f32,
    }
}

/// How two pictures of the water differ.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Difference {
    /// Pixels that show water in both.
    pub shared_pixels: usize,
    /// Pixels that show water in either.
    pub covered_pixels: usize,
    /// The mean distance between the two along the sight lines of the shared pixels, in metres.
    pub depth_error: f32,
    /// The same as a share of the distance to the water.
    pub relative_depth_error: f32,
}

impl Difference {
    /// The silhouettes' intersection over their union; one if there are none.
    pub fn overlap(&self) -> f32 {
        if self.covered_pixels == 0 { 1.0 } else { self.shared_pixels as f32 / self.covered_pixels as f32 }
    }
}

/// A view of one frame, with the simulation drawn in it.
pub struct Sight {
    pub view: View,
    /// The set's depth at each pixel; infinite where there is none.
    set_depths: Vec<f32>,
    pub simulation: DepthImage,
}

impl Sight {
    /// Through the camera; or without one, from above `water`, where a roof must not hide it.
    pub fn new(camera: Option<Camera>, water: Bounds, surface: &Mesh, pixels: usize, source: &Source) -> Self {
        let view = camera.map_or_else(|| from_above(water, pixels), |camera| View::from_camera(&camera, pixels));
        let set_depths = match camera {
            Some(_) => set_depths(&view, source),
            None => vec![f32::INFINITY; view.width * view.height],
        };
        Self { simulation: draw_unhidden(surface, &view, &set_depths), view, set_depths }
    }

    /// The part of some water that the set does not hide.
    pub fn draw(&self, water: &Mesh) -> DepthImage {
        draw_unhidden(water, &self.view, &self.set_depths)
    }

    pub fn compare(&self, baked: &DepthImage) -> Difference {
        let (mut difference, mut metres, mut relative) = (Difference::default(), 0.0, 0.0);
        for (pixel, (&real, &made)) in self.simulation.depths.iter().zip(&baked.depths).enumerate() {
            difference.covered_pixels += usize::from(real.is_finite() || made.is_finite());
            if real.is_finite() && made.is_finite() {
                difference.shared_pixels += 1;
                metres += f64::from(self.gap(pixel, real, made));
                relative += f64::from((real - made).abs() / real.abs().max(f32::MIN_POSITIVE));
            }
        }
        let mean = |sum: f64| (sum / difference.shared_pixels.max(1) as f64) as f32;
        Difference { depth_error: mean(metres), relative_depth_error: mean(relative), ..difference }
    }

    /// Each pixel's error in metres; `None` where neither shows water. Where only one does, it is the distance
    /// across the picture to the other's outline, and `most` if that has none.
    pub fn errors(&self, baked: &DepthImage, most: f32) -> Vec<Option<f32>> {
        let (real, made) = (&self.simulation.depths, &baked.depths);
        let (to_real, to_made) = (distances(real, self.view.width), distances(made, self.view.width));
        let across =
            |steps: f32, depth: f32| if steps.is_infinite() { most } else { steps * self.view.pixel_size(depth) };
        let error = |pixel: usize| match (real[pixel].is_finite(), made[pixel].is_finite()) {
            (true, true) => Some(self.gap(pixel, real[pixel], made[pixel])),
            (true, false) => Some(across(to_made[pixel], real[pixel])),
            (false, true) => Some(across(to_real[pixel], made[pixel])),
            (false, false) => None,
        };
        (0..real.len()).map(error).collect()
    }

    fn gap(&self, pixel: usize, real: f32, made: f32) -> f32 {
        let (pixel, width) = (pixel as u32, self.view.width as u32);
        (real - made).abs() * self.view.ray((pixel % width) as usize, (pixel / width) as usize).1.length()
    }
}

fn from_above(water: Bounds, pixels: usize) -> View {
    let size = water.size().length();
    let half_extent = Vec2::new(water.size().x, water.size().z) * 0.5 + size * 0.02;
    // The longer side lies across the picture.
    let (up, half_extent) = match half_extent.x >= half_extent.y {
        true => (Vec3::NEG_Z, half_extent),
        false => (Vec3::NEG_X, Vec2::new(half_extent.y, half_extent.x)),
    };
    View::orthographic(water.centre().with_y(water.max.y + size), Vec3::NEG_Y, up, half_extent, pixels)
}

fn set_depths(view: &View, source: &Source) -> Vec<f32> {
    let pixels = view.width * view.height;
    // Drawing costs by the triangle, tracing by the pixel.
    if source.set.triangles.len() < pixels {
        return DepthImage::draw(&source.set, view).depths;
    }
    let depth = |pixel: usize| {
        let (start, direction) = view.ray(pixel % view.width, pixel / view.width);
        source.set_tracer.nearest(&Ray::new(start, direction)).map_or(f32::INFINITY, |hit| hit.distance)
    };
    (0..pixels).map(depth).collect()
}

fn draw_unhidden(water: &Mesh, view: &View, set_depths: &[f32]) -> DepthImage {
    let mut image = DepthImage::draw(water, view);
    for (depth, set) in image.depths.iter_mut().zip(set_depths) {
        *depth = if *depth < *set { *depth } else { f32::INFINITY };
    }
    image
}

/// Steps along rows and columns from each pixel to the nearest one that has a depth.
fn distances(depths: &[f32], width: usize) -> Vec<f32> {
    let mut steps: Vec<f32> = depths.iter().map(|depth| if depth.is_finite() { 0.0 } else { f32::INFINITY }).collect();
    distance_transform(&mut steps, width, Metric::Manhattan);
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_count_steps_to_the_water() {
        let dry = f32::INFINITY;
        assert_eq!(distances(&[dry, dry, dry, dry, dry, 7.0], 3), [3.0, 2.0, 1.0, 2.0, 1.0, 0.0]);
    }
}
