//! Removes vertices for as long as the mesh keeps within the tolerance of the ground and of the traced borders.
//!
//! This is vertex decimation (Schroeder, Zarge and Lorensen, "Decimation of triangle meshes", 1992), with the error
//! measured against the source. No vertex moves, so every one that is left lies on the ground. A border is one chain
//! of edges that both of its surfaces use, so no crack can open between them.
//!
//! Batches of triangles are simplified in parallel, with the points that they share pinned. A last pass then simplifies
//! the seams between them.

mod fill;
mod half_edge;
mod height_error;
mod remove;
mod star;

use std::mem::take;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::Bounds;
use bakehouse_paint::SurfaceIndex;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use self::half_edge::{Face, HalfEdgeMesh, RemovedBorderPoints};
use self::height_error::error_bound_m;
use self::remove::VertexRemover;
use crate::ground::Ground;
use crate::mesh::{TaggedMesh, TaggedTriangle};
use crate::overlays::HeightWeights;
use crate::settings::Tolerances;

/// The most triangles that one thread simplifies at a time. Smaller batches use more threads, and leave more seams.
const MAX_BATCH_TRIANGLES: usize = 1 << 17;
/// The error that each pass allows, as a share of the tolerance. The first removes the vertices that matter least,
/// which keeps those that shape the ground.
const PASS_TOLERANCE_SHARES: [f64; 2] = [0.5, 1.0];

/// A mesh with all that is needed to simplify it further.
pub struct SimplifiedMesh {
    /// Those of the traced mesh.
    points: Vec<DVec3>,
    mesh: HalfEdgeMesh,
}

/// What heights are measured against.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub ground: &'a Ground,
    pub weights: &'a HeightWeights,
}

/// A triangle to be sorted into a batch.
struct BatchEntry {
    first_corner: Vec3,
    triangle: u32,
}

/// What is left of a batch, with the whole mesh's indices.
struct SimplifiedBatch {
    faces: Vec<Face>,
    removed_border_points: RemovedBorderPoints,
    /// The points that it shares with other batches.
    seam_points: Vec<u32>,
}

pub fn simplify(
    mesh: TaggedMesh,
    reference: Reference,
    tolerances: Tolerances,
    stages: &Stages,
) -> Result<SimplifiedMesh> {
    let (face_counts, mut entries) =
        stages.run("simplify", || rayon::join(|| count_faces_at_points(&mesh), || list_batch_entries(&mesh)));
    let batches = stages.run("simplify", || split_into_batches(&mut entries));
    let simplified = stages.each("simplify", batches.len(), |batch| {
        Ok(simplify_batch(&mesh, batches[batch], &face_counts, reference, tolerances))
    })?;

    drop(entries);
    drop(face_counts);
    drop(mesh.triangles);
    Ok(stages.run("seams", || simplify_seams(mesh.points, simplified, reference, tolerances)))
}

fn count_faces_at_points(mesh: &TaggedMesh) -> Vec<u32> {
    let mut counts = vec![0; mesh.points.len()];
    for triangle in &mesh.triangles {
        for corner in triangle.corners {
            counts[corner as usize] += 1;
        }
    }
    counts
}

fn list_batch_entries(mesh: &TaggedMesh) -> Vec<BatchEntry> {
    let entries = mesh.triangles.par_iter().enumerate().map(|(index, triangle)| BatchEntry {
        first_corner: mesh.points[triangle.corners[0] as usize].as_vec3(),
        triangle: index as u32,
    });
    entries.collect()
}

/// Splits the triangles at the median of their widest axis, until each part is small enough.
fn split_into_batches(entries: &mut [BatchEntry]) -> Vec<&[BatchEntry]> {
    if entries.len() <= MAX_BATCH_TRIANGLES {
        entries.sort_unstable_by_key(|entry| entry.triangle);
        return vec![entries];
    }
    let axis = Bounds::around(entries.iter().map(|entry| entry.first_corner)).size().max_position();
    let middle = entries.len() / 2;
    entries.select_nth_unstable_by(middle, |a, b| {
        a.first_corner[axis].total_cmp(&b.first_corner[axis]).then(a.triangle.cmp(&b.triangle))
    });

    let (low, high) = entries.split_at_mut(middle);
    let (low, high) = rayon::join(|| split_into_batches(low), || split_into_batches(high));
    [low, high].concat()
}

