//! Sums of squared distances to planes, after Garland and Heckbert.

use glam::{DMat3, DVec3, Vec3};

#[derive(Clone, Copy, Debug, Default)]
pub struct Quadric {
    /// The matrix's diagonal.
    squares: DVec3,
    /// Its YZ, ZX and XY.
    products: DVec3,
    linear: DVec3,
    constant: f64,
}

impl Quadric {
    /// `normal` is a unit vector.
    #[inline]
    pub fn plane(normal: Vec3, point: Vec3, weight: f32) -> Self {
        let (normal, weight) = (normal.as_dvec3(), f64::from(weight));
        let (weighted, offset) = (normal * weight, normal.dot(point.as_dvec3()));
        Self {
            squares: weighted * normal,
            products: DVec3::new(weighted.y * normal.z, weighted.z * normal.x, weighted.x * normal.y),
            linear: weighted * offset,
            constant: weight * offset * offset,
        }
    }

    #[inline]
    pub fn error(&self, point: Vec3) -> f64 {
        let point = point.as_dvec3();
        (point.dot(self.matrix() * point - 2.0 * self.linear) + self.constant).max(0.0)
    }

    /// The point of least error. Along directions that have under `slack` of the weight, it stays near `start`.
    #[inline]
    pub fn best_near(&self, start: Vec3, slack: f64) -> Vec3 {
        let (matrix, pull) = (self.matrix(), self.squares.element_sum() * slack);
        if pull < 1e-40 {
            return start;
        }
        let inverse = (matrix + DMat3::from_diagonal(DVec3::splat(pull))).inverse();
        let step = |point: DVec3| point + inverse * (self.linear - matrix * point);
        step(step(start.as_dvec3())).as_vec3()
    }

    #[inline]
    fn matrix(&self) -> DMat3 {
        let (d, p) = (self.squares, self.products);
        DMat3::from_cols_array(&[d.x, p.z, p.y, p.z, d.y, p.x, p.y, p.x, d.z])
    }
}

impl std::ops::AddAssign for Quadric {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.squares += other.squares;
        self.products += other.products;
        self.linear += other.linear;
        self.constant += other.constant;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_planes_give_the_nearest_point_of_their_crease() {
        let mut crease = Quadric::plane(Vec3::X, Vec3::ONE, 1.0);
        crease += Quadric::plane(Vec3::new(0.6, 0.8, 0.0), Vec3::ONE, 3.0);
        assert!(crease.best_near(Vec3::Z * 7.0, 1e-3).abs_diff_eq(Vec3::new(1.0, 1.0, 7.0), 1e-3));
        assert!((crease.error(Vec3::new(1.0, 2.0, 0.0)) - 1.92).abs() < 1e-6);
    }
}
