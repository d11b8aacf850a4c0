//! The ground as one welded mesh, whatever it came from.

mod options;
mod part;
mod terrain;

use anyhow::{Result, bail, ensure};
use bakehouse_geometry::local_origin;
use glam::DVec3;
use rayon::prelude::*;

pub use self::options::GroundOptions;
pub use self::part::Part;
use crate::facets::{self, Facing, area_normal};

/// A height map of 4097 x 4097 has 33.6 million.
const MOST_TRIANGLES: u64 = 40_000_000;
/// Vertices that round to the same multiple of this are one.
const WELD_M: f64 = 1.0 / 1024.0;
/// Within this distance of the origin, 32-bit floats are finer than a quarter of a millimetre.
const MIN_ORIGIN_REACH_M: f64 = 2048.0;
/// A larger ground gains little from an origin of its own until it lies about twice its width out.
const ORIGIN_REACH_WIDTHS: f64 = 3.0;

/// What is walked on.
pub struct Ground {
    /// What an artist should know.
    pub warnings: Vec<String>,
    /// Zero unless the ground lies far out in the world.
    pub(crate) origin: DVec3,
    /// From the origin.
    pub(crate) points: Vec<DVec3>,
    pub(crate) bounds: [DVec3; 2],
    pub(crate) triangles: Vec<Triangle>,
    pub(crate) twins: Vec<u32>,
    /// Only their names and attributes are kept.
    pub(crate) parts: Vec<Part>,
}

#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    pub corners: [u32; 3],
    pub part: u32,
    /// Its corners among that part's attributes.
    pub vertices: [u32; 3],
    pub facing: Facing,
}

impl Ground {
    /// From the world's origin, along any axis. It takes in every map projection of the Earth.
    pub const FARTHEST_M: f64 = 1e8;

    /// Welds the parts, and drops triangles that have no area or lie on another.
    pub fn new(mut parts: Vec<Part>) -> Result<Self> {
        check_count(parts.iter().map(|part| part.triangles.len() as u64).sum(), "choose some with --nodes")?;
        parts.iter().try_for_each(check_reach)?;
        let is_clean = matches!(&parts[..], [only] if only.is_clean);
        let (mut points, mut triangles) = if is_clean { take(&mut parts[0]) } else { weld(&mut parts) };
        let normal = |triangle: &Triangle| area_normal(triangle.corners.map(|corner| points[corner as usize]));
        let (mut up, mut down) = (0.0, 0.0);
        triangles.retain(|triangle| {
            let normal = normal(triangle);
            let has_area = normal.length() > 1e-12;
            if has_area {
                (up, down) = (up + normal.y.max(0.0), down - normal.y.min(0.0));
            }
            has_area
        });
        ensure!(
            !triangles.is_empty(),
            "the ground has no triangles with an area; check --nodes, --ignore, --scale or --size"
        );

        let mut warnings = Vec::new();
        if down > up * 10.0 {
            warnings.push("the ground faces down, and was turned over; check its normals, or --up".to_owned());
            for triangle in &mut triangles {
                triangle.corners.swap(1, 2);
                triangle.vertices.swap(1, 2);
            }
        }
        triangles.par_iter_mut().for_each(|triangle| triangle.facing = Facing::of(normal(triangle).normalize()));
        if !is_clean {
            drop_doubles(&mut triangles);
        }

        let [low, high] = facets::bounds(&points);
        let reach_m = MIN_ORIGIN_REACH_M.max(ORIGIN_REACH_WIDTHS * (high - low).max_element());
        let origin = local_origin([low.midpoint(high)], reach_m);
        points.iter_mut().for_each(|point| *point -= origin);
        let twins = facets::twins(&triangles, |triangle| triangle.corners, points.len());
        Ok(Self { warnings, origin, points, bounds: [low - origin, high - origin], triangles, twins, parts })
    }

    #[inline]
    pub(crate) fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles[triangle as usize].corners.map(|corner| self.points[corner as usize])
    }

    #[inline]
    pub(crate) fn normal(&self, triangle: u32) -> DVec3 {
        area_normal(self.corners(triangle)).normalize()
    }

    pub(crate) fn width_m(&self) -> f64 {
        self.bounds[0].distance(self.bounds[1])
    }
}

fn check_count(triangles: u64, way_out: &str) -> Result<()> {
    ensure!(
        triangles <= MOST_TRIANGLES,
        "the ground has {triangles} triangles, and the most is {MOST_TRIANGLES}; {way_out}"
    );
    Ok(())
}

fn check_reach(part: &Part) -> Result<()> {
    match part.points.iter().find(|point| point.abs().max_element() > Ground::FARTHEST_M) {
        Some(DVec3 { x, y, z }) => bail!(
            "{} has a point at {x:.3e}, {y:.3e}, {z:.3e}, over {:e} m from the origin; check its scale, and fill in any \
             heights that stand for no data",
            part.place,
            Ground::FARTHEST_M
        ),
        None => Ok(()),
    }
}

/// As [`weld`], for a lone part that needs none.
fn take(part: &mut Part) -> (Vec<DVec3>, Vec<Triangle>) {
    let triangle = |corners| Triangle { corners, part: 0, vertices: corners, facing: Facing::Up };
    (std::mem::take(&mut part.points), std::mem::take(&mut part.triangles).into_par_iter().map(triangle).collect())
}

fn weld(parts: &mut [Part]) -> (Vec<DVec3>, Vec<Triangle>) {
    let all_points: Vec<DVec3> = parts.iter().flat_map(|part| &part.points).copied().collect();
    let mut welded = bakehouse_geometry::weld(&all_points, |&point| (point / WELD_M).round().as_i64vec3());
    let mut points = Vec::new();
    for (vertex, point) in all_points.into_iter().enumerate() {
        let first = welded[vertex] as usize;
        if first == vertex {
            welded[vertex] = points.len() as u32;
            points.push(point);
        } else {
            welded[vertex] = welded[first];
        }
    }

    let mut triangles = Vec::new();
    let mut remaining = &welded[..];
    for (number, part) in (0..).zip(parts) {
        let (welded, rest) = remaining.split_at(std::mem::take(&mut part.points).len());
        remaining = rest;
        triangles.extend(std::mem::take(&mut part.triangles).into_iter().map(|vertices| Triangle {
            corners: vertices.map(|vertex| welded[vertex as usize]),
            part: number,
            vertices,
            facing: Facing::Up,
        }));
    }
    (points, triangles)
}

/// Two-sided ground is often stored as two copies. The one that faces up stays.
fn drop_doubles(triangles: &mut Vec<Triangle>) {
    let entry = |(number, triangle): (usize, &Triangle)| {
        let mut corners = triangle.corners;
        corners.sort_unstable();
        (corners, triangle.facing as u8, number as u32)
    };
    let mut sorted: Vec<_> = triangles.par_iter().enumerate().map(entry).collect();
    sorted.par_sort_unstable();
    let mut is_kept = vec![false; triangles.len()];
    sorted.chunk_by(|a, b| a.0 == b.0).for_each(|same| is_kept[same[0].2 as usize] = true);
    let mut is_kept = is_kept.into_iter();
    triangles.retain(|_| is_kept.next() == Some(true));
}
