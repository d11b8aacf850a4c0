//! Compares a bake with the simulation, as pictures from one camera.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, Camera, DepthImage, Mesh, Metric, View, distance_transform};
use glam::{Vec2, Vec3};

use crate::source::Source;
use crate::surface::{Surface, SurfacePoint};

/// The border around the water in a view from above, as a fraction of its diagonal.
const TOP_VIEW_MARGIN: f32 = 0.02;
/// A pixel is shaded wrongly if its two normals are 30 degrees apart, which has this cosine.
const MIN_RIGHT_NORMAL_COSINE: f32 = 0.866;
/// A pixel can be a hole only if all within this many pixels of it are wet, so that outlines do not count.
const HOLE_MARGIN_PIXELS: usize = 2;
/// What shows in a hole lies this fraction of the flood's size behind all those pixels.
const MIN_HOLE_DEPTH_FRACTION: f32 = 1.0 / 15.0;
/// The bake falls short of the simulation if it lies this fraction of the flood's size behind it.
const MIN_SHORTFALL_FRACTION: f32 = 0.003;

/// The water that one view shows.
pub struct WaterImage {
    /// Infinite where there is no water, or the set hides it.
    pub depths: Vec<f32>,
    /// The rest mean something only where the depth is finite.
    pub triangles: Vec<u32>,
    pub barycentrics: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub shows_back: Vec<bool>,
}

/// How two images of the water differ.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ImageDifference {
    /// Pixels that show water in both.
    pub shared_pixels: usize,
    /// Pixels that show water in either.
    pub covered_pixels: usize,
    /// Pixels that are wet in only one, or shaded wrongly.
    pub wrong_pixels: usize,
    /// Pixels well inside the water where the bake shows nothing, a back face, or something far behind.
    pub hole_pixels: usize,
    /// Those of the wrong pixels in which the bake lies behind the simulation, or is missing.
    pub shortfall_pixels: usize,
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

    pub fn wrong_fraction(&self) -> f32 {
        self.wrong_pixels as f32 / self.covered_pixels.max(1) as f32
    }

    pub fn hole_fraction(&self) -> f32 {
        self.hole_pixels as f32 / self.covered_pixels.max(1) as f32
    }

    pub fn shortfall_fraction(&self) -> f32 {
        self.shortfall_pixels as f32 / self.covered_pixels.max(1) as f32
    }
}

/// A view of one frame, with the surface that others are compared with drawn in it.
pub struct ReferenceView {
    pub view: View,
    /// The set's depth at each pixel; infinite where there is none.
    set_depths: Vec<f32>,
    pub image: WaterImage,
    /// The flood's size, in metres.
    size: f32,
}

impl WaterImage {
    fn draw(water: &Surface, view: &View, set_depths: &[f32]) -> Self {
        let DepthImage { depths, triangles } = DepthImage::draw(&water.mesh, view);
        let pixels = depths.len();
        let blank = vec![Vec3::ZERO; pixels];
        let mut image =
            Self { depths, triangles, barycentrics: blank.clone(), normals: blank, shows_back: vec![false; pixels] };
        for (pixel, &set_depth) in set_depths.iter().enumerate() {
            if image.depths[pixel] >= set_depth {
                image.depths[pixel] = f32::INFINITY;
                continue;
            }
            // Each corner's weight is the volume between the sight line and the opposite side.
            let (start, direction) = ray_through(view, pixel);
            let triangle = image.triangles[pixel];
            let [a, b, c] = water.mesh.corners(triangle as usize).map(|corner| corner - start);
            let volumes =
                Vec3::new(b.cross(c - b).dot(direction), c.cross(a - c).dot(direction), a.cross(b - a).dot(direction));
            let weights = volumes.abs() + f32::MIN_POSITIVE;
            image.barycentrics[pixel] = weights / weights.element_sum();
            image.normals[pixel] = water.normal_at(&water.point(triangle, image.barycentrics[pixel]));
            image.shows_back[pixel] = volumes.element_sum() > 0.0;
        }
        image
    }

    /// What a pixel shows of the surface that was drawn.
    pub fn point(&self, pixel: usize, water: &Surface) -> Option<SurfacePoint> {
        self.depths[pixel].is_finite().then(|| water.point(self.triangles[pixel], self.barycentrics[pixel]))
    }
}

impl ReferenceView {
    /// Looks through the camera. Without one it looks down on `bounds`.
    pub fn new(camera: Option<Camera>, bounds: Bounds, surface: &Surface, pixels: usize, source: &Source) -> Self {
        let view = camera.map_or_else(|| top_view(bounds, pixels), |camera| View::from_camera(&camera, pixels));
        // With no camera to stand inside the set, a roof would hide everything.
        let max_height = if source.camera(0).is_some() { f32::INFINITY } else { bounds.max.y };
        let set_depths = draw_set(&view, max_height, source);
        Self { image: WaterImage::draw(surface, &view, &set_depths), view, set_depths, size: source.size }
    }

