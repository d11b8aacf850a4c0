//! Turns the detail that averaged normals lose into roughness, so that a bumpy surface does not look glossy from afar.

use bakehouse_texture::Image;

use crate::settings::Channels;

/// Where the mean normal's squared length is within this of one, roughness is left alone, since the fourth root would
/// magnify a flat map's rounding errors.
const FLAT_TOLERANCE: f32 = 1e-5;

/// Raises the roughness in `channels`. `normals` holds the mean of the unit normals under each texel of the level.
pub fn add_normal_variance(level: &mut Image, normals: &Image, channels: Channels) {
    let channels = match channels {
        Channels::R => 0..1,
        Channels::G => 1..2,
        Channels::B => 2..3,
        Channels::A => 3..4,
        Channels::Rgb => 0..3,
    };
    let width = level.width;
    let height = level.height;
    level.update(|x, y, mut texel| {
        let mean = normals.get(x * normals.width / width, y * normals.height / height);
        for channel in channels.clone() {
            texel[channel] = filtered_roughness(texel[channel], mean.truncate().length());
        }
        texel
    });
}

/// The normals are taken as a von Mises-Fisher lobe (Han, Sun, Ramamoorthi and Grinspun, "Frequency Domain Normal Map
/// Filtering", 2007), whose variance adds to that of GGX. Roughness is glTF's: the square root of GGX's alpha.
fn filtered_roughness(roughness: f32, mean_length: f32) -> f32 {
    let squared = mean_length * mean_length;
    if squared > 1.0 - FLAT_TOLERANCE {
        return roughness;
    }
    let concentration = mean_length * (3.0 - squared) / (1.0 - squared);
    let alpha = roughness * roughness;
    (alpha * alpha + 2.0 / concentration).sqrt().sqrt().min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roughness_rises_as_the_normals_diverge_and_stops_at_one() {
        let rising = [1.0, 0.999, 0.95, 0.0].map(|length| filtered_roughness(0.2, length));
        assert!(rising[0] == 0.2 && rising[3] == 1.0 && rising.is_sorted_by(|a, b| a < b));
    }
}
