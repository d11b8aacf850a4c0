//! Where the texture lies in the world.

use anyhow::{Context, Result, ensure};
use bakehouse_geometry::wall_angle;
use glam::{DVec2, Vec3Swizzles};
use serde_json::{Value, json};

use crate::set::Set;

const LEAST_SIDE_M: f64 = 0.001;
const MOST_SIDE_M: f64 = 1e7;

/// A rectangle seen from above. Points are the world's X and Z, in metres.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The middle of the edge where U is 0.
    from: DVec2,
    /// The middle of the edge where U is 1.
    to: DVec2,
    width_m: f64,
}

impl Mapping {
    /// How far from the origin a place may be along any axis, in metres.
    pub const FARTHEST_M: f64 = 1e9;

    /// The rectangle of a width around a centre line.
    pub fn new(from: [f64; 2], to: [f64; 2], width_m: f64) -> Result<Self> {
        let mapping = Self { from: from.into(), to: to.into(), width_m };
        let length_m = mapping.size_m().x;
        ensure!(
            [length_m, width_m].iter().all(|side| (LEAST_SIDE_M..=MOST_SIDE_M).contains(side)),
            "the texture would be {length_m} m long and {width_m} m wide; choose `from`, `to` and `width` so that \
             both are {LEAST_SIDE_M} to {MOST_SIDE_M} m"
        );
        ensure!(
            mapping.from.abs().max_element() <= Self::FARTHEST_M,
            "`from` is over {} m from the origin; give it in metres",
            Self::FARTHEST_M
        );
        Ok(mapping)
    }

    /// The rectangle around a set that lines up with its walls, and runs the longer way.
    pub(crate) fn around(set: &Set) -> Result<Self> {
        let turn =
            wall_angle((0..set.scene.mesh.triangles.len()).map(|at| set.scene.mesh.area_normal(at))).to_radians();
        let x_axis = DVec2::new(libm::cos(turn), -libm::sin(turn));
        let extent = |axis: DVec2| {
            let places = set.scene.mesh.positions.iter().map(|point| point.as_dvec3().xz().dot(axis));
            let (low, high) = places.fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
            (axis, (low + high) / 2.0, (high - low).max(0.0))
        };
        let (x, z) = (extent(x_axis), extent(x_axis.perp()));
        let centre = set.origin.xz() + x.0 * x.1 + z.0 * z.1;
        let ((along, _, length_m), (_, _, width_m)) = if x.2 >= z.2 { (x, z) } else { (z, x) };
        let half = along * length_m / 2.0;
        ensure!(
            width_m >= LEAST_SIDE_M,
            "nothing opaque covers any ground; add the set's model, or give --from, --to and --width"
        );
        let mapping = Self::new((centre - half).into(), (centre + half).into(), width_m);
        mapping
            .ok()
            .context("the set is too large or too far from the origin; check --scale, or give --from, --to and --width")
    }

    /// Along and across, in metres.
    pub fn size_m(&self) -> DVec2 {
        DVec2::new(self.from.distance(self.to), self.width_m)
    }

    pub(crate) fn point(&self, uv: DVec2) -> DVec2 {
        self.from.lerp(self.to, uv.x) + self.right() * self.width_m * (uv.y - 0.5)
    }

    /// For someone upright who looks along the centre line.
    fn right(&self) -> DVec2 {
        (self.to - self.from).normalize().perp()
    }

    /// `u` and `v` are what a shader multiplies (x, y, z, 1) by.
    pub(crate) fn json(&self) -> Value {
        let row = |rate: DVec2, at_from: f64| [rate.x, 0.0, rate.y, at_from - rate.dot(self.from)].map(|it| it + 0.0);
        let along = self.to - self.from;
        json!({
            "from": self.from.to_array(), "to": self.to.to_array(), "width": self.width_m,
            "u": row(along / along.length_squared(), 0.0), "v": row(self.right() / self.width_m, 0.5),
        })
    }
}