fn simplify_batch(
    whole: &TaggedMesh,
    batch: &[BatchEntry],
    face_counts: &[u32],
    reference: Reference,
    tolerances: Tolerances,
) -> SimplifiedBatch {
    let face = |entry: &BatchEntry| {
        let triangle = &whole.triangles[entry.triangle as usize];
        let error_m = error_bound_m(0.0, reference.weights.of(triangle.ground_triangle as usize)) as f32;
        Face { error_m, ..Face::from(triangle) }
    };
    let faces = batch.iter().map(face).collect();
    let mut mesh = HalfEdgeMesh::new(&whole.points, faces, RemovedBorderPoints::default());
    let seam_points = mesh.pin_shared_points(face_counts);
    decimate(&mut mesh, |_| true, reference, tolerances, &PASS_TOLERANCE_SHARES);
    SimplifiedBatch { faces: mesh.global_faces(), removed_border_points: mesh.removed_border_points, seam_points }
}

/// Joins the batches, and decimates outward from the points that they had pinned.
fn simplify_seams(
    points: Vec<DVec3>,
    batches: Vec<SimplifiedBatch>,
    reference: Reference,
    tolerances: Tolerances,
) -> SimplifiedMesh {
    let mut faces = Vec::new();
    let mut removed_border_points = RemovedBorderPoints::default();
    let mut is_on_seam = vec![false; points.len()];
    for batch in batches {
        faces.extend(batch.faces);
        removed_border_points.extend(batch.removed_border_points);
        for point in batch.seam_points {
            is_on_seam[point as usize] = true;
        }
    }

    let mut mesh = HalfEdgeMesh::new(&points, faces, removed_border_points);
    decimate(&mut mesh, |point| is_on_seam[point as usize], reference, tolerances, &PASS_TOLERANCE_SHARES);
    SimplifiedMesh { points, mesh }
}

impl SimplifiedMesh {
    pub fn surfaces(&self) -> impl Iterator<Item = SurfaceIndex> {
        self.mesh.remaining_faces().map(|face| face.tag.surface)
    }

    /// Lets `retag` change the surfaces of the triangles, and then simplifies further. Errors are still measured against
    /// the ground and the traced borders.
    pub fn coarsen(&mut self, reference: Reference, tolerances: Tolerances, retag: impl FnOnce(&mut TaggedMesh)) {
        let mut faces = self.mesh.global_faces();
        let triangles = self.mesh.remaining_faces().map(TaggedTriangle::from).collect();
        let mut tagged = TaggedMesh { points: take(&mut self.mesh.points), triangles };
        retag(&mut tagged);
        faces.iter_mut().zip(tagged.triangles).for_each(|(face, triangle)| face.tag = triangle.tag);

        self.mesh = HalfEdgeMesh::new(&self.points, faces, take(&mut self.mesh.removed_border_points));
        decimate(&mut self.mesh, |_| true, reference, tolerances, &[1.0]);
    }

    pub fn into_tagged_mesh(self) -> TaggedMesh {
        let triangles = self.mesh.remaining_faces().map(TaggedTriangle::from).collect();
        TaggedMesh { points: self.mesh.points, triangles }
    }
}

/// Tries to remove the points whose index in the whole mesh passes `is_seed`, and any whose neighbour is removed.
/// Neighbours are never removed in the same sweep, so that the mesh thins evenly and no vertex gathers many edges.
fn decimate(
    mesh: &mut HalfEdgeMesh,
    is_seed: impl Fn(u32) -> bool,
    reference: Reference,
    tolerances: Tolerances,
    pass_shares: &[f64],
) {
    let mut remover = VertexRemover::new(reference, tolerances);
    let mut is_candidate: Vec<bool> = mesh.global_indices.iter().map(|&point| is_seed(point)).collect();
    let mut is_in_next_sweep = vec![false; is_candidate.len()];
    for share in pass_shares {
        let max_errors = Tolerances { border_m: share * tolerances.border_m, height_m: share * tolerances.height_m };
        let vertices = 0..is_candidate.len() as u32;
        let mut sweep: Vec<u32> =
            vertices.filter(|&vertex| is_candidate[vertex as usize] && mesh.is_removable(vertex)).collect();

        while !sweep.is_empty() {
            let mut next_sweep = Vec::new();
            for vertex in sweep {
                if is_in_next_sweep[vertex as usize] || !remover.try_remove(mesh, vertex, max_errors) {
                    continue;
                }
                for neighbour in remover.last_neighbours().filter(|&neighbour| mesh.is_removable(neighbour)) {
                    is_candidate[neighbour as usize] = true;
                    if !is_in_next_sweep[neighbour as usize] {
                        is_in_next_sweep[neighbour as usize] = true;
                        next_sweep.push(neighbour);
                    }
                }
            }
            for &vertex in &next_sweep {
                is_in_next_sweep[vertex as usize] = false;
            }
            sweep = next_sweep;
        }
    }
}
