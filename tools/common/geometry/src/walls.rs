//! The direction that most walls run in.

use glam::Vec3;

/// Hundredths of a degree in a quarter turn.
const STEPS: usize = 9000;
/// Walls within this many steps of an angle count toward it.
const REACH: usize = 25;

/// The turn about +Y, from 0 to 90 degrees, that lines the axes up with most of these faces, each given as a normal
/// as long as its area. It is the commonest angle, not the mean, so that an edit leaves it alone.
pub fn wall_angle(area_normals: impl Iterator<Item = Vec3>) -> f64 {
    let mut areas = vec![0.0; STEPS];
    for normal in area_normals.map(Vec3::as_dvec3).filter(|normal| normal.y.abs() < 0.1 * normal.length()) {
        let step = (libm::atan2(-normal.z, normal.x).to_degrees() * 100.0).round().rem_euclid(STEPS as f64);
        areas[step as usize] += normal.length();
    }
    let around = |centre: usize| (centre + STEPS - REACH..=centre + STEPS + REACH).map(|at| at % STEPS);
    let near = |centre: usize| around(centre).map(|at| areas[at]).sum::<f64>();
    let best = (0..STEPS).step_by(REACH).fold(0, |best, centre| if near(centre) > near(best) { centre } else { best });
    if near(best) <= 1.5 * near(0) || near(best) < 0.1 * areas.iter().sum::<f64>() {
        return 0.0;
    }
    around(best).fold(best, |best, at| if areas[at] > areas[best] { at } else { best }) as f64 / 100.0
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn the_walls_of_a_turned_box_give_its_turn_and_a_roof_none() {
        let turn = Quat::from_rotation_y(20f32.to_radians());
        assert_eq!(wall_angle([Vec3::X, Vec3::NEG_Z, Vec3::Y].into_iter().map(|it| turn * it)), 20.0);
        assert_eq!(wall_angle([Vec3::ONE].into_iter()), 0.0);
    }
}
