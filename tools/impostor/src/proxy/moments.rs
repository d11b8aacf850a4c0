//! The weighted mean and covariance of points, from which the line or the plane that fits them best follows.

use std::ops::AddAssign;

use glam::{DMat3, DVec3, Vec3};
use nalgebra::Matrix3;

#[derive(Clone, Copy)]
pub struct Moments {
    pub weight: f64,
    sum: DVec3,
    /// The sum of each point's outer product with itself.
    products: DMat3,
}

/// The principal axes of some points, from the one along which they spread least.
pub struct PrincipalAxes {
    pub mean: Vec3,
    pub axes: [Vec3; 3],
    /// The standard deviation along each.
    pub spreads: [f32; 3],
}

impl Moments {
    pub const ZERO: Self = Self { weight: 0.0, sum: DVec3::ZERO, products: DMat3::ZERO };

    /// Of points that all weigh one.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        let mut moments = Self::ZERO;
        points.into_iter().for_each(|point| moments.add_point(point, 1.0));
        moments
    }

    #[inline]
    pub fn add_point(&mut self, point: Vec3, weight: f64) {
        let point = point.as_dvec3();
        self.weight += weight;
        self.sum += point * weight;
        self.products += outer_product(point) * weight;
    }

    /// Smears every point across the plane with this normal, by a standard deviation of `spread` each way.
    pub fn smear(&mut self, normal: Vec3, spread: f32) {
        let across = DMat3::IDENTITY - outer_product(normal.as_dvec3());
        self.products += across * self.weight * f64::from(spread * spread);
    }

    /// The weight must be above zero.
    #[inline]
    pub fn mean(&self) -> Vec3 {
        (self.sum / self.weight).as_vec3()
    }

    /// The weight must be above zero.
    pub fn covariance(&self) -> DMat3 {
        self.products / self.weight - outer_product(self.sum / self.weight)
    }

    /// The weight must be above zero.
    pub fn principal_axes(&self) -> PrincipalAxes {
        let eigen = Matrix3::from_column_slice(&self.covariance().to_cols_array()).symmetric_eigen();
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        let axis = |index: usize| DVec3::from_slice(eigen.eigenvectors.column(index).as_slice()).as_vec3().normalize();
        let spreads = order.map(|index| eigen.eigenvalues[index].max(0.0).sqrt() as f32);
        PrincipalAxes { mean: self.mean(), axes: order.map(axis), spreads }
    }
}

impl AddAssign for Moments {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.sum += other.sum;
        self.products += other.products;
    }
}

#[inline]
fn outer_product(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rectangles_corners_give_its_normal_first_and_its_length_last() {
        let corners = [(0.0, 0.0), (8.0, 0.0), (0.0, 2.0), (8.0, 2.0)].map(|(z, x)| Vec3::new(x, 5.0, z));
        let PrincipalAxes { mean, axes, spreads } = Moments::of(corners).principal_axes();
        assert_eq!(mean, Vec3::new(1.0, 5.0, 4.0));
        assert_eq!(axes.map(Vec3::abs), [Vec3::Y, Vec3::X, Vec3::Z]);
        assert_eq!(spreads, [0.0, 1.0, 4.0]);
    }
}
