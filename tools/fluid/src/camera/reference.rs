//! Compares a bake with the simulation, as depth images from one camera.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, Camera, DepthImage, Mesh, Metric, View, distance_transform};
use glam::{Vec2, Vec3};

use crate::source::Source;

/// The border around the water in a view from above, as a fraction of its diagonal.
const TOP_VIEW_MARGIN: f32 = 0.02;

/// How two depth images of the water differ.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ImageDifference {
    /// Pixels that show water in both.
    pub shared_pixels: usize,
    /// Pixels that show water in either.
    pub covered_pixels: usize,
    /// The mean distance between the two along the sight lines of the shared pixels, in metres.
    pub depth_error_m: f32,
    /// The mean of that distance as a fraction of the distance to the water.
    pub relative_depth_error: f32,
}

impl ImageDifference {
    /// The silhouettes' intersection over their union; one if both are empty.
    pub fn silhouette_iou(&self) -> f32 {
        if self.covered_pixels == 0 { 1.0 } else { self.shared_pixels as f32 / self.covered_pixels as f32 }
    }
}

/// A view of one frame, with the surface that others are compared with drawn in it.
pub struct ReferenceView {
    pub view: View,
    /// The set's depth at each pixel; infinite where there is none.
    set_depths: Vec<f32>,
    /// The part of the reference surface that the set does not hide.
    pub image: DepthImage,
}

impl ReferenceView {
    /// Looks through the camera. Without one it looks down on `water` and ignores the set, whose roof would hide it.
    pub fn new(camera: Option<Camera>, water: Bounds, surface: &Mesh, pixels: usize, source: &Source) -> Self {
        let view = camera.map_or_else(|| top_view(water, pixels), |camera| View::from_camera(&camera, pixels));
        let set_depths = match camera {
            Some(_) => draw_set(&view, source),
            None => vec![f32::INFINITY; view.width * view.height],
        };
        Self { image: draw_unoccluded(surface, &view, &set_depths), view, set_depths }
    }

    /// Draws the part of some water that the set does not hide.
    pub fn draw(&self, water: &Mesh) -> DepthImage {
        draw_unoccluded(water, &self.view, &self.set_depths)
    }

    /// Compares the reference with an image from [`Self::draw`].
    pub fn compare(&self, baked: &DepthImage) -> ImageDifference {
        let mut difference = ImageDifference::default();
        let mut error_sum_m = 0.0;
        let mut relative_error_sum = 0.0;
        for (pixel, (&reference, &baked)) in self.image.depths.iter().zip(&baked.depths).enumerate() {
            difference.covered_pixels += usize::from(reference.is_finite() || baked.is_finite());
            if reference.is_finite() && baked.is_finite() {
                difference.shared_pixels += 1;
                error_sum_m += f64::from(self.distance_along_ray(pixel, reference, baked));
                relative_error_sum += f64::from((reference - baked).abs() / reference.abs().max(f32::MIN_POSITIVE));
            }
        }
        let mean = |sum: f64| (sum / difference.shared_pixels.max(1) as f64) as f32;
        ImageDifference {
            depth_error_m: mean(error_sum_m),
            relative_depth_error: mean(relative_error_sum),
            ..difference
        }
    }

    /// Each pixel's error in metres; `None` where neither image shows water. Where only one does, it is the distance
    /// across the picture to the other's silhouette, or `max_error_m` if the other is empty.
    pub fn pixel_errors(&self, baked: &DepthImage, max_error_m: f32) -> Vec<Option<f32>> {
        let reference = &self.image.depths;
        let baked = &baked.depths;
        let steps_to_reference = steps_to_silhouette(reference, self.view.width);
        let steps_to_baked = steps_to_silhouette(baked, self.view.width);
        let to_metres = |steps: f32, depth: f32| {
            if steps.is_infinite() { max_error_m } else { steps * self.view.pixel_size(depth) }
        };
        let error = |pixel: usize| match (reference[pixel].is_finite(), baked[pixel].is_finite()) {
            (true, true) => Some(self.distance_along_ray(pixel, reference[pixel], baked[pixel])),
            (true, false) => Some(to_metres(steps_to_baked[pixel], reference[pixel])),
            (false, true) => Some(to_metres(steps_to_reference[pixel], baked[pixel])),
            (false, false) => None,
        };
        (0..reference.len()).map(error).collect()
    }

    /// The metres between two depths on one pixel's ray.
    fn distance_along_ray(&self, pixel: usize, depth: f32, other_depth: f32) -> f32 {
        // Division is faster in 32 bits.
        let pixel = pixel as u32;
        let width = self.view.width as u32;
        let (_, direction) = self.view.ray((pixel % width) as usize, (pixel / width) as usize);
        (depth - other_depth).abs() * direction.length()
    }
}

/// An orthographic view from above, with the water's longer side across the picture.
fn top_view(water: Bounds, pixels: usize) -> View {
    let diagonal = water.size().length();
    let eye = water.centre().with_y(water.max.y + diagonal);
    let half_extent = Vec2::new(water.size().x, water.size().z) * 0.5 + diagonal * TOP_VIEW_MARGIN;
    if half_extent.x >= half_extent.y {
        View::orthographic(eye, Vec3::NEG_Y, Vec3::NEG_Z, half_extent, pixels)
    } else {
        View::orthographic(eye, Vec3::NEG_Y, Vec3::NEG_X, Vec2::new(half_extent.y, half_extent.x), pixels)
    }
}

/// The set's depth at each pixel.
fn draw_set(view: &View, source: &Source) -> Vec<f32> {
    let pixels = view.width * view.height;
    // The cost of rasterising grows with the triangles, and that of tracing with the pixels.
    if source.set.triangles.len() < pixels {
        return DepthImage::draw(&source.set, view).depths;
    }
    let trace_depth = |pixel: usize| {
        let (start, direction) = view.ray(pixel % view.width, pixel / view.width);
        source.set_tracer.nearest(&Ray::new(start, direction)).map_or(f32::INFINITY, |hit| hit.distance)
    };
    (0..pixels).map(trace_depth).collect()
}

fn draw_unoccluded(water: &Mesh, view: &View, set_depths: &[f32]) -> DepthImage {
    let mut image = DepthImage::draw(water, view);
    for (depth, set_depth) in image.depths.iter_mut().zip(set_depths) {
        *depth = if *depth < *set_depth { *depth } else { f32::INFINITY };
    }
    image
}

/// The Manhattan distance from each pixel to the nearest one that has a depth.
fn steps_to_silhouette(depths: &[f32], width: usize) -> Vec<f32> {
    let mut steps: Vec<f32> = depths.iter().map(|depth| if depth.is_finite() { 0.0 } else { f32::INFINITY }).collect();
    distance_transform(&mut steps, width, Metric::Manhattan);
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_to_the_silhouette_are_counted_along_rows_and_columns() {
        let dry = f32::INFINITY;
        assert_eq!(steps_to_silhouette(&[dry, dry, dry, dry, dry, 7.0], 3), [3.0, 2.0, 1.0, 2.0, 1.0, 0.0]);
    }
}
