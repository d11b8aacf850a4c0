//! From degrees to metres.

use glam::{DVec2, DVec3};

/// WGS 84.
const SEMI_MAJOR_AXIS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;

/// The plane that touches the ellipsoid at an origin.
pub struct TangentPlane {
    origin: DVec3,
    east: DVec3,
    north: DVec3,
}

fn earth_centred(degrees: DVec2) -> DVec3 {
    let (sin_longitude, cos_longitude) = libm::sincos(degrees.x.to_radians());
    let (sin_latitude, cos_latitude) = libm::sincos(degrees.y.to_radians());
    let radius_m = SEMI_MAJOR_AXIS_M / (1.0 - ECCENTRICITY_SQUARED * sin_latitude * sin_latitude).sqrt();
    DVec3::new(cos_latitude * cos_longitude, cos_latitude * sin_longitude, (1.0 - ECCENTRICITY_SQUARED) * sin_latitude)
        * radius_m
}

impl TangentPlane {
    pub fn new(origin: [f64; 2]) -> Self {
        let (sin_longitude, cos_longitude) = libm::sincos(origin[0].to_radians());
        let (sin_latitude, cos_latitude) = libm::sincos(origin[1].to_radians());
        Self {
            origin: earth_centred(origin.into()),
            east: DVec3::new(-sin_longitude, cos_longitude, 0.0),
            north: DVec3::new(-sin_latitude * cos_longitude, -sin_latitude * sin_longitude, cos_latitude),
        }
    }

    /// Metres east and north of the origin.
    pub fn project(&self, degrees: DVec2) -> DVec2 {
        let offset = earth_centred(degrees) - self.origin;
        let place = DVec2::new(offset.dot(self.east), offset.dot(self.north));
        // The far side of the Earth would come out near the origin. This keeps it far off, to be refused.
        if offset.length() > SEMI_MAJOR_AXIS_M { place.normalize_or(DVec2::X) * offset.length() } else { place }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thousandth_of_a_degree_at_latitude_60_has_its_tabulated_length() {
        let place = TangentPlane::new([25.0, 60.0]).project(DVec2::new(25.001, 60.001));
        assert!(place.distance(DVec2::new(55.80, 111.41)) < 0.01, "{place}");
    }
}
