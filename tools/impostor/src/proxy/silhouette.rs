//! The signed distance field of a silhouette.

use bakehouse_geometry::{Bilinear, Metric, Wrap, distance_transform};
use glam::Vec2;

use super::morphology::close_gaps;

/// The distance of a pixel beside the edge, which lies halfway between two pixels.
const EDGE_DISTANCE: f32 = 0.5;
/// The starting distance, in pixels. It exceeds any image, and is finite so that it can be interpolated.
const FAR_DISTANCE: f32 = 1e4;

/// The distance in pixels to a silhouette's edge, negative inside it. Gaps of up to two pixels count as inside, since
/// a proxy spans those and cuts them out in its texture.
#[derive(Clone)]
pub struct SilhouetteSdf {
    distances: Vec<f32>,
    width: usize,
}

impl SilhouetteSdf {
    /// The silhouette is the pixels whose depth is finite.
    pub fn from_depths(depths: &[f32], width: usize) -> Self {
        let mut inside: Vec<u8> = depths.iter().map(|depth| u8::from(depth.is_finite())).collect();
        close_gaps(&mut inside, &[1, width]);

        let mut distances = vec![FAR_DISTANCE; inside.len()];
        for pixel in 0..inside.len() - width {
            for neighbour in [pixel + 1, pixel + width] {
                if inside[neighbour] != inside[pixel] {
                    distances[pixel] = EDGE_DISTANCE;
                    distances[neighbour] = EDGE_DISTANCE;
                }
            }
        }
        distance_transform(&mut distances, width, Metric::Octile);

        for (distance, inside) in distances.iter_mut().zip(inside) {
            *distance *= 1.0 - 2.0 * f32::from(inside);
        }
        Self { distances, width }
    }

    /// Interpolates the distance at a point, which may be outside the image. The first pixel's centre is at zero.
    #[inline]
    pub fn sample(&self, point: Vec2) -> f32 {
        let size = [self.width, self.distances.len() / self.width];
        let clamped = point.clamp(Vec2::ZERO, Vec2::new(size[0] as f32, size[1] as f32) - 1.0);
        let distance = Bilinear::at(clamped).sample(size, [Wrap::Clamp; 2], |x, y| self.distances[y * self.width + x]);
        distance + point.distance(clamped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slit_counts_as_inside_and_the_edge_lies_between_pixels() {
        let is_drawn = |x: usize, y: usize| (4..16).contains(&x) && (4..16).contains(&y) && x != 9;
        let depths: Vec<f32> =
            (0..400).map(|pixel| if is_drawn(pixel % 20, pixel / 20) { 1.0 } else { f32::INFINITY }).collect();
        let silhouette = SilhouetteSdf::from_depths(&depths, 20);
        assert_eq!([1.0, 3.5, 9.0].map(|x| silhouette.sample(Vec2::new(x, 9.0))), [2.5, 0.0, -5.5]);
    }
}