    /// Draws the part of some water that the set does not hide.
    pub fn draw(&self, water: &Surface) -> WaterImage {
        WaterImage::draw(water, &self.view, &self.set_depths)
    }

    /// Compares the reference with an image from [`Self::draw`].
    pub fn compare(&self, baked: &WaterImage) -> ImageDifference {
        let mut difference = ImageDifference::default();
        let mut error_sum_m = 0.0;
        let mut relative_error_sum = 0.0;
        for (pixel, (&reference, &depth)) in self.image.depths.iter().zip(&baked.depths).enumerate() {
            if reference.is_infinite() && depth.is_infinite() {
                continue;
            }
            difference.covered_pixels += 1;
            difference.hole_pixels += usize::from(self.is_hole(pixel, baked));
            if self.is_wrong(pixel, baked) {
                difference.wrong_pixels += 1;
                difference.shortfall_pixels += usize::from(depth > reference + self.size * MIN_SHORTFALL_FRACTION);
            }
            if reference.is_finite() && depth.is_finite() {
                difference.shared_pixels += 1;
                error_sum_m += f64::from(self.distance_along_ray(pixel, reference, depth));
                relative_error_sum += f64::from((reference - depth).abs() / reference.abs().max(f32::MIN_POSITIVE));
            }
        }
        let mean = |sum: f64| (sum / difference.shared_pixels.max(1) as f64) as f32;
        ImageDifference {
            depth_error_m: mean(error_sum_m),
            relative_depth_error: mean(relative_error_sum),
            ..difference
        }
    }

    /// Whether a pixel is wet in only one picture, or is shaded wrongly.
    #[inline]
    pub fn is_wrong(&self, pixel: usize, baked: &WaterImage) -> bool {
        match (self.image.depths[pixel].is_finite(), baked.depths[pixel].is_finite()) {
            (true, true) => self.image.normals[pixel].dot(baked.normals[pixel]) < MIN_RIGHT_NORMAL_COSINE,
            (in_reference, in_bake) => in_reference != in_bake,
        }
    }

    /// Whether a pixel lies well inside the water, where the bake shows nothing, a back face, or something far behind.
    #[inline]
    pub fn is_hole(&self, pixel: usize, baked: &WaterImage) -> bool {
        let reference = &self.image;
        let is_behind = |depth: f32| baked.depths[pixel] > depth + self.size * MIN_HOLE_DEPTH_FRACTION;
        if reference.shows_back[pixel] || !(baked.shows_back[pixel] || is_behind(reference.depths[pixel])) {
            return false;
        }
        let View { width, height, .. } = self.view;
        let near = |place: usize, count: usize| {
            place.saturating_sub(HOLE_MARGIN_PIXELS)..count.min(place + HOLE_MARGIN_PIXELS + 1)
        };
        let rows =
            near(pixel / width, height).flat_map(|row| &reference.depths[row * width..][near(pixel % width, width)]);
        let farthest = rows.copied().fold(f32::MIN, f32::max);
        farthest.is_finite() && (baked.shows_back[pixel] || is_behind(farthest))
    }

    /// Each pixel's error in metres; `None` where neither image shows water. Where only one does, it is the distance
    /// across the picture to the other's silhouette, or the flood's size if the other is empty.
    pub fn pixel_errors(&self, baked: &WaterImage) -> Vec<Option<f32>> {
        let reference = &self.image.depths;
        let baked = &baked.depths;
        let steps_to_reference = steps_to_silhouette(reference, self.view.width);
        let steps_to_baked = steps_to_silhouette(baked, self.view.width);
        let to_metres =
            |steps: f32, depth: f32| if steps.is_infinite() { self.size } else { steps * self.view.pixel_size(depth) };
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
        (depth - other_depth).abs() * ray_through(&self.view, pixel).1.length()
    }
}

/// The start and the direction of a pixel's ray.
#[inline]
pub fn ray_through(view: &View, pixel: usize) -> (Vec3, Vec3) {
    // Division is faster in 32 bits.
    let width = view.width as u32;
    view.ray((pixel as u32 % width) as usize, (pixel as u32 / width) as usize)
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

/// The depth at each pixel of the set's triangles that reach below a height.
fn draw_set(view: &View, max_height: f32, source: &Source) -> Vec<f32> {
    let set: &Mesh = &source.set;
    let is_drawn = |triangle: usize| set.corners(triangle).iter().any(|corner| corner.y < max_height);
    let pixels = view.width * view.height;
    // The cost of rasterising grows with the triangles, and that of tracing with the pixels.
    if set.triangles.len() < pixels {
        return DepthImage::draw_where(set, view, is_drawn).depths;
    }
    let trace_depth = |pixel: usize| {
        let (start, direction) = ray_through(view, pixel);
        let hit = source.set_tracer.nearest_where(&Ray::new(start, direction), |hit| is_drawn(hit.triangle as usize));
        hit.map_or(f32::INFINITY, |hit| hit.distance)
    };
    (0..pixels).map(trace_depth).collect()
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
