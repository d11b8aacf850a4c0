//! Fits a sheet to the water by least squares. Flat cells between points on the water cut through crests and bridge
//! troughs; the fit lets them straddle the surface, and draws vertices onto its ridges.

use std::collections::BTreeSet;

use glam::{Mat3, Vec3, Vec4};

use super::Draper;
use crate::projection::Projection;
use crate::surface::SurfacePoint;

/// Of the solver, in a round. Each spreads a correction by about one cell.
const SWEEPS: usize = 4;
/// How much a vertex's own sample counts beside a triangle's centre. This ratio integrates a quadratic exactly.
const VERTEX_WEIGHT: f32 = 2.0 / 3.0;
/// The stiffness of the spring that holds a vertex where it was. Less lets it slide further toward a ridge, and jitter.
const DAMPING: f32 = 0.05;
/// The same on the grid's edge, which has samples on one side only and would curl.
const EDGE_DAMPING: f32 = 3.0;
/// The same between shores, where a vertex must stay.
const DRY_DAMPING: f32 = 1e3;
/// Along an edge of this length, in cells, a vertex is held as firmly as a sample pulls it. A shorter edge holds it more
/// firmly still, so that narrow cells do not fold over.
const FOLD_DAMPING_CELLS: f32 = 0.15;
/// An edge counts as at least this long, in cells, which keeps that spring finite.
const MIN_EDGE_CELLS: f32 = 0.01;
/// More would wear thin spires down.
const MAX_UNFOLDING_STEPS: usize = 2;
/// The Huber threshold, in cells. A sample that is further from the water pulls no harder than one at this distance.
const HUBER_THRESHOLD_CELLS: f32 = 0.1;
/// Of the solver for normals. More would chase ripples that the cells cannot show.
const NORMAL_SWEEPS: usize = 2;
/// Beside the weights of its samples, this holds back a normal that has few.
const NORMAL_DAMPING: f32 = 0.3;

/// A point of the sheet, and the plane that it should lie in.
pub(super) struct Sample {
    point: SurfacePoint,
    /// The water's normal.
    normal: Vec3,
    /// How far the point must move along that normal, in metres.
    distance: f32,
    weight: f32,
}

/// Casts a ray through each vertex and through the centre of each triangle.
pub(super) fn sample_water(positions: &[Vec3], normals: &[Vec3], is_dry: &[bool], draper: &Draper) -> Vec<Sample> {
    let threshold = draper.projection.cell_side * HUBER_THRESHOLD_CELLS;
    let at_vertex = |vertex: u32| (SurfacePoint { corners: [vertex; 3], weights: Vec3::X }, VERTEX_WEIGHT);
    let at_centre = |&corners: &[u32; 3]| (SurfacePoint { corners, weights: Vec3::splat(1.0 / 3.0) }, 1.0);
    let sample = |(point, weight): (SurfacePoint, f32)| {
        if point.corners.iter().all(|&corner| is_dry[corner as usize]) {
            return None;
        }
        let direction = point.blend(normals).try_normalize()?;
        let contact = draper.cast(point.blend(positions), direction)?;
        let normal = draper.water.surface.normal_at(&contact.point);
        let distance = contact.offset * direction.dot(normal);
        let weight = weight * contact.weight * threshold / distance.abs().max(threshold);
        Some(Sample { point, normal, distance, weight })
    };
    (0..positions.len() as u32)
        .map(at_vertex)
        .chain(draper.triangles.iter().map(at_centre))
        .filter_map(sample)
        .collect()
}

