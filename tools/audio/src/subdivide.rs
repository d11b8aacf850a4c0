//! Subdivides the ground until no triangle crosses a tile's edge, and each that may hold a border is small enough to
//! be traced.

use anyhow::{Result, ensure};
use bakehouse_paint::{Paint, PaintSampler, SurfaceIndex};
use foldhash::HashMap;
use glam::{DVec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::adjacency::{EdgeKey, edge_key, edge_keys};
use crate::ground::Ground;
use crate::limits::{MAX_ADDED_TRIANGLES, ToleranceTooFine};

/// The most sampling steps along a side of a triangle that is traced. More steps make fewer triangles, but sample more
/// paint that has no border.
pub const MAX_STEPS_PER_SIDE: usize = 16;
/// Each tile adds at least a node to the output, so more than this is taken for a mistake in `--tile-size`.
const MAX_TILES: f64 = 65_536.0;
/// A vertex within this distance of a tile's edge counts as on it, so that rounding cuts no slivers.
const TILE_EDGE_EPSILON_M: f64 = 1e-6;

/// The ground after subdivision.
pub struct SubdividedMesh {
    pub points: Vec<DVec3>,
    pub triangles: Vec<SubTriangle>,
}

/// All or part of one of the ground's triangles.
#[derive(Clone, Copy)]
pub struct SubTriangle {
    pub corners: [u32; 3],
    /// The triangle that it was cut from.
    pub ground_triangle: u32,
    pub tile: [i16; 2],
    pub coverage: Coverage,
}

/// What is known of the paint on a triangle.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    Unknown,
    /// One surface covers all of it.
    Uniform(SurfaceIndex),
    /// It may have a border, which samples this far apart will find.
    Mixed {
        step_m: f32,
    },
}

/// An edge, and the point at which it is to be split.
type EdgeSplit = (EdgeKey, DVec3);

pub fn subdivide(ground: &Ground, paint: &Paint, tile_m: Option<f64>, tolerance_m: f64) -> Result<SubdividedMesh> {
    let mut mesh = SubdividedMesh::new(ground);
    if let Some(tile_m) = tile_m {
        mesh.cut_into_tiles(ground, tile_m)?;
    }

    let max_triangles = mesh.triangles.len() + MAX_ADDED_TRIANGLES;
    loop {
        mesh.classify_triangles(ground, paint, tolerance_m);
        let splits = mesh.find_splits(|triangle, [from, to]| {
            let Coverage::Mixed { step_m } = triangle.coverage else { return None };
            (from.distance(to) > f64::from(step_m) * MAX_STEPS_PER_SIDE as f64).then(|| from.midpoint(to))
        });
        if splits.is_empty() {
            return Ok(mesh);
        }
        ensure!(mesh.triangles.len() + splits.len() <= max_triangles, ToleranceTooFine { tolerance_m });
        mesh.split_edges(splits);
    }
}

impl SubdividedMesh {
    fn new(ground: &Ground) -> Self {
        let triangles = ground.triangles.par_iter().enumerate().map(|(index, triangle)| SubTriangle {
            corners: triangle.corners,
            ground_triangle: index as u32,
            tile: [0; 2],
            coverage: Coverage::Unknown,
        });
        Self { points: ground.points.clone(), triangles: triangles.collect() }
    }

    #[inline]
    pub fn corners(&self, triangle: &SubTriangle) -> [DVec3; 3] {
        triangle.corners.map(|corner| self.points[corner as usize])
    }

    /// Finds the coverage of each triangle for which it is unknown.
    fn classify_triangles(&mut self, ground: &Ground, paint: &Paint, tolerance_m: f64) {
        let unknown = self.triangles.par_iter_mut().filter(|triangle| triangle.coverage == Coverage::Unknown);
        unknown.for_each_init(
            || PaintSampler::new(paint, &ground.parts),
            |sampler, triangle| {
                let corners = triangle.corners.map(|corner| self.points[corner as usize]);
                sampler.set_triangle(&ground.painted(triangle.ground_triangle), corners);
                triangle.coverage = match sampler.uniform_surface() {
                    Some(surface) => Coverage::Uniform(surface),
                    None => Coverage::Mixed { step_m: sampler.step_m(tolerance_m) as f32 },
                };
            },
        );
    }

