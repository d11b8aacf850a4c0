//! The sRGB curve, from tables. Alpha is left alone.

use std::sync::LazyLock;

use glam::Vec4;

/// The intervals of each table. It is a multiple of 255, so that every byte has its exact value.
const TABLE_STEPS: usize = 255 * 16;

static LINEAR: LazyLock<Vec<f32>> = LazyLock::new(|| build_table(exact_linear));
/// Indexed by the square root of linear light, in which the curve is nearly straight.
static ENCODED: LazyLock<Vec<f32>> = LazyLock::new(|| build_table(|root| exact_encoded(root * root)));

/// Decodes sRGB to linear light.
#[inline]
pub fn to_linear(texel: Vec4) -> Vec4 {
    let table = &LINEAR[..];
    let convert = |value: f32| {
        if (0.0..=1.0).contains(&value) { look_up(table, value) } else { exact_linear(value.into()) as f32 }
    };
    Vec4::new(convert(texel.x), convert(texel.y), convert(texel.z), texel.w)
}

/// Encodes linear light as sRGB.
#[inline]
pub fn to_encoded(texel: Vec4) -> Vec4 {
    let table = &ENCODED[..];
    let convert = |value: f32| {
        if (0.0..=1.0).contains(&value) { look_up(table, value.sqrt()) } else { exact_encoded(value.into()) as f32 }
    };
    Vec4::new(convert(texel.x), convert(texel.y), convert(texel.z), texel.w)
}

/// This and [`exact_encoded`] are the formulas of IEC 61966-2-1.
fn exact_linear(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) }
}

fn exact_encoded(value: f64) -> f64 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * libm::pow(value, 1.0 / 2.4) - 0.055 }
}

/// It has one entry past 1, so that 1 itself can be interpolated.
fn build_table(curve: impl Fn(f64) -> f64) -> Vec<f32> {
    (0..TABLE_STEPS + 2).map(|step| curve(step as f64 / TABLE_STEPS as f64) as f32).collect()
}

#[inline]
fn look_up(table: &[f32], value: f32) -> f32 {
    let position = value * TABLE_STEPS as f32;
    let step = position as u32;
    let below = table[step as usize];
    let above = table[step as usize + 1];
    below + (above - below) * (position - step as f32)
}

/// Parses `#rrggbb`, with or without its `#`.
pub fn parse_hex(written: &str) -> Option<[u8; 3]> {
    let digits = written.strip_prefix('#').unwrap_or(written);
    if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let [_, colour @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(colour)
}

/// A colour such as `#c03020`, as linear RGB.
pub fn parse_colour(written: &str) -> Option<glam::Vec3> {
    let bytes = parse_hex(written).filter(|_| written.starts_with('#'))?;
    Some(to_linear((glam::Vec3::from(bytes.map(f32::from)) / 255.0).extend(1.0)).truncate())
}

/// Linear light as a screen shows it. What is brighter than white is white.
pub fn to_bytes(light: glam::Vec3) -> [u8; 3] {
    (to_encoded(light.min(glam::Vec3::ONE).extend(1.0)).truncate() * 255.0).round().to_array().map(|value| value as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_the_light_is_188_and_every_16_bit_value_comes_back() {
        assert_eq!((to_encoded(Vec4::splat(0.5)) * 255.0).round(), Vec4::new(188.0, 188.0, 188.0, 128.0));
        for step in 0..=u16::MAX {
            let back = to_encoded(to_linear(Vec4::splat(f32::from(step) / 65_535.0))).x;
            assert_eq!((back * 65_535.0).round() as u16, step);
        }
    }
}