/// Moves the vertices toward the samples' planes, by block Jacobi iterations.
pub(super) fn fit_positions(
    positions: &mut [Vec3],
    normals: &[Vec3],
    samples: &[Sample],
    is_dry: &[bool],
    draper: &Draper,
) {
    let hold = |vertex: usize| find_spring(vertex, positions, normals[vertex], is_dry[vertex], draper);
    let springs: Vec<Mat3> = (0..positions.len()).map(hold).collect();
    // Lumping each sample's weight on its corners overestimates the diagonal, which makes the iteration converge.
    let mut blocks = springs.clone();
    for Sample { point, normal, weight, .. } in samples {
        let stiffness = outer_product(*normal) * *weight;
        for (corner, share) in point.corners.into_iter().zip(point.weights.to_array()) {
            blocks[corner as usize] += stiffness * share;
        }
    }
    let inverses: Vec<Mat3> = blocks.iter().map(Mat3::inverse).collect();

    let mut moves = vec![Vec3::ZERO; positions.len()];
    for _ in 0..SWEEPS {
        let mut forces: Vec<Vec3> = moves.iter().zip(&springs).map(|(&moved, &spring)| spring * -moved).collect();
        for Sample { point, normal, distance, weight } in samples {
            let force = normal * (weight * (distance - point.blend(&moves).dot(*normal)));
            for (corner, share) in point.corners.into_iter().zip(point.weights.to_array()) {
                forces[corner as usize] += force * share;
            }
        }
        for (moved, (inverse, force)) in moves.iter_mut().zip(inverses.iter().zip(forces)) {
            *moved += *inverse * force;
        }
    }
    for (position, moved) in positions.iter_mut().zip(moves) {
        *position += moved;
    }
}

/// The stiffness with which a vertex is held where it is, in each direction.
fn find_spring(vertex: usize, positions: &[Vec3], normal: Vec3, is_dry: bool, draper: &Draper) -> Mat3 {
    let Projection { grid, cell_side, .. } = draper.projection;
    if is_dry {
        return Mat3::IDENTITY * DRY_DAMPING;
    }
    let along_edge = |neighbour: usize| {
        let edge = positions[neighbour] - positions[vertex];
        let length = edge.length().max(cell_side * MIN_EDGE_CELLS);
        outer_product(edge.reject_from_normalized(normal) / length * (cell_side * FOLD_DAMPING_CELLS / length))
    };
    let damping = if grid.is_on_edge(vertex) { EDGE_DAMPING } else { DAMPING };
    Mat3::IDENTITY * damping + grid.neighbours(vertex, 1).map(along_edge).sum::<Mat3>()
}

fn outer_product(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

/// Draws the corners of each triangle that has folded over toward their neighbours, until it no longer shows its back.
pub(super) fn unfold(positions: &mut [Vec3], is_dry: &[bool], draper: &Draper) {
    let grid = &draper.projection.grid;
    for _ in 0..MAX_UNFOLDING_STEPS {
        let normals = draper.face_normals(positions);
        let is_folded = |triangle: &&[u32; 3]| {
            let corners = triangle.map(|corner| corner as usize);
            let [a, b, c] = corners.map(|corner| positions[corner]);
            (b - a).cross(c - a).dot(corners.iter().map(|&corner| normals[corner]).sum()) < 0.0
        };
        let folded: BTreeSet<u32> = draper.triangles.iter().filter(is_folded).flatten().copied().collect();
        if folded.is_empty() {
            return;
        }
        for vertex in folded.into_iter().map(|vertex| vertex as usize).filter(|&vertex| !is_dry[vertex]) {
            // The outline is smoothed only along itself, which keeps it on the shore.
            let is_on_edge = grid.is_on_edge(vertex);
            let neighbours =
                grid.neighbours(vertex, 1).filter(|&other| !is_dry[other] && (!is_on_edge || grid.is_on_edge(other)));
            let sum: Vec4 = neighbours.chain([vertex; 3]).map(|other| positions[other].extend(1.0)).sum();
            positions[vertex] = sum.truncate() / sum.w;
        }
    }
}

/// Fits the normals to the water's own, which are smooth where the grid crosses a ridge askew. As with positions, they
/// then straddle the truth across a cell, where a mean would flatten it.
pub(super) fn fit_normals(normals: &mut [Vec3], samples: &[Sample]) {
    for _ in 0..NORMAL_SWEEPS {
        // Sums of weighted residuals, with the sum of the weights in `w`.
        let mut residuals = vec![Vec4::W * NORMAL_DAMPING; normals.len()];
        for Sample { point, normal, weight, .. } in samples {
            let residual = (normal - point.blend(normals).normalize_or_zero()).extend(1.0) * *weight;
            for (corner, share) in point.corners.into_iter().zip(point.weights.to_array()) {
                residuals[corner as usize] += residual * share;
            }
        }
        for (normal, residual) in normals.iter_mut().zip(residuals) {
            *normal = (*normal + residual.truncate() / residual.w).normalize_or(*normal);
        }
    }
}
