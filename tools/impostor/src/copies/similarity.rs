//! Fits a translation, a rotation about +Y and a uniform scale to pairs of points.

use glam::{DAffine3, DQuat, DVec3};

/// How far a point may be from its fitted place, as a fraction of the set's size. Exporters round to 32 bits.
const RELATIVE_TOLERANCE: f64 = 2e-5;
/// An angle in radians, or a scale's distance from one, below this is rounding error and is dropped.
const SNAP_TOLERANCE: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Similarity {
    pub scale: f64,
    pub rotation: DQuat,
    pub translation: DVec3,
}

impl Similarity {
    pub const IDENTITY: Self = Self { scale: 1.0, rotation: DQuat::IDENTITY, translation: DVec3::ZERO };

    pub fn to_affine(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(DVec3::splat(self.scale), self.rotation, self.translation)
    }
}

/// The similarity that takes each point of `from` to the same point of `to`, if there is one.
pub fn fit_similarity(from: &[DVec3], to: &[DVec3]) -> Option<Similarity> {
    if from.len() != to.len() {
        return None;
    }
    let centroid = |points: &[DVec3]| points.iter().sum::<DVec3>() / points.len() as f64;
    let from_centroid = centroid(from);
    let to_centroid = centroid(to);
    let centred_pairs = || from.iter().zip(to).map(|(a, b)| (*a - from_centroid, *b - to_centroid));
    let sum = |term: fn(DVec3, DVec3) -> f64| centred_pairs().map(|(a, b)| term(a, b)).sum::<f64>();

    let angle = libm::atan2(sum(|a, b| a.z * b.x - a.x * b.z), sum(|a, b| a.x * b.x + a.z * b.z));
    let rotation = if angle.abs() < SNAP_TOLERANCE { DQuat::IDENTITY } else { DQuat::from_rotation_y(angle) };
    let scale = (sum(|_, b| b.length_squared()) / sum(|a, _| a.length_squared())).sqrt();
    let scale = if (scale - 1.0).abs() < SNAP_TOLERANCE { 1.0 } else { scale };

    // Positions far from the world's origin were rounded more coarsely.
    let diameter = 2.0 * centred_pairs().map(|(_, b)| b.length()).fold(0.0, f64::max);
    let rounding = f64::from(f32::EPSILON) * (from_centroid.length() * scale + to_centroid.length());
    let tolerance = RELATIVE_TOLERANCE * diameter + rounding;
    let fits = scale > 0.0 && centred_pairs().all(|(a, b)| (rotation * a * scale).distance(b) <= tolerance);
    fits.then(|| Similarity { scale, rotation, translation: to_centroid - rotation * from_centroid * scale })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_turned_and_scaled_set_is_a_copy_but_a_tilted_or_edited_one_is_not() {
        let from = [DVec3::ZERO, DVec3::X * 3.0, DVec3::new(1.0, 4.0, 2.0), DVec3::Z];
        let expected =
            Similarity { scale: 2.0, rotation: DQuat::from_rotation_y(1.0), translation: DVec3::splat(70.0) }
                .to_affine();
        let mut to = from.map(|point| expected.transform_point3(point));
        assert!(fit_similarity(&from, &to).unwrap().to_affine().abs_diff_eq(expected, 1e-9));
        assert_eq!(fit_similarity(&from, &from.map(|point| DQuat::from_rotation_x(0.1) * point)), None);
        to[2].y += 0.01;
        assert_eq!(fit_similarity(&from, &to), None);
    }
}
