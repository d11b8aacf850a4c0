//! Where the texture lies in the world.

use anyhow::{Context, Result, ensure};
use bakehouse_geometry::{Mesh, wall_angle};
use glam::{DVec2, DVec3, Vec3Swizzles};
use serde_json::{Value, json};

/// How far from the world's origin a position may be along any axis. There, 64-bit floats are still much finer than
/// the smallest side.
pub const MAX_COORDINATE_M: f64 = 1e9;
/// The range of the rectangle's sides, from a millimetre to a continent. The mapping divides by them.
const MIN_SIDE_M: f64 = 0.001;
const MAX_SIDE_M: f64 = 1e7;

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
    /// The rectangle of a width around a centre line.
    pub fn new(from: [f64; 2], to: [f64; 2], width_m: f64) -> Result<Self> {
        let mapping = Self { from: from.into(), to: to.into(), width_m };
        let length_m = mapping.size_m().x;
        ensure!(
            [length_m, width_m].iter().all(|side| (MIN_SIDE_M..=MAX_SIDE_M).contains(side)),
            "the texture would be {length_m} m long and {width_m} m wide; choose `from`, `to` and `width` so that \
             both are {MIN_SIDE_M} to {MAX_SIDE_M} m"
        );
        ensure!(
            mapping.from.abs().max_element() <= MAX_COORDINATE_M,
            "`from` is over {MAX_COORDINATE_M} m from the origin; give it in metres"
        );
        Ok(mapping)
    }

    /// The rectangle around a mesh that lines up with its walls, and has U along its longer side. The mesh's positions
    /// are relative to `origin`.
    pub fn enclose(mesh: &Mesh, origin: DVec3) -> Result<Self> {
        let angle = wall_angle((0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle))).to_radians();
        let x_axis = DVec2::new(libm::cos(angle), -libm::sin(angle));
        let x = Extent::measure(mesh, x_axis);
        let z = Extent::measure(mesh, x_axis.perp());
        let centre = origin.xz() + x.axis * x.middle_m + z.axis * z.middle_m;

        let [longer, shorter] = if x.length_m >= z.length_m { [x, z] } else { [z, x] };
        ensure!(
            shorter.length_m >= MIN_SIDE_M,
            "nothing opaque covers any ground; add the set's model, or give --from, --to and --width"
        );
        let half_line = longer.axis * longer.length_m / 2.0;
        Self::new((centre - half_line).into(), (centre + half_line).into(), shorter.length_m)
            .ok()
            .context("the set is too large or too far from the origin; check --scale, or give --from, --to and --width")
    }

    /// Along and across, in metres.
    pub fn size_m(&self) -> DVec2 {
        DVec2::new(self.from.distance(self.to), self.width_m)
    }

    pub fn uv_to_world(&self, uv: DVec2) -> DVec2 {
        self.from.lerp(self.to, uv.x) + self.right() * self.width_m * (uv.y - 0.5)
    }

    /// The direction in which V rises: to the right of someone who looks along the centre line.
    fn right(&self) -> DVec2 {
        (self.to - self.from).normalize().perp()
    }

    /// `u` and `v` are the rows that a shader multiplies (x, y, z, 1) by.
    pub fn json(&self) -> Value {
        let matrix_row = |gradient: DVec2, value_at_from: f64| {
            // Adding zero turns a negative zero into a positive one.
            [gradient.x, 0.0, gradient.y, value_at_from - gradient.dot(self.from)].map(|element| element + 0.0)
        };
        let along = self.to - self.from;
        json!({
            "from": self.from.to_array(),
            "to": self.to.to_array(),
            "width": self.width_m,
            "u": matrix_row(along / along.length_squared(), 0.0),
            "v": matrix_row(self.right() / self.width_m, 0.5),
        })
    }
}

/// The interval that a mesh covers along one horizontal axis.
struct Extent {
    axis: DVec2,
    middle_m: f64,
    length_m: f64,
}

impl Extent {
    fn measure(mesh: &Mesh, axis: DVec2) -> Self {
        let mut min_m = f64::MAX;
        let mut max_m = f64::MIN;
        for position in &mesh.positions {
            let distance_m = position.as_dvec3().xz().dot(axis);
            min_m = min_m.min(distance_m);
            max_m = max_m.max(distance_m);
        }
        Self { axis, middle_m: (min_m + max_m) / 2.0, length_m: (max_m - min_m).max(0.0) }
    }
}
