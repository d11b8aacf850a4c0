//! The light that arrives at a point, as nine spherical harmonics (Ramamoorthi and Hanrahan 2001).

use std::f32::consts::PI;

use glam::{Vec3, Vec3A};

const SQRT_3: f32 = 1.732_050_8;

/// Means over the sphere of the radiance times each basis function. The functions are scaled to peak at one, so that
/// no coefficient is larger than the first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Harmonics(pub [Vec3A; 9]);

#[inline]
fn basis(Vec3 { x, y, z }: Vec3) -> [f32; 9] {
    [1.0, x, y, z, SQRT_3 * x * y, SQRT_3 * y * z, SQRT_3 * x * z, 1.5 * z * z - 0.5, 0.5 * SQRT_3 * (x * x - y * y)]
}

impl Harmonics {
    /// Adds light from one direction.
    #[inline]
    pub fn add(&mut self, direction: Vec3, radiance: Vec3A) {
        self.0.iter_mut().zip(basis(direction)).for_each(|(sum, value)| *sum += radiance * value);
    }

    /// Adds a share of other light.
    #[inline]
    pub fn add_scaled(&mut self, other: &Self, weight: f32) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, coefficient)| *sum += coefficient * weight);
    }

    /// Brighter by a factor.
    pub fn scaled(self, factor: f32) -> Self {
        Self(self.0.map(|coefficient| coefficient * factor))
    }

    /// The light on a surface with this unit normal.
    pub fn irradiance(&self, normal: Vec3) -> Vec3 {
        Vec3::from([0, 1, 2].map(|channel| irradiance(self.0.map(|coefficient| coefficient[channel]), normal)))
    }
}

/// Nine harmonics ring on the far side of a small light. So the part of the light that is such a beam is estimated
/// from them, and gets the true cosine in place of its series.
fn irradiance(coefficients: [f32; 9], normal: Vec3) -> f32 {
    let quadratic = |direction| basis(direction).into_iter().zip(coefficients).skip(4).map(|(a, b)| a * b).sum::<f32>();
    let linear = Vec3::from_slice(&coefficients[1..]);
    let mut sum = 0.25 * coefficients[0] + 0.5 * linear.dot(normal) + 0.3125 * quadratic(normal);

    let first = linear.length();
    if first > 0.0 {
        // Each band of a beam is as strong as the last, and those of a broad light fall off ever faster.
        let second = quadratic(linear / first).clamp(0.0, first);
        let falloff = second / first;
        let beam = second * falloff * falloff * falloff;
        let cosine = linear.dot(normal) / first;
        sum += beam * (cosine.max(0.0) - (0.09375 + 0.5 * cosine + 0.46875 * cosine * cosine));
    }
    4.0 * PI * sum.max(0.0)
}

#[cfg(test)]
mod tests {
    use bakehouse_geometry::fibonacci_sphere;

    use super::*;

    fn project(radiance: impl Fn(Vec3) -> f32) -> Harmonics {
        let mut sum = Harmonics::default();
        fibonacci_sphere(20_000).for_each(|direction| sum.add(direction, Vec3A::splat(radiance(direction))));
        sum.scaled(1.0 / 20_000.0)
    }

    #[test]
    fn half_a_sky_is_exact() {
        let light = project(|direction| f32::from(direction.x > 0.0));
        for normal in fibonacci_sphere(30) {
            assert!((light.irradiance(normal).x - PI * (1.0 + normal.x) / 2.0).abs() < 0.01);
        }
    }

    #[test]
    fn a_beam_gives_its_cosine_and_nothing_behind() {
        let toward = Vec3::new(2.0, -1.0, 2.0) / 3.0;
        let mut light = Harmonics::default();
        light.add(toward, Vec3A::splat(0.25 / PI));
        for normal in fibonacci_sphere(200) {
            assert!((light.irradiance(normal).y - normal.dot(toward).max(0.0)).abs() < 1e-4);
        }
    }

    #[test]
    fn a_light_of_any_width_leaves_the_far_side_dark() {
        for min_cosine in [0.99, 0.9, 0.8, 0.7] {
            let light = project(|direction| f32::from(direction.y > min_cosine));
            assert!(light.irradiance(Vec3::NEG_Y).x < 0.015 * light.irradiance(Vec3::Y).x, "{min_cosine}");
        }
    }
}
