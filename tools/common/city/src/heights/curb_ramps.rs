//! Dropped curbs.

use glam::DVec2;

use crate::{Layout, Side};

/// A dropped curb at one end of a crossing.
#[derive(Clone, Copy)]
pub struct CurbRamp {
    /// That of its sidewalk.
    pub level: i32,
    /// The middle of its foot.
    centre: DVec2,
    /// From the road into the sidewalk.
    inward: DVec2,
    half_width_m: f64,
    depth_m: f64,
}

impl CurbRamp {
    /// The curb comes down over this length on either side.
    const FLARE_M: f64 = 0.8;
    const MAX_DEPTH_M: f64 = 1.5;
    /// Of the sidewalk's width, so that a level strip stays behind it.
    const MAX_DEPTH_SHARE: f64 = 0.7;
    /// It is continued so far into the road, where the curb curves.
    const OVERHANG_M: f64 = 0.4;

    fn place(&self, along_m: f64, inward_m: f64) -> DVec2 {
        self.centre + self.inward.perp() * along_m + self.inward * inward_m
    }

    /// The edges between its planes.
    pub fn creases(&self) -> impl Iterator<Item = [DVec2; 2]> {
        let outer_m = self.half_width_m + Self::FLARE_M;
        let foot_m = self.half_width_m - Self::FLARE_M * Self::OVERHANG_M / self.depth_m;
        let top = move |sign: f64| self.place(sign * outer_m, self.depth_m);
        let feet = [outer_m, foot_m, -foot_m, -outer_m];
        let sides = feet.map(|along_m| [top(along_m.signum()), self.place(along_m, -Self::OVERHANG_M)]);
        sides.into_iter().chain([[top(1.0), top(-1.0)]])
    }

    /// The share of the curb's height that it takes away at a place.
    pub(super) fn drop_at(&self, place: DVec2) -> f64 {
        let inward_m = (place - self.centre).dot(self.inward);
        let along_m = (place - self.centre).perp_dot(self.inward).abs();
        let flare = (self.half_width_m + Self::FLARE_M - along_m) / Self::FLARE_M;
        if inward_m < -Self::OVERHANG_M { 0.0 } else { flare.min(1.0 - inward_m / self.depth_m).clamp(0.0, 1.0) }
    }
}

pub fn ramps_of(layout: &Layout) -> Vec<CurbRamp> {
    let mut ramps = Vec::new();
    for crossing in &layout.crossings {
        let road = layout.road(&crossing.road);
        for side in Side::BOTH {
            let sidewalk_m = road.profile.sidewalks_m[side as usize];
            // An alley has no sidewalk of its own, but cuts through another's.
            let depth_m = if sidewalk_m > 0.0 { sidewalk_m * CurbRamp::MAX_DEPTH_SHARE } else { f64::INFINITY };
            ramps.push(CurbRamp {
                level: crossing.level,
                centre: road.line.beside(crossing.station, side.sign() * road.half_width_m(crossing.station)),
                inward: road.line.tangent(crossing.station).perp() * side.sign(),
                half_width_m: (crossing.width_m / 2.0 - CurbRamp::FLARE_M).max(CurbRamp::FLARE_M / 2.0),
                depth_m: depth_m.min(CurbRamp::MAX_DEPTH_M),
            });
        }
    }
    ramps
}
