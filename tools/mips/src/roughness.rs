//! Turns the detail that averaged normals lose into roughness, so that a bumpy surface does not gleam from afar.

use bakehouse_texture::Image;
use bakehouse_texture::filter::Plane;

use crate::settings::Channels;

/// `normals` are the unit normals' means under each texel of the level.
pub fn roughen(level: &mut Image, normals: &Plane, channels: Channels) {
    let channels = match channels {
        Channels::R => 0..1,
        Channels::G => 1..2,
        Channels::B => 2..3,
        Channels::A => 3..4,
        Channels::Rgb => 0..3,
    };
    let (width, height) = (level.width, level.height);
    level.update(|x, y, mut texel| {
        let mean = normals.get(x * normals.width / width, y * normals.height / height);
        channels.clone().for_each(|channel| texel[channel] = widened(texel[channel], mean.truncate().length()));
        texel
    });
}

/// The normals are taken as a von Mises-Fisher lobe, whose variance adds to that of GGX. Roughness is glTF's: the
/// square root of GGX's alpha.
fn widened(roughness: f32, mean_length: f32) -> f32 {
    let squared = mean_length * mean_length;
    // The fourth root would make much of a rounding error in a flat map.
    if squared > 1.0 - 1e-5 {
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
    fn roughness_rises_as_the_normals_part_and_stops_at_one() {
        let rising = [1.0, 0.999, 0.95, 0.0].map(|length| widened(0.2, length));
        assert!(rising[0] == 0.2 && rising[3] == 1.0 && rising.is_sorted_by(|a, b| a < b));
    }
}