    /// Tiles are counted from the world's origin, so that grounds that are baked apart agree on them.
    fn cut_into_tiles(&mut self, ground: &Ground, tile_m: f64) -> Result<()> {
        let in_tiles = |point: DVec3| (point + ground.origin) / tile_m;
        let [first, last] = ground.bounds.map(|corner| in_tiles(corner).xz().floor());
        let count = (last - first + 1.0).element_product();
        let max_index = first.abs().max(last.abs()).max_element();
        ensure!(
            count <= MAX_TILES && max_index < f64::from(i16::MAX),
            "--tile-size {tile_m} makes {count} tiles, up to {max_index} from the origin; the limits are {MAX_TILES} \
             and {}, so raise it",
            i16::MAX
        );

        for axis in [0, 2] {
            // Each pass splits an edge at the tile boundary nearest to its middle, if it crosses that boundary.
            let middle_crossing = |_: &SubTriangle, [from, to]: [DVec3; 2]| {
                let boundary_m = in_tiles(from.midpoint(to))[axis].round() * tile_m - ground.origin[axis];
                let before_m = boundary_m - from[axis];
                let after_m = to[axis] - boundary_m;
                let crosses = before_m * after_m > 0.0 && before_m.abs().min(after_m.abs()) > TILE_EDGE_EPSILON_M;
                crosses.then(|| {
                    let mut crossing = from.lerp(to, before_m / (before_m + after_m));
                    crossing[axis] = boundary_m;
                    crossing
                })
            };
            while let splits = self.find_splits(middle_crossing)
                && !splits.is_empty()
            {
                self.split_edges(splits);
            }
        }

        for triangle in &mut self.triangles {
            let centre = triangle.corners.iter().map(|&corner| self.points[corner as usize]).sum::<DVec3>() / 3.0;
            triangle.tile = in_tiles(centre).xz().floor().as_i16vec2().into();
        }
        Ok(())
    }

    /// The edges for which `split_point` gives a point, among those of triangles that are not uniform. An edge may be
    /// listed twice.
    fn find_splits(&self, split_point: impl Fn(&SubTriangle, [DVec3; 2]) -> Option<DVec3> + Sync) -> Vec<EdgeSplit> {
        let split_point = &split_point;
        let candidates =
            self.triangles.par_iter().filter(|triangle| !matches!(triangle.coverage, Coverage::Uniform(_)));
        let splits = candidates.flat_map_iter(|triangle| {
            edge_keys(triangle.corners).into_iter().filter_map(move |edge| {
                let ends = edge.map(|end| self.points[end as usize]);
                Some((edge, split_point(triangle, ends)?))
            })
        });
        splits.collect()
    }

    /// Splits every triangle that has one of these edges, so that the mesh has no T-junctions.
    fn split_edges(&mut self, splits: Vec<EdgeSplit>) {
        let mut new_points = HashMap::default();
        // By an edge's lower end. It saves the hash look-up for most edges.
        let mut starts_split_edge = vec![false; self.points.len()];
        for (edge, point) in splits {
            starts_split_edge[edge[0] as usize] = true;
            new_points.entry(edge).or_insert_with(|| {
                self.points.push(point);
                self.points.len() as u32 - 1
            });
        }
        let new_point_on =
            |edge: EdgeKey| if starts_split_edge[edge[0] as usize] { new_points.get(&edge).copied() } else { None };

        for index in 0..self.triangles.len() {
            let corners = self.triangles[index].corners;
            let on_sides = [0, 1, 2].map(|side| new_point_on(edge_key(corners[side], corners[(side + 1) % 3])));
            if on_sides.iter().any(Option::is_some) {
                self.split_triangle(index, on_sides);
            }
        }
    }

    /// Replaces a triangle with two to four, given the new point on each side that is split.
    fn split_triangle(&mut self, index: usize, on_sides: [Option<u32>; 3]) {
        let parent = self.triangles[index];

        // The corners are rotated so that the sides that are split come first.
        let first = (0..3).find(|&side| on_sides[side].is_some() && on_sides[(side + 2) % 3].is_none()).unwrap_or(0);
        let rotated = [first, (first + 1) % 3, (first + 2) % 3];
        let [a, b, c] = rotated.map(|corner| parent.corners[corner]);

        // Two split sides leave a quadrilateral, which is cut along its shorter diagonal.
        let span = |from: u32, to: u32| self.points[from as usize].distance_squared(self.points[to as usize]);
        let children: &[[u32; 3]] = match rotated.map(|side| on_sides[side]) {
            [Some(ab), Some(bc), Some(ca)] => &[[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]],
            [Some(ab), Some(bc), _] if span(a, bc) < span(ab, c) => &[[ab, b, bc], [a, ab, bc], [a, bc, c]],
            [Some(ab), Some(bc), _] => &[[ab, b, bc], [a, ab, c], [ab, bc, c]],
            [Some(ab), ..] => &[[a, ab, c], [ab, b, c]],
            [None, ..] => return,
        };

        let coverage = if let Coverage::Uniform(_) = parent.coverage { parent.coverage } else { Coverage::Unknown };
        self.triangles[index] = SubTriangle { corners: children[0], coverage, ..parent };
        self.triangles.extend(children[1..].iter().map(|&corners| SubTriangle { corners, coverage, ..parent }));
    }
}
