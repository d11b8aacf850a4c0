//! Images that are meant as normal maps, but hold only X and Y, or heights.

use glam::{Vec2, Vec3, Vec4};

use crate::{Depth, Image};

/// How many columns, and how many rows, are looked at to tell heights from normals.
const SAMPLES_PER_SIDE: usize = 64;
/// A map's normals together point straight out, within these. The mean of a grey image lies along a diagonal.
const MAX_MEAN_SLOPE: f32 = 0.4;
const MIN_MEAN_Z: f32 = 0.45;
/// The weights of Rec. 709, for a picture in colour that serves as heights.
const LUMA_WEIGHTS: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);

impl Image {
    /// Computes blue for a normal map that has only two channels, which shows as blue that is zero everywhere.
    pub fn reconstruct_missing_z(&mut self) {
        if self.lacks_blue() {
            self.reconstruct_normal_z();
        }
    }

    fn lacks_blue(&self) -> bool {
        (0..self.height).all(|y| (0..self.width).all(|x| self.get(x, y).z == 0.0))
    }

    /// Texels from about so many rows, and as many columns, spread over the image.
    pub fn sparse_texels(&self, per_side: usize) -> impl Iterator<Item = Vec4> {
        // An odd step cannot alias with a pattern whose period is a power of two.
        let sampled = move |size: usize| (0..size).step_by((size / per_side) | 1);
        sampled(self.height).flat_map(move |y| sampled(self.width).map(move |x| self.get(x, y)))
    }

    /// Whether an image that is either a normal map or a bump map is the second. Black is a baker's background.
    pub fn holds_heights(&self) -> bool {
        let colours = self.sparse_texels(SAMPLES_PER_SIDE).map(Vec4::truncate);
        let foreground: Vec<Vec3> = colours.filter(|&colour| colour != Vec3::ZERO).collect();
        let mean = foreground.iter().sum::<Vec3>() / foreground.len() as f32 * 2.0 - 1.0;
        !(mean.truncate().length() <= MAX_MEAN_SLOPE && (mean.z >= MIN_MEAN_Z || self.lacks_blue()))
    }

    /// The normals of a bump map that repeats, with green up. White stands one texel's width above black.
    pub fn heights_to_normals(&self) -> Self {
        let height = |x: usize, y: usize| self.get(x % self.width, y % self.height).truncate().dot(LUMA_WEIGHTS);
        Self::from_fn(self.width, self.height, Depth::U8, |x, y| {
            let rightward = height(x + 1, y) - height(x + self.width - 1, y);
            let upward = height(x, y + self.height - 1) - height(x, y + 1);
            ((Vec2::new(rightward, upward) / -2.0).extend(1.0).normalize() * 0.5 + 0.5).extend(1.0)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greys_and_pictures_are_heights_and_normals_of_two_or_three_channels_are_not() {
        let holds_heights = |[r, g, b]: [f32; 3]| {
            Image::from_fn(4, 4, Depth::U8, |x, _| if x == 0 { Vec4::W } else { Vec4::new(r, g, b, 1.0) })
                .holds_heights()
        };
        assert!((0..=255u8).all(|grey| holds_heights([f32::from(grey) / 255.0; 3])));
        assert!(holds_heights([0.6, 0.3, 0.2]));
        assert!(!holds_heights([0.5, 0.5, 1.0]) && !holds_heights([0.6, 0.45, 0.9]) && !holds_heights([0.5, 0.5, 0.0]));
    }

    #[test]
    fn normals_lean_away_from_higher_ground() {
        let rising_right_and_down = |x: usize, y: usize| Vec4::splat(x as f32 * 0.2 + y as f32 * 0.1);
        let normal = Image::from_fn(3, 3, Depth::F32, rising_right_and_down).heights_to_normals().get(1, 1) * 2.0 - 1.0;
        assert!(normal.truncate().abs_diff_eq(Vec3::new(-0.2, 0.1, 1.0).normalize(), 0.005), "{normal}");
    }
}
