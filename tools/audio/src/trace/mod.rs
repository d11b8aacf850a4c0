//! Cuts the subdivided ground along the paint's borders.

mod fixed_point;
mod march;
mod triangulate;

use anyhow::{Result, ensure};
use bakehouse_paint::{Paint, PaintSampler};
use foldhash::HashMap;
use rayon::prelude::*;

use self::fixed_point::{FixedPoint, SIDE_UNITS};
use self::march::Contours;
use crate::adjacency::{EdgeKey, edge_key, edge_keys};
use crate::ground::Ground;
use crate::limits::{MAX_BORDER_POINTS, ToleranceTooFine};
use crate::mesh::{Tag, TaggedMesh, TaggedTriangle};
use crate::subdivide::{Coverage, MAX_STEPS_PER_SIDE, SubTriangle, SubdividedMesh};

/// One triangle in this many is traced first, to estimate the total and refuse noise quickly. It is prime, so that it
/// does not fall in step with a grid of triangles.
const ESTIMATE_STRIDE: usize = 61;

/// A point at which a border crosses an edge of the subdivided mesh.
struct EdgePoint {
    /// The distance from the edge's lower end, where the whole edge is [`SIDE_UNITS`].
    along: u16,
    /// An index into the mesh's points.
    index: u32,
}

/// The points on each edge that has some.
type EdgePoints = HashMap<EdgeKey, Vec<EdgePoint>>;

/// A triangle's borders, with the mesh's index for each of their points.
struct IndexedContours {
    contours: Contours,
    mesh_indices: Vec<u32>,
}

pub fn trace_borders(mut mesh: SubdividedMesh, ground: &Ground, paint: &Paint, tolerance_m: f64) -> Result<TaggedMesh> {
    let is_mixed = |triangle: &SubTriangle| matches!(triangle.coverage, Coverage::Mixed { .. });
    let mixed: Vec<SubTriangle> = mesh.triangles.iter().copied().filter(is_mixed).collect();
    let all_contours = march_triangles(&mesh, &mixed, ground, paint, tolerance_m)?;

    let mut edge_points = EdgePoints::default();
    let mut traced = Vec::with_capacity(mixed.len());
    for (triangle, contours) in mixed.into_iter().zip(all_contours) {
        let add = |&point: &FixedPoint| add_point(&mut mesh, &mut edge_points, &triangle, point);
        let mesh_indices = contours.points.iter().map(add).collect();
        traced.push((triangle, IndexedContours { contours, mesh_indices }));
    }

    Ok(cut_triangles(mesh, traced, &edge_points, ground))
}

/// The borders in each of the mixed triangles, unless there would be too many.
fn march_triangles(
    mesh: &SubdividedMesh,
    mixed: &[SubTriangle],
    ground: &Ground,
    paint: &Paint,
    tolerance_m: f64,
) -> Result<Vec<Contours>> {
    let new_sampler = || PaintSampler::new(paint, &ground.parts);
    let march = |sampler: &mut PaintSampler, triangle: &SubTriangle| {
        let Coverage::Mixed { step_m } = triangle.coverage else { return Contours::default() };
        let corners @ [a, b, c] = mesh.corners(triangle);
        let longest_side_m = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let steps = (longest_side_m / f64::from(step_m)).ceil() as usize;
        sampler.set_triangle(&ground.painted(triangle.ground_triangle), corners);
        march::march_triangle(sampler, steps.next_power_of_two().min(MAX_STEPS_PER_SIDE))
    };

    let subset = mixed.par_iter().step_by(ESTIMATE_STRIDE).map_init(new_sampler, march);
    let subset_points: usize = subset.map(|contours| contours.points.len()).sum();
    ensure!(subset_points * ESTIMATE_STRIDE <= MAX_BORDER_POINTS, ToleranceTooFine { tolerance_m });
    Ok(mixed.par_iter().map_init(new_sampler, march).collect())
}

/// Adds a point of a border to the mesh, and returns its index. A point on an edge is shared with the triangle across
/// that edge, which may have added it already.
fn add_point(
    mesh: &mut SubdividedMesh,
    edge_points: &mut EdgePoints,
    triangle: &SubTriangle,
    point: FixedPoint,
) -> u32 {
    let new_index = mesh.points.len() as u32;
    let Some((side, along)) = fixed_point::find_side(point) else {
        let [a, b, c] = mesh.corners(triangle);
        let barycentrics = fixed_point::to_barycentrics(point);
        mesh.points.push(a + (b - a) * barycentrics.y + (c - a) * barycentrics.z);
        return new_index;
    };

    let from = triangle.corners[side];
    let to = triangle.corners[(side + 1) % 3];
    let edge = edge_key(from, to);
    let along = if from < to { along } else { SIDE_UNITS - along };
    let on_edge = edge_points.entry(edge).or_default();
    if let Some(existing) = on_edge.iter().find(|existing| existing.along == along) {
        return existing.index;
    }

    let [start, end] = edge.map(|index| mesh.points[index as usize]);
    mesh.points.push(start + (end - start) * (f64::from(along) / f64::from(SIDE_UNITS)));
    on_edge.push(EdgePoint { along, index: new_index });
    new_index
}

/// Triangulates the mesh's uniform triangles, which a neighbour may have put points on, and then the traced ones.
fn cut_triangles(
    mesh: SubdividedMesh,
    traced: Vec<(SubTriangle, IndexedContours)>,
    edge_points: &EdgePoints,
    ground: &Ground,
) -> TaggedMesh {
    // By an edge's lower end. It saves the hash look-up for most edges.
    let mut starts_crossed_edge = vec![false; mesh.points.len()];
    for edge in edge_points.keys() {
        starts_crossed_edge[edge[0] as usize] = true;
    }
    let points_on = |edge: EdgeKey| -> &[EdgePoint] {
        if starts_crossed_edge[edge[0] as usize] { edge_points.get(&edge).map_or(&[], Vec::as_slice) } else { &[] }
    };

    let uniform = mesh.triangles.into_par_iter().filter_map(|triangle| {
        let Coverage::Uniform(surface) = triangle.coverage else { return None };
        let contours = Contours { surface, ..Contours::default() };
        Some((triangle, IndexedContours { contours, mesh_indices: Vec::new() }))
    });
    let cut = |mut pieces: Vec<TaggedTriangle>, (triangle, contours): (SubTriangle, IndexedContours)| {
        let SubTriangle { corners, ground_triangle, tile, .. } = triangle;
        let facing = ground.triangles[ground_triangle as usize].facing;
        triangulate::triangulate(corners, &contours, edge_keys(corners).map(points_on), |corners, surface| {
            pieces.push(TaggedTriangle { corners, ground_triangle, tag: Tag { surface, facing, tile } });
        });
        pieces
    };
    let chunks: Vec<Vec<TaggedTriangle>> = uniform.chain(traced).fold(Vec::new, cut).collect();

    // Each chunk is copied on all threads, since the cost is in the first write to each page of memory.
    let mut triangles = Vec::with_capacity(chunks.iter().map(Vec::len).sum());
    for chunk in chunks {
        triangles.par_extend(chunk);
    }
    TaggedMesh { points: mesh.points, triangles }
}
