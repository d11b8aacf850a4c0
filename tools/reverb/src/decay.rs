//! How sound dies away at some places, by rays. At each reflection, the share that a diffuse surface would send back to
//! the listener is counted ("diffuse rain"; Schröder 2011), so rooms that are coupled and streets need no special care.

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{random_cosine_direction, random_direction};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use crate::acoustics::Caster;

/// The middles of the bands.
pub const BANDS_HZ: [u32; 3] = [250, 1000, 4000];
const SPEED_M_PER_S: f32 = 343.0;
/// At 20 °C and 50% humidity (ISO 9613-1).
const AIR_DB_PER_M: Vec3 = Vec3::new(0.0013, 0.0047, 0.0297);
/// The range of I3DL2's decay time.
pub const MIN_DECAY_S: f32 = 0.1;
const MAX_DECAY_S: f32 = 20.0;
const BIN_S: f32 = 0.002;
/// The decay is fitted between these levels, as for T20 in ISO 3382.
const FIT_DB: [f64; 2] = [-5.0, -25.0];
/// A ray ends 20 dB below the end of that range.
const MIN_ENERGY: f32 = 3e-5;
/// No surface counts as nearer to the listener than this, so that one ray cannot drown the rest.
const MIN_DISTANCE_M: f32 = 1.0;
/// The same for the shape of the decay, which a lone ray that comes home late would ruin. Its level is not used.
const MIN_DECAY_DISTANCE_M: f32 = 6.0;
/// Later reflections that together are weaker than this, 35 dB under the direct sound at 1 m, are no reverb.
const MIN_LATE_ENERGY: f32 = 3e-4;
const MIN_STEP_M: f32 = 0.05;

/// What a listener hears of a sound made beside them. Energies are over that of the direct sound at 1 m.
pub struct Decay {
    pub rt60_s: Vec3,
    /// How far the middle band's decay is from a straight line, in thousandths (ISO 3382-2).
    pub nonlinearity: f32,
    /// The first reflections, and all later ones.
    pub early_energy: Vec3,
    pub late_energy: Vec3,
    /// The mean times of the first and of the second reflections.
    pub early_s: f32,
    pub late_s: f32,
    /// The mean over all reflections.
    pub scattering: f32,
}

#[derive(Default)]
struct Echogram {
    /// From the second reflection on.
    late: Vec<Vec3>,
    late_energy: Vec3,
    /// For the first and the second reflection: the energy, and its middle band times its time.
    orders: [(Vec3, f32); 2],
    scattering: f64,
    reflections: u64,
}

pub fn measure_decay(listeners: &[Vec3], rays: usize, caster: &mut Caster) -> Decay {
    let mut echogram = Echogram::default();
    let mut random = Rng::with_seed(0);
    listeners.iter().cycle().take(rays).for_each(|&listener| echogram.trace(listener, &mut random, caster));

    let air_db_per_s = AIR_DB_PER_M * SPEED_M_PER_S;
    for (bin, energy) in echogram.late.iter_mut().enumerate() {
        *energy *= air_db_per_s.map(|db_per_s| libm::exp10f(-0.1 * db_per_s * bin as f32 * BIN_S));
    }
    let late_energy = echogram.late_energy / rays as f32;
    let fits = fit_decays(if late_energy.max_element() >= MIN_LATE_ENERGY { &echogram.late } else { &[] });
    let [early_s, late_s] =
        echogram.orders.map(|(energy, moment)| if energy.y > 0.0 { moment / energy.y } else { 0.0 });
    Decay {
        rt60_s: fits.map(|(rt60_s, _)| rt60_s).into(),
        nonlinearity: fits[1].1,
        early_energy: echogram.orders[0].0 / rays as f32,
        late_energy,
        early_s,
        late_s,
        scattering: (echogram.scattering / echogram.reflections.max(1) as f64) as f32,
    }
}

