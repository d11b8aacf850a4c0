//! A road's slope from side to side: its crown, and its lean into a junction.

use crate::{Road, plane};

/// The rise from a gutter toward the crown, for each metre.
const CAMBER: f64 = 0.02;
const MAX_CROWN_M: f64 = 0.15;
/// A road leans into a junction on a hillside over this length.
pub const TILT_LENGTH_M: f64 = 18.0;
/// The crown dies away over this length before a junction.
const CROWN_FADE_M: f64 = 5.0;

impl Road {
    /// Its rise to the left for each metre, at a station.
    pub fn tilt(&self, station: f64) -> f64 {
        let [start, end] = self.mouths();
        let [first, last] = [self.ends[0].tilt, self.ends[1].tilt];
        if self.inner {
            return first + (last - first) * (station / self.line.length()).clamp(0.0, 1.0);
        }
        let length_m = TILT_LENGTH_M.min(end - start);
        first * (1.0 - plane::smoothstep((station - start) / length_m))
            + last * (1.0 - plane::smoothstep((end - station) / length_m))
    }

    /// The stations at which its crown changes its course.
    pub fn crown_stations(&self) -> Vec<f64> {
        let [start, end] = self.mouths();
        let fade_m = CROWN_FADE_M.min((end - start) / 2.0);
        let mut stations = self.curb_stations(start, end);
        stations.extend((self.ends[0].mouth_m > 0.0).then_some(start + fade_m));
        stations.extend((self.ends[1].mouth_m > 0.0).then_some(end - fade_m));
        stations.sort_by(f64::total_cmp);
        stations.dedup();
        stations
    }

    pub(super) fn crown_m(&self, station: f64) -> f64 {
        let fade = |end: usize| match self.ends[end].mouth_m {
            0.0 => 1.0,
            mouth_m => ((self.station(end, station) - mouth_m) / CROWN_FADE_M).clamp(0.0, 1.0),
        };
        if self.inner { 0.0 } else { (CAMBER * self.half_width_m(station)).min(MAX_CROWN_M) * fade(0).min(fade(1)) }
    }
}
