//! Axes and units for sources that state none.

use glam::{DMat4, DVec4, Vec3};

/// How a source's coordinates become metres with +Y up. It never mirrors, so winding is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Whether the source has +Z up, so that its (x, y, z) becomes (x, z, -y).
    pub z_up: bool,
    /// Metres in one of the source's units; above zero.
    pub scale: f64,
}

impl Default for Placement {
    fn default() -> Self {
        Self { z_up: false, scale: 1.0 }
    }
}

impl Placement {
    /// A position, rotated and scaled.
    #[inline]
    pub fn point(self, point: Vec3) -> Vec3 {
        (self.direction(point).as_dvec3() * self.scale).as_vec3()
    }

    /// A normal or tangent, rotated only.
    #[inline]
    pub fn direction(self, direction: Vec3) -> Vec3 {
        if self.z_up { Vec3::new(direction.x, direction.z, -direction.y) } else { direction }
    }

    /// [`Self::point`] as a matrix, to be the parent of a source's own transforms.
    pub fn matrix(self) -> DMat4 {
        let [x, y, z] = Vec3::AXES.map(|axis| self.direction(axis).as_dvec3() * self.scale);
        DMat4::from_cols(x.extend(0.0), y.extend(0.0), z.extend(0.0), DVec4::W)
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn z_up_centimetres_become_y_up_metres() {
        let placement = Placement { z_up: true, scale: 0.01 };
        let point = Vec3::new(100.0, 200.0, 300.0);
        assert_eq!(placement.point(point), Vec3::new(1.0, 3.0, -2.0));
        assert_eq!(placement.matrix().transform_point3(point.as_dvec3()), DVec3::new(1.0, 3.0, -2.0));
    }
}