impl Echogram {
    fn trace(&mut self, listener: Vec3, random: &mut Rng, caster: &mut Caster) {
        let scene = &caster.acoustics.level.scene;
        let mut ray = Ray::new(listener, random_direction(random));
        let mut energy = Vec3::ONE;
        let mut path_m = 0.0;
        for order in 0.. {
            let Some(hit) = caster.nearest(&ray) else { return };
            let finish = caster.finish(&hit);
            let (point, normal) = scene.leave(&hit, ray.direction);
            energy *= 1.0 - finish.absorption;
            // Every bounce takes some time, so that a ray caught in a crack ends too.
            path_m += hit.distance.max(MIN_STEP_M);
            self.scattering += f64::from(finish.scattering);
            self.reflections += 1;

            let (homeward, distance_m) = (listener - point).normalize_and_length();
            let cosine = homeward.dot(normal);
            if cosine > 0.0 && (order == 0 || !caster.is_blocked(&Ray::between(point, listener))) {
                self.add(order, (path_m + distance_m) / SPEED_M_PER_S, energy * 4.0 * cosine, distance_m);
            }
            if energy.max_element() < MIN_ENERGY || path_m > MAX_DECAY_S * SPEED_M_PER_S {
                return;
            }
            let is_diffuse = random.f32() < finish.scattering;
            ray = Ray::new(
                point,
                if is_diffuse { random_cosine_direction(normal, random) } else { ray.direction.reflect(normal) },
            );
        }
    }

    /// `energy` is what would be heard 1 m from the surface.
    fn add(&mut self, order: usize, time_s: f32, energy: Vec3, distance_m: f32) {
        let heard = |min_m: f32| energy / (distance_m * distance_m).max(min_m * min_m);
        if let Some((sum, moment)) = self.orders.get_mut(order) {
            *sum += heard(MIN_DISTANCE_M);
            *moment += heard(MIN_DISTANCE_M).y * time_s;
        }
        if order > 0 {
            let bin = (time_s / BIN_S) as usize;
            self.late.resize(self.late.len().max(bin + 1), Vec3::ZERO);
            self.late[bin] += heard(MIN_DECAY_DISTANCE_M);
            self.late_energy += heard(MIN_DISTANCE_M);
        }
    }
}

/// Each band's decay time and nonlinearity, by a line through the backward integral (Schroeder 1965).
fn fit_decays(echogram: &[Vec3]) -> [(f32, f32); 3] {
    let mut remaining: Vec<DVec3> = echogram.iter().copied().map(Vec3::as_dvec3).collect();
    (1..remaining.len()).rev().for_each(|bin| remaining[bin - 1] = remaining[bin - 1] + remaining[bin]);
    [0, 1, 2].map(|band| {
        let level_db = |energy: &DVec3| 10.0 * libm::log10(energy[band] / remaining[0][band]);
        let levels: Vec<f64> =
            remaining.iter().map(level_db).filter(|level| (FIT_DB[1]..=FIT_DB[0]).contains(level)).collect();
        let count = levels.len() as f64;
        let mean = levels.iter().sum::<f64>() / count;
        let covariance: f64 =
            (0..).zip(&levels).map(|(bin, level)| (f64::from(bin) - (count - 1.0) / 2.0) * (level - mean)).sum();
        let time_variance = count * (count * count - 1.0) / 12.0;
        let level_variance: f64 = levels.iter().map(|level| (level - mean) * (level - mean)).sum();
        if covariance >= 0.0 {
            return (MIN_DECAY_S, 0.0);
        }
        let rt60_s = -60.0 * time_variance / covariance * f64::from(BIN_S);
        let nonlinearity = 1000.0 * (1.0 - covariance * covariance / (time_variance * level_variance));
        ((rt60_s as f32).clamp(MIN_DECAY_S, MAX_DECAY_S), nonlinearity as f32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exponential_gives_its_time_and_silence_the_shortest() {
        let energy =
            |bin: u16| Vec3::new(0.5, 2.0, 0.0).map(|rt60_s| libm::exp10f(-6.0 * f32::from(bin + 1) * BIN_S / rt60_s));
        let [low, mid, high] = fit_decays(&(0..2000).map(energy).collect::<Vec<_>>());
        assert!((low.0 - 0.5).abs() < 1e-3 && (mid.0 - 2.0).abs() < 1e-3 && mid.1 < 0.01, "{low:?} {mid:?}");
        assert_eq!(high.0, MIN_DECAY_S);
        assert_eq!(fit_decays(&[])[0].0, MIN_DECAY_S);
    }
}
