//! The axes of one frame's rays.

use glam::{Mat3, Quat, Vec3};

/// An orthonormal basis. In ray space, x runs across the grid's columns, y along them, and z is height: rays travel
/// along -z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayBasis {
    /// The x axis, which is horizontal.
    pub across: Vec3,
    /// The y axis, which points up and away from the camera.
    pub along: Vec3,
    /// The z axis, which points back along the rays.
    pub height: Vec3,
}

impl RayBasis {
    /// For rays that come from `heading` and lean by `tilt` from straight down, both in radians.
    pub fn new(heading: f32, tilt: f32) -> Self {
        let (sin_heading, cos_heading) = libm::sincosf(heading);
        let (sin_tilt, cos_tilt) = libm::sincosf(tilt);
        let across = Vec3::new(cos_heading, 0.0, -sin_heading);
        let height = Vec3::new(sin_heading * sin_tilt, cos_tilt, cos_heading * sin_tilt);
        Self { across, along: height.cross(across), height }
    }

    /// Converts a point from the source's space to ray space.
    #[inline]
    pub fn project(&self, point: Vec3) -> Vec3 {
        Vec3::new(point.dot(self.across), point.dot(self.along), point.dot(self.height))
    }

    /// Converts a point from ray space to the source's space.
    #[inline]
    pub fn unproject(&self, point: Vec3) -> Vec3 {
        self.across * point.x + self.along * point.y + self.height * point.z
    }

    /// The rotation that [`Self::unproject`] applies.
    pub fn rotation(&self) -> Quat {
        Quat::from_mat3(&Mat3::from_cols(self.across, self.along, self.height))
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn rays_lean_toward_their_heading_and_the_axes_are_right_handed() {
        let basis = RayBasis::new(FRAC_PI_2, 60f32.to_radians());
        assert!(basis.height.abs_diff_eq(Vec3::new(0.866, 0.5, 0.0), 1e-3));
        assert!(basis.across.cross(basis.along).abs_diff_eq(basis.height, 1e-6));
        assert!(basis.along.y > 0.0);
        let point = Vec3::new(1.0, 2.0, 3.0);
        assert!((basis.rotation() * basis.project(point)).abs_diff_eq(point, 1e-5));
    }
}
