//! The ground as one welded mesh, whether it came from models or from a height map.

mod clean;
mod options;
mod part;
mod slopes;
mod terrain;

use anyhow::{Result, bail, ensure};
use bakehouse_geometry::{extent_of, local_origin};
use bakehouse_paint::PaintedTriangle;
use glam::DVec3;
use rayon::prelude::*;

pub use self::options::GroundOptions;
use self::part::Part;
use self::slopes::Slopes;
use crate::adjacency::find_twins;
use crate::mesh::{Facing, area_normal};

/// Admits a height map of 4097 x 4097, which has 33.6 million.
const MAX_TRIANGLES: u64 = 40_000_000;
/// The largest distance from the world's origin along any axis. It covers every map projection of the Earth.
const MAX_COORDINATE_M: f64 = 1e8;
/// Vertices that round to the same multiple of this are welded.
const WELD_GRID_M: f64 = 1.0 / 1024.0;
/// The local origin may be this far from the ground's middle, or farther for a large ground. Within this distance,
/// 32-bit floats are finer than a quarter of a millimetre.
const MIN_ORIGIN_DISTANCE_M: f64 = 2048.0;
/// The same distance in widths of a large ground, which gains little from a local origin until it lies about twice its
/// width out.
const ORIGIN_DISTANCE_WIDTHS: f64 = 3.0;

/// The geometry that is walked on.
pub struct Ground {
    /// Warnings from reading and cleaning it.
    pub warnings: Vec<String>,
    /// Zero unless the ground lies far out in the world.
    pub(crate) origin: DVec3,
    /// Relative to the origin.
    pub(crate) points: Vec<DVec3>,
    /// The minimum and maximum of the points.
    pub(crate) bounds: [DVec3; 2],
    pub(crate) triangles: Vec<GroundTriangle>,
    /// The twin of each half-edge.
    pub(crate) twins: Vec<u32>,
    /// The parts' names and vertex attributes.
    pub(crate) parts: Vec<bakehouse_paint::Part>,
    /// Measured only if a cover limits the slope.
    slopes: Option<Slopes>,
}

#[derive(Clone, Copy)]
pub(crate) struct GroundTriangle {
    /// Indices into [`Ground::points`].
    pub corners: [u32; 3],
    pub part: u32,
    /// Indices into that part's vertex attributes.
    pub vertices: [u32; 3],
    pub facing: Facing,
}

impl Ground {
    /// Welds the parts, and removes triangles that have no area or duplicate another.
    fn new(mut parts: Vec<Part>) -> Result<Self> {
        check_triangle_count(parts.iter().map(|part| part.triangles.len() as u64).sum(), "choose some with --nodes")?;
        for part in &parts {
            check_coordinates(part)?;
        }

        let is_clean = matches!(&parts[..], [only] if only.is_clean);
        let (mut points, mut triangles) =
            if is_clean { clean::take_geometry(&mut parts[0]) } else { clean::weld_parts(&mut parts) };
        let plan_areas = clean::remove_degenerate_triangles(&points, &mut triangles);
        ensure!(
            !triangles.is_empty(),
            "the ground has no triangles with an area; check --nodes, --ignore, --scale or --size"
        );

        let mut warnings = Vec::new();
        if plan_areas.is_upside_down() {
            warnings.push("the ground faces down, and was turned over; check its normals, or --up".to_owned());
            clean::flip_winding(&mut triangles);
        }
        triangles.par_iter_mut().for_each(|triangle| {
            let normal = area_normal(triangle.corners.map(|corner| points[corner as usize]));
            triangle.facing = Facing::from_normal(normal.normalize());
        });
        if !is_clean {
            clean::remove_duplicate_triangles(&mut triangles, parts.len());
        }

        let [min, max] = extent_of(points.iter().copied());
        let origin_distance_m = MIN_ORIGIN_DISTANCE_M.max(ORIGIN_DISTANCE_WIDTHS * (max - min).max_element());
        let origin = local_origin([min.midpoint(max)], origin_distance_m);
        for point in &mut points {
            *point -= origin;
        }

        let twins = find_twins(&triangles, |triangle| triangle.corners, points.len());
        let parts = parts.into_iter().map(|part| part.paint).collect();
        let bounds = [min - origin, max - origin];
        Ok(Self { warnings, origin, points, bounds, triangles, twins, parts, slopes: None })
    }

    pub(crate) fn measure_slopes(&mut self) {
        self.slopes = Some(Slopes::new(self));
    }

    /// Each triangle's part, and twice its area.
    pub(crate) fn areas(&self) -> impl Iterator<Item = (u32, f64)> {
        self.triangles
            .iter()
            .zip(0..)
            .map(|(triangle, index)| (triangle.part, area_normal(self.corners(index)).length()))
    }

    #[inline]
    pub(crate) fn painted(&self, triangle: u32) -> PaintedTriangle {
        let GroundTriangle { part, vertices, .. } = self.triangles[triangle as usize];
        let slopes_degrees = self.slopes.as_ref().map_or(DVec3::ZERO, |slopes| slopes.at_corners(self, triangle));
        PaintedTriangle { part, vertices, corners: self.corners(triangle), origin: self.origin, slopes_degrees }
    }

    #[inline]
    pub(crate) fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles[triangle as usize].corners.map(|corner| self.points[corner as usize])
    }

    #[inline]
    pub(crate) fn normal(&self, triangle: u32) -> DVec3 {
        area_normal(self.corners(triangle)).normalize()
    }

    /// The diagonal of its bounds.
    pub(crate) fn diagonal_m(&self) -> f64 {
        self.bounds[0].distance(self.bounds[1])
    }
}

fn check_triangle_count(triangles: u64, way_out: &str) -> Result<()> {
    ensure!(
        triangles <= MAX_TRIANGLES,
        "the ground has {triangles} triangles, and the most is {MAX_TRIANGLES}; {way_out}"
    );
    Ok(())
}

fn check_coordinates(part: &Part) -> Result<()> {
    match part.points.iter().find(|point| point.abs().max_element() > MAX_COORDINATE_M) {
        Some(DVec3 { x, y, z }) => bail!(
            "{} has a point at {x:.3e}, {y:.3e}, {z:.3e}, over {MAX_COORDINATE_M:e} m from the origin; check its \
             scale, and fill in any heights that stand for no data",
            part.paint.label
        ),
        None => Ok(()),
    }
}
