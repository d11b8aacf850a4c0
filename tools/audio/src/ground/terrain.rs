//! Ground from a height map.

use anyhow::{Result, ensure};
use bakehouse_geometry::HeightMap;
use bakehouse_texture::{HeightUnit, Heights};
use glam::{DVec2, DVec3, Vec2};
use rayon::prelude::*;

use super::part::Part;
use super::{WELD_GRID_M, check_triangle_count};

/// Samples that are more than this far apart cannot round to one point of the welding grid, however they are turned.
const MIN_UNWELDED_SPACING_M: f64 = 2.0 * WELD_GRID_M;

/// Where a height map lies in the world.
#[derive(Clone, Copy, Debug)]
pub struct Terrain {
    /// The distance from the first column to the last along X, and from the first row to the last along Z.
    pub size_m: [f64; 2],
    /// Where the first column and row are, at height zero.
    pub origin: [f64; 3],
    /// The heights that black and white stand for. Floats are metres without it.
    pub range_m: Option<[f64; 2]>,
    /// The rotation about the origin, anticlockwise from above.
    pub turn_degrees: f64,
    /// Whether the heights, but not the paint, are stored from the last row to the first.
    pub flip_rows: bool,
}

impl Terrain {
    /// A vertex for each height. UVs run from 0 at the first to 1 at the last, so paint of any size covers it exactly.
    pub fn build_part(&self, Heights { map, unit }: &Heights, label: String) -> Result<Part> {
        ensure!(
            self.range_m.is_some() || *unit != HeightUnit::Fraction,
            "unsigned integers do not say how high they are; give the metres of black and white with --height-range \
             LOW,HIGH, which is 0,65535 for whole metres in 16 bits"
        );
        ensure!(
            self.range_m.is_none() || *unit != HeightUnit::Metres,
            "signed integers are metres, and have no black and white; leave out --height-range"
        );
        let [low, high] = self.range_m.unwrap_or([0.0, 1.0]);
        let columns = map.columns;
        let rows = map.rows();
        let (sine, cosine) = libm::sincos(self.turn_degrees.to_radians());
        let last = DVec2::new(columns as f64, rows as f64) - 1.0;
        let samples = || (0..rows * columns).into_par_iter().map(|index| (index % columns, index / columns));
        let uv = |(column, row): (usize, usize)| DVec2::new(column as f64, row as f64) / last;
        let height = |(column, row): (usize, usize)| map.get(column, if self.flip_rows { rows - 1 - row } else { row });
        let mut triangles = map.triangles();
        let lowest = map.heights.iter().copied().filter(|height| height.is_finite()).fold(f32::MAX, f32::min);
        if map.heights.iter().any(|height| !height.is_finite()) {
            let has_data = |&vertex: &u32| height((vertex as usize % columns, vertex as usize / columns)).is_finite();
            triangles.retain(|corners| corners.iter().all(has_data));
            ensure!(!triangles.is_empty(), "no three neighbouring heights have data; fill it in");
        }
        let point = |(column, row): (usize, usize)| {
            // No triangle uses the vertex of a void, but it counts toward the bounds.
            let value = height((column, row)).max(lowest);
            let DVec2 { x, y: z } = uv((column, row)) * DVec2::from(self.size_m);
            let y = low + f64::from(value) * (high - low);
            DVec3::from(self.origin) + DVec3::new(x * cosine + z * sine, y, z * cosine - x * sine)
        };
        let uv_sets = vec![samples().map(|sample| uv(sample).as_vec2()).collect::<Vec<Vec2>>()];
        Ok(Part {
            paint: bakehouse_paint::Part { label, uv_sets, ..Default::default() },
            points: samples().map(point).collect(),
            triangles,
            is_clean: (DVec2::from(self.size_m) / last).min_element() > MIN_UNWELDED_SPACING_M,
        })
    }
}

/// A warning, if some heights have no data.
pub fn describe_voids(map: &HeightMap) -> Option<String> {
    let first = map.heights.iter().position(|height| !height.is_finite())?;
    Some(format!(
        "{} of {} heights have no data, the first at column {}, row {}; the ground has holes there",
        map.heights.iter().filter(|height| !height.is_finite()).count(),
        map.heights.len(),
        first % map.columns,
        first / map.columns
    ))
}

/// Refuses a height map that is too small or too large. Call it before the heights are allocated.
pub fn check_size([columns, rows]: [usize; 2]) -> Result<()> {
    ensure!(columns >= 2 && rows >= 2, "it has {columns}x{rows} heights, and ground needs at least 2x2");
    check_triangle_count(2 * (columns as u64 - 1) * (rows as u64 - 1), "scale the height map down, or split it")
}
