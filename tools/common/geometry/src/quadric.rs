//! Weighted sums of squared distances to planes (Garland and Heckbert, "Surface Simplification Using Quadric Error
//! Metrics", 1997).

use std::ops::{AddAssign, MulAssign};

use glam::{DMat3, DVec3, Vec3};

/// With less damping than this, the quadric holds no planes to speak of and its matrix cannot be inverted.
const MIN_DAMPING: f64 = 1e-40;

/// The function `p·Ap - 2 b·p + c` of a point `p`, where `A` is symmetric.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quadric {
    /// The XX, YY and ZZ of `A`.
    diagonal: DVec3,
    /// The YZ, ZX and XY of `A`.
    off_diagonal: DVec3,
    linear: DVec3,
    constant: f64,
}

impl Quadric {
    /// The plane through `point` with the unit vector `normal`.
    #[inline]
    pub fn from_plane(normal: Vec3, point: Vec3, weight: f32) -> Self {
        let normal = normal.as_dvec3();
        let weight = f64::from(weight);
        let weighted = normal * weight;
        let offset = normal.dot(point.as_dvec3());
        Self {
            diagonal: weighted * normal,
            off_diagonal: DVec3::new(weighted.y * normal.z, weighted.z * normal.x, weighted.x * normal.y),
            linear: weighted * offset,
            constant: weight * offset * offset,
        }
    }

    /// Its value at a point.
    #[inline]
    pub fn error(&self, point: Vec3) -> f64 {
        let point = point.as_dvec3();
        (point.dot(self.matrix() * point - 2.0 * self.linear) + self.constant).max(0.0)
    }

    /// The point of minimum error, by two damped Newton steps. In directions that have less than the fraction
    /// `regularisation` of the total weight, it stays near `start`.
    #[inline]
    pub fn minimise_near(&self, start: Vec3, regularisation: f64) -> Vec3 {
        let damping = self.diagonal.element_sum() * regularisation;
        if damping < MIN_DAMPING {
            return start;
        }
        let matrix = self.matrix();
        let inverse = (matrix + DMat3::from_diagonal(DVec3::splat(damping))).inverse();
        let step = |point: DVec3| point + inverse * (self.linear - matrix * point);
        step(step(start.as_dvec3())).as_vec3()
    }

    #[inline]
    fn matrix(&self) -> DMat3 {
        let DVec3 { x: xx, y: yy, z: zz } = self.diagonal;
        let DVec3 { x: yz, y: zx, z: xy } = self.off_diagonal;
        DMat3::from_cols_array(&[xx, xy, zx, xy, yy, yz, zx, yz, zz])
    }
}

impl AddAssign for Quadric {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.diagonal += other.diagonal;
        self.off_diagonal += other.off_diagonal;
        self.linear += other.linear;
        self.constant += other.constant;
    }
}

impl MulAssign<f32> for Quadric {
    #[inline]
    fn mul_assign(&mut self, weight: f32) {
        let weight = f64::from(weight);
        self.diagonal *= weight;
        self.off_diagonal *= weight;
        self.linear *= weight;
        self.constant *= weight;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_planes_give_the_nearest_point_of_their_crease() {
        let mut crease = Quadric::from_plane(Vec3::X, Vec3::ONE, 1.0);
        crease += Quadric::from_plane(Vec3::new(0.6, 0.8, 0.0), Vec3::ONE, 3.0);
        assert!(crease.minimise_near(Vec3::Z * 7.0, 1e-3).abs_diff_eq(Vec3::new(1.0, 1.0, 7.0), 1e-3));
        assert!((crease.error(Vec3::new(1.0, 2.0, 0.0)) - 1.92).abs() < 1e-6);
    }
}
