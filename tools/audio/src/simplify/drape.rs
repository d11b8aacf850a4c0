//! The exact greatest height between a triangle and the ground under it.

use glam::{DVec2, DVec3};

use crate::Ground;
use crate::facets::NONE;

/// The ground that only touches a triangle counts too, so that the walk can get round a corner.
const MARGIN_M: f64 = 1e-7;

/// A triangle, turned so that Z is its height.
pub struct Plane {
    /// For its three sides: how far inside a place is, times the side's length, is `x * along_x + y * along_y + inset`.
    along_x: DVec3,
    along_y: DVec3,
    inset: DVec3,
    gradient: DVec2,
    height: f64,
}

impl Plane {
    #[inline]
    pub fn new([a, b, c]: [DVec3; 3], normal: DVec3) -> Self {
        let (x, y) = (DVec3::new(a.x, b.x, c.x), DVec3::new(a.y, b.y, c.y));
        let (along_x, along_y) = (y - DVec3::new(b.y, c.y, a.y), DVec3::new(b.x, c.x, a.x) - x);
        let inset = (along_x.abs() + along_y.abs()) * MARGIN_M - x * along_x - y * along_y;
        let gradient = normal.truncate() / -normal.z;
        Self { along_x, along_y, inset, gradient, height: a.z - gradient.dot(a.truncate()) }
    }

    #[inline(always)]
    pub fn measure(&self, place: DVec3) -> Standing {
        let depths = self.along_x * place.x + self.along_y * place.y + self.inset;
        let rise = place.z - self.height - self.gradient.dot(place.truncate());
        Standing { depths, outside: depths.is_negative_bitmask(), rise }
    }
}

/// Where a point is, against a [`Plane`].
pub struct Standing {
    /// How far inside of each side.
    depths: DVec3,
    /// A bit for each side.
    outside: u32,
    /// How far above.
    rise: f64,
}

impl Standing {
    /// The farthest from the plane of that part of an edge which is over the triangle, if any is.
    #[inline(always)]
    pub fn most_toward(&self, to: &Self) -> Option<f64> {
        if self.outside & to.outside != 0 {
            return None;
        }
        if self.outside | to.outside == 0 {
            return Some(larger(self.rise.abs(), to.rise.abs()));
        }
        let (shares, mut enter, mut leave) = ((self.depths / (self.depths - to.depths)).to_array(), 0.0, 1.0);
        for (side, share) in shares.into_iter().enumerate() {
            enter = if self.outside >> side & 1 == 1 { larger(enter, share) } else { enter };
            leave = if to.outside >> side & 1 == 1 && share < leave { share } else { leave };
        }
        let rise = |share: f64| (self.rise + (to.rise - self.rise) * share).abs();
        (enter <= leave).then(|| larger(rise(enter), rise(leave)))
    }
}

/// Quicker than `max`, which must look out for NaN.
#[inline(always)]
pub fn larger(one: f64, other: f64) -> f64 {
    if other > one { other } else { one }
}

/// One thread's walk over the ground.
pub struct Drape<'a> {
    ground: &'a Ground,
    /// For each of the ground's triangles: `walk` once it is found, and one more once it is done.
    stamps: Vec<u32>,
    walk: u32,
    open: Vec<u32>,
}

impl<'a> Drape<'a> {
    pub fn new(ground: &'a Ground) -> Self {
        Self { ground, stamps: vec![0; ground.triangles.len()], walk: 0, open: Vec::new() }
    }

    /// The error, if it is within the allowance. The plane is measured from `centre`, and `home` is under one corner.
    ///
    /// Both surfaces are flat between their edges, so the extremes are at the ends of the ground's edges, once those
    /// are clipped to the triangle. Walking from edge to edge keeps to one sheet where there are several.
    pub fn error(&mut self, plane: &Plane, home: u32, centre: DVec3, allowance_m: f64) -> Option<f64> {
        let (ground, facing, mut most_m) = (self.ground, self.ground.triangles[home as usize].facing, 0.0f64);
        self.walk += 2;
        self.open.clear();
        self.open.push(home);
        while let Some(triangle) = self.open.pop() {
            self.stamps[triangle as usize] = self.walk + 1;
            let [a, b, c] = ground.triangles[triangle as usize].corners;
            let measure = |corner: u32| plane.measure(facing.turn(ground.points[corner as usize] - centre));
            let corners = [measure(a), measure(b), measure(c)];
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                let twin = ground.twins[triangle as usize * 3 + from];
                let across = (twin != NONE).then_some(twin as usize / 3);
                if across.is_some_and(|across| self.stamps[across] > self.walk) {
                    continue;
                }
                let Some(error_m) = corners[from].most_toward(&corners[to]) else { continue };
                most_m = larger(most_m, error_m);
                if let Some(across) = across
                    && self.stamps[across] < self.walk
                    && ground.triangles[across].facing == facing
                {
                    self.stamps[across] = self.walk;
                    self.open.push(across as u32);
                }
            }
            if most_m > allowance_m {
                return None;
            }
        }
        Some(most_m)
    }
}
