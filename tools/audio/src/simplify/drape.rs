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

    #[inline]
    fn depths(&self, place: DVec3) -> DVec3 {
        self.along_x * place.x + self.along_y * place.y + self.inset
    }

    #[inline]
    pub fn covers(&self, place: DVec3) -> bool {
        self.depths(place).cmpge(DVec3::ZERO).all()
    }

    /// How far a point is above the plane.
    #[inline]
    pub fn rise(&self, place: DVec3) -> f64 {
        place.z - self.height - self.gradient.dot(place.truncate())
    }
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
            let corners = ground.corners(triangle).map(|corner| facing.turn(corner - centre));
            let (depths, rises) = (corners.map(|it| plane.depths(it)), corners.map(|it| plane.rise(it)));
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                let twin = ground.twins[triangle as usize * 3 + from];
                let across = (twin != NONE).then_some(twin as usize / 3);
                if across.is_some_and(|across| self.stamps[across] > self.walk) {
                    continue;
                }
                let Some(shares) = clip(depths[from], depths[to]) else { continue };
                for rise in shares.map(|share| (rises[from] + (rises[to] - rises[from]) * share).abs()) {
                    most_m = if rise > most_m { rise } else { most_m };
                }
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

/// From where to where an edge is inside, given how far inside of each side its ends are.
#[inline]
fn clip(from: DVec3, to: DVec3) -> Option<[f64; 2]> {
    let [from_out, to_out] = [from, to].map(DVec3::is_negative_bitmask);
    if from_out & to_out != 0 {
        return None;
    }
    let (mut enter, mut leave) = (0.0, 1.0);
    for side in (0..3).filter(|side| (from_out | to_out) >> side & 1 == 1) {
        match from[side] / (from[side] - to[side]) {
            share if from_out >> side & 1 == 1 => enter = if share > enter { share } else { enter },
            share => leave = if share < leave { share } else { leave },
        }
    }
    (enter <= leave).then_some([enter, leave])
}
