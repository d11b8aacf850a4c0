//! The direction that most walls run in.

use glam::Vec3;

/// The resolution of the histogram of angles.
const BINS_PER_DEGREE: f64 = 100.0;
/// The bins in a quarter turn.
const BINS: usize = 90 * BINS_PER_DEGREE as usize;
/// Walls within this many bins of an angle count toward it, since modelled walls are never exactly parallel.
const WINDOW_RADIUS: usize = 25;
/// A face is a wall if the vertical part of its unit normal is below this, which is about 6 degrees of lean.
const MAX_WALL_NORMAL_Y: f64 = 0.1;
/// An angle must have this many times the wall area of zero degrees, so that a near tie leaves the axes as they are.
const MIN_GAIN_OVER_ZERO: f64 = 1.5;
/// An angle must have this share of all wall area, so that curved walls and rocks choose none.
const MIN_AREA_SHARE: f64 = 0.1;

/// The rotation about +Y, from 0 to 90 degrees, that lines the axes up with most of these faces. Each face is given as
/// a normal whose length is its area. The result is the mode, not the mean, so that a small edit does not change it.
pub fn wall_angle(area_normals: impl Iterator<Item = Vec3>) -> f64 {
    let mut areas = vec![0.0; BINS];
    for normal in area_normals.map(Vec3::as_dvec3) {
        if normal.y.abs() < MAX_WALL_NORMAL_Y * normal.length() {
            let degrees = libm::atan2(-normal.z, normal.x).to_degrees();
            let bin = (degrees * BINS_PER_DEGREE).round().rem_euclid(BINS as f64);
            areas[bin as usize] += normal.length();
        }
    }

    let window = |centre: usize| (centre + BINS - WINDOW_RADIUS..=centre + BINS + WINDOW_RADIUS).map(|bin| bin % BINS);
    let window_area = |centre: usize| window(centre).map(|bin| areas[bin]).sum::<f64>();
    let centres = (0..BINS).step_by(WINDOW_RADIUS);
    let best_centre =
        centres.fold(0, |best, centre| if window_area(centre) > window_area(best) { centre } else { best });
    let best_area = window_area(best_centre);
    if best_area <= MIN_GAIN_OVER_ZERO * window_area(0) || best_area < MIN_AREA_SHARE * areas.iter().sum::<f64>() {
        return 0.0;
    }

    let peak = window(best_centre).fold(best_centre, |best, bin| if areas[bin] > areas[best] { bin } else { best });
    peak as f64 / BINS_PER_DEGREE
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn the_walls_of_a_turned_box_give_its_turn_and_a_roof_none() {
        let turn = Quat::from_rotation_y(20f32.to_radians());
        assert_eq!(wall_angle([Vec3::X, Vec3::NEG_Z, Vec3::Y].into_iter().map(|normal| turn * normal)), 20.0);
        assert_eq!(wall_angle([Vec3::ONE].into_iter()), 0.0);
    }
}
