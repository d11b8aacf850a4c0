//! A decay as the parameters of the Interactive 3D Audio Level 2 reverb (IA-SIG 1999), which XAudio2, EFX, FMOD and Unity
//! all take in some form.

use serde::{Deserialize, Serialize};

use crate::decay::{BANDS_HZ, Decay};
use crate::file::rounded;

/// The standard's presets all have this level, and set the two parts against it.
const ROOM_MB: f32 = -1000.0;
const SILENCE_MB: f32 = -10_000.0;
/// A space with a longer side than this has modes too dense to hear apart.
const FULL_DENSITY_M: f32 = 8.0;

/// Levels are in millibels, against the direct sound at 1 m.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct I3dl2 {
    room_mb: i32,
    room_hf_mb: i32,
    room_rolloff_factor: f64,
    decay_time_s: f64,
    decay_hf_ratio: f64,
    reflections_mb: i32,
    reflections_delay_s: f64,
    reverb_mb: i32,
    reverb_delay_s: f64,
    diffusion_percent: f64,
    density_percent: f64,
    hf_reference_hz: u32,
}

impl I3dl2 {
    /// `is_enclosed` is whether the reverb is as loud everywhere in the zone.
    pub fn new(decay: &Decay, volume_m3: f32, is_enclosed: bool) -> Self {
        let level = |energy: f32, base_mb: f32, max_mb: f32| {
            (1000.0 * libm::log10f(energy) - base_mb).clamp(SILENCE_MB, max_mb).round() as i32
        };
        let whole = decay.early_energy + decay.late_energy;
        Self {
            room_mb: ROOM_MB as i32,
            room_hf_mb: if whole.y > 0.0 { level(whole.z / whole.y, 0.0, 0.0) } else { 0 },
            room_rolloff_factor: if is_enclosed { 0.0 } else { 1.0 },
            decay_time_s: rounded(decay.rt60_s.y),
            decay_hf_ratio: rounded((decay.rt60_s.z / decay.rt60_s.y).clamp(0.1, 2.0)),
            reflections_mb: level(decay.early_energy.y, ROOM_MB, 1000.0),
            reflections_delay_s: rounded(decay.early_s.min(0.3)),
            reverb_mb: level(decay.late_energy.y, ROOM_MB, 2000.0),
            reverb_delay_s: rounded((decay.late_s - decay.early_s).clamp(0.0, 0.1)),
            diffusion_percent: rounded((100.0 * decay.scattering).round()),
            density_percent: rounded((100.0 * libm::cbrtf(volume_m3) / FULL_DENSITY_M).min(100.0).round()),
            hf_reference_hz: BANDS_HZ[2],
        }
    }
}
