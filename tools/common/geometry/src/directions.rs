//! Directions for rays, spread evenly or drawn at random.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec2, Vec3};

/// In turns.
const GOLDEN_ANGLE: f64 = 0.381_966_011_250_105;

/// Level directions at even angles, from +X toward +Z.
pub fn compass<const COUNT: usize>() -> [Vec3; COUNT] {
    std::array::from_fn(|index| {
        let Vec2 { x, y: z } = Vec2::from_angle(TAU * index as f32 / COUNT as f32);
        Vec3::new(x, 0.0, z)
    })
}

/// Directions that each stand for an equal share of the sphere, from the top down.
pub fn fibonacci_sphere(count: usize) -> impl Iterator<Item = Vec3> {
    (0..count).map(move |index| {
        let y = 1.0 - (2 * index + 1) as f32 / count as f32;
        let level = Vec2::from_angle(TAU * (index as f64 * GOLDEN_ANGLE).fract() as f32) * (1.0 - y * y).sqrt();
        Vec3::new(level.x, y, level.y)
    })
}

/// Any direction is as likely as any other (Marsaglia 1972).
#[inline]
pub fn random_direction(random: &mut Rng) -> Vec3 {
    loop {
        let point = Vec2::new(random.f32(), random.f32()) * 2.0 - 1.0;
        let squared = point.length_squared();
        if squared < 1.0 {
            return (point * 2.0 * (1.0 - squared).sqrt()).extend(1.0 - 2.0 * squared);
        }
    }
}

/// As a matte surface with this unit normal scatters: by the cosine of the angle.
#[inline]
pub fn random_cosine_direction(normal: Vec3, random: &mut Rng) -> Vec3 {
    (normal + random_direction(random)).normalize_or(normal)
}

/// The barycentric coordinates of a point that is equally likely anywhere on a triangle.
#[inline]
pub fn random_in_triangle(random: &mut Rng) -> Vec3 {
    let root = random.f32().sqrt();
    let share = random.f32();
    Vec3::new(1.0 - root, root * (1.0 - share), root * share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_means_are_those_of_the_sphere_and_the_cosine_lobe() {
        let mut random = Rng::with_seed(1);
        let lobe: Vec3 = (0..20_000).map(|_| random_cosine_direction(Vec3::X, &mut random)).sum();
        assert!((lobe / 20_000.0).abs_diff_eq(Vec3::X * 2.0 / 3.0, 0.01), "{lobe}");
        let squares: Vec3 = fibonacci_sphere(200).map(|direction| direction * direction).sum();
        assert!((squares / 200.0).abs_diff_eq(Vec3::splat(1.0 / 3.0), 0.005), "{squares}");
    }
}
