//! The direction of the rays.

use glam::{Mat3, Quat, Vec3};

/// An oblique projection along the rays. In ray space, x and y tell where a point's ray meets the plane at height
/// zero, and z is the point's own height. So level water is level there, however the rays lean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayBasis {
    /// The x axis, which runs across the grid's columns.
    pub across: Vec3,
    /// The y axis, which runs along them, away from where the rays come.
    pub away: Vec3,
    /// How far a ray travels along y for each metre that it falls.
    shear: f32,
}

impl RayBasis {
    /// For rays that come from `heading` and lean by `tilt` from straight down, both in radians.
    pub fn new(heading: f32, tilt: f32) -> Self {
        let (sin, cos) = libm::sincosf(heading);
        Self { across: Vec3::new(cos, 0.0, -sin), away: Vec3::new(-sin, 0.0, -cos), shear: libm::tanf(tilt) }
    }

    /// Converts a point from the source's space to ray space.
    #[inline]
    pub fn project(&self, point: Vec3) -> Vec3 {
        Vec3::new(point.dot(self.across), point.dot(self.away) + point.y * self.shear, point.y)
    }

    /// Converts a point from ray space to the source's space.
    #[inline]
    pub fn unproject(&self, point: Vec3) -> Vec3 {
        self.across * point.x + self.away * (point.y - point.z * self.shear) + Vec3::Y * point.z
    }

    /// The unit vector back along the rays.
    pub fn backward(&self) -> Vec3 {
        self.unproject(Vec3::Z).normalize()
    }

    /// The rotation that turns +X across the columns, and +Z back along the rays.
    pub fn rotation(&self) -> Quat {
        let backward = self.backward();
        Quat::from_mat3(&Mat3::from_cols(self.across, backward.cross(self.across), backward))
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn rays_lean_toward_their_heading_and_all_of_one_ray_has_the_same_x_and_y() {
        let basis = RayBasis::new(FRAC_PI_2, 60f32.to_radians());
        assert!(basis.backward().abs_diff_eq(Vec3::new(0.866, 0.5, 0.0), 1e-3));
        assert!(basis.across.cross(basis.away).abs_diff_eq(Vec3::Y, 1e-6));
        let point = Vec3::new(1.0, 2.0, 3.0);
        assert!(basis.unproject(basis.project(point)).abs_diff_eq(point, 1e-5));
        assert!(basis.project(point + basis.backward() * 2.0).abs_diff_eq(basis.project(point) + Vec3::Z, 1e-5));
    }
}
