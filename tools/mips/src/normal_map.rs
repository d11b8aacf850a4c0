//! Tells a tangent-space normal map from a picture.

use bakehouse_texture::Image;
use glam::Vec3;

/// About how many texels are sampled along each side of a large image.
const SAMPLES_PER_SIDE: usize = 128;
/// JPEG, resizing and painting leave normals this much too short or long.
const LENGTH_TOLERANCE: f32 = 0.2;
/// The share of texels that must be unit vectors. The rest allows for seams and padding.
const MIN_UNIT_SHARE: f32 = 0.9;
/// The limit on the mean's length in X and Y. A surface's slopes cancel, while the mean of a picture of sky or water,
/// whose colours may have unit length too, has too much green.
const MAX_MEAN_SLOPE: f32 = 0.1;
/// The minimum Z of the mean. It rules out a grey picture, whose mean is zero.
const MIN_MEAN_Z: f32 = 0.5;

/// Whether nearly all texels are unit vectors that together point straight out. Black or clear ones are a baker's
/// background, and do not count.
pub fn is_normal_map(image: &Image) -> bool {
    let texels = image.sparse_texels(SAMPLES_PER_SIDE);
    let foreground = texels.filter(|texel| texel.w > 0.0 && texel.truncate() != Vec3::ZERO);
    let normals: Vec<Vec3> = foreground.map(|texel| texel.truncate() * 2.0 - 1.0).collect();

    let is_unit = |normal: &&Vec3| (normal.length() - 1.0).abs() <= LENGTH_TOLERANCE && normal.z > -LENGTH_TOLERANCE;
    let count = normals.len() as f32;
    let mean = normals.iter().sum::<Vec3>() / count;
    normals.iter().filter(is_unit).count() as f32 >= MIN_UNIT_SHARE * count
        && mean.truncate().length() <= MAX_MEAN_SLOPE
        && mean.z >= MIN_MEAN_Z
}
