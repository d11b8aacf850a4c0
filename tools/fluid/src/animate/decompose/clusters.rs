//! Finds the joints by divisive clustering: the cluster of vertices that is the least rigid is split in two.

use std::collections::{BTreeSet, BinaryHeap};

use glam::Vec3A;

use super::problem::{JointMotion, JointTransform, OrientedPoint, Problem};
use super::transforms::RigidFit;
use crate::animate::vertex_weights::VertexWeights;
use crate::projection::Grid;

/// Fits of the first joint. It starts from the identity, and one fit turns it only so far.
const INITIAL_FITS: usize = 8;
/// Of two-means, in one split. The solver refines the result later, so it need not converge.
const SPLIT_ITERATIONS: usize = 4;

/// One cluster for each joint. A joint belongs to every patch that its cluster reaches into. A vertex may only use
/// joints that all its own patches have, so one on a seam has the same weights on both sides.
pub struct Clusters {
    clusters: Vec<Cluster>,
    /// For each vertex, the patches that it is in.
    vertex_patches: Vec<Vec<u16>>,
}

struct Cluster {
    vertices: Vec<usize>,
    patches: BTreeSet<u16>,
}

impl Clusters {
    /// One cluster with every vertex.
    fn whole(grid: &Grid) -> Self {
        let mut vertex_patches = vec![Vec::new(); grid.vertex_count()];
        for (index, patch) in (0..).zip(&grid.patches) {
            for vertex in patch.vertices(grid) {
                vertex_patches[vertex].push(index);
            }
        }
        let all = Cluster::new((0..grid.vertex_count()).collect(), &vertex_patches);
        Self { clusters: vec![all], vertex_patches }
    }

    pub fn may_influence(&self, joint: usize, vertex: usize) -> bool {
        self.vertex_patches[vertex].iter().all(|patch| self.clusters[joint].patches.contains(patch))
    }

    /// Binds each vertex to its cluster's joint alone.
    pub fn rigid_weights(&self) -> Vec<VertexWeights> {
        let mut weights = vec![VertexWeights::rigid(0); self.vertex_patches.len()];
        for (joint, cluster) in self.clusters.iter().enumerate() {
            for &vertex in &cluster.vertices {
                weights[vertex] = VertexWeights::rigid(joint);
            }
        }
        weights
    }
}

impl Cluster {
    fn new(vertices: Vec<usize>, vertex_patches: &[Vec<u16>]) -> Self {
        Self { patches: vertices.iter().flat_map(|&vertex| vertex_patches[vertex].iter().copied()).collect(), vertices }
    }
}

/// Splits clusters until their patches are full or they keep within the tolerance. Returns each one's motion too.
pub fn find_clusters(
    problem: &Problem,
    grid: &Grid,
    joints_per_patch: usize,
    tolerance_m: f32,
) -> (Clusters, Vec<JointMotion>) {
    let Clusters { mut clusters, vertex_patches } = Clusters::whole(grid);
    let mut motions = vec![vec![JointTransform::IDENTITY; problem.frame_count()]];
    for _ in 0..INITIAL_FITS {
        motions[0] = fit_motion(problem, &clusters[0].vertices, &motions[0]);
    }

    let max_error = tolerance_m * tolerance_m * problem.frame_count() as f32;
    let mut patch_joint_counts = vec![1; grid.patches.len()];
    // Errors are never negative, so their bits sort as they do.
    let mut worst_first = BinaryHeap::from([(0, 0)]);
    while let Some((_, joint)) = worst_first.pop() {
        let vertices = &clusters[joint].vertices;
        if vertices.iter().all(|&vertex| rigid_error(problem, vertex, &motions[joint]) <= max_error) {
            continue;
        }
        let Some(halves) = split_in_two(problem, vertices) else { continue };
        let [first, second] = halves.map(|half| Cluster::new(half, &vertex_patches));

        // Only a patch that both halves reach into gains a joint.
        let growing_patches = first.patches.intersection(&second.patches).map(|&patch| usize::from(patch));
        if growing_patches.clone().any(|patch| patch_joint_counts[patch] >= joints_per_patch) {
            continue;
        }
        for patch in growing_patches {
            patch_joint_counts[patch] += 1;
        }

        motions.push(fit_motion(problem, &second.vertices, &motions[joint]));
        motions[joint] = fit_motion(problem, &first.vertices, &motions[joint]);
        clusters[joint] = first;
        clusters.push(second);
        for joint in [joint, clusters.len() - 1] {
            let errors = clusters[joint].vertices.iter().map(|&vertex| rigid_error(problem, vertex, &motions[joint]));
            worst_first.push((errors.sum::<f32>().to_bits(), joint));
        }
    }
    (Clusters { clusters, vertex_patches }, motions)
}

/// The rigid motion that these vertices follow best, refined from `start`.
fn fit_motion(problem: &Problem, vertices: &[usize], start: &[JointTransform]) -> JointMotion {
    let pivot = vertices.iter().map(|&vertex| problem.rest[vertex].position).sum::<Vec3A>() / vertices.len() as f32;
    let mut fits = vec![RigidFit::new(pivot); start.len()];
    for &vertex in vertices {
        let targets = problem.targets[vertex].iter().zip(&problem.importance[vertex]);
        for (fit, (target, &importance)) in fits.iter_mut().zip(targets) {
            fit.add_point(&problem.rest[vertex], 1.0, importance, target);
        }
    }
    fits.iter().zip(start).map(|(fit, start)| fit.solve(start.rotation)).collect()
}

/// The squared error of a vertex that is bound to one joint, weighted and summed over the frames.
fn rigid_error(problem: &Problem, vertex: usize, motion: &[JointTransform]) -> f32 {
    let residuals = problem.rigid_residuals(vertex, motion).zip(&problem.importance[vertex]);
    residuals.map(|(residual, importance)| residual.dot_terms(&residual) * importance).sum::<Vec3A>().element_sum()
}

/// Two-means on whole trajectories, seeded with two that are far apart. `None` if they are all the same.
fn split_in_two(problem: &Problem, vertices: &[usize]) -> Option<[Vec<usize>; 2]> {
    let distance = |vertex: usize, trajectory: &[OrientedPoint]| squared_distance(&problem.targets[vertex], trajectory);
    let farthest_from = |trajectory: &[OrientedPoint]| {
        let vertex = vertices.iter().copied().max_by_key(|&vertex| distance(vertex, trajectory).to_bits())?;
        Some(problem.targets[vertex].clone())
    };
    let seed = farthest_from(&mean_trajectory(problem, vertices))?;
    let mut means = [farthest_from(&seed)?, seed];

    let mut halves = None;
    for _ in 0..SPLIT_ITERATIONS {
        let (first, second): (Vec<usize>, Vec<usize>) =
            vertices.iter().partition(|&&vertex| distance(vertex, &means[0]) < distance(vertex, &means[1]));
        if first.is_empty() || second.is_empty() {
            break;
        }
        means = [mean_trajectory(problem, &first), mean_trajectory(problem, &second)];
        halves = Some([first, second]);
    }
    halves
}

fn squared_distance(trajectory: &[OrientedPoint], other: &[OrientedPoint]) -> f32 {
    let differences = trajectory.iter().zip(other).map(|(a, b)| a.subtract(b));
    differences.map(|difference| difference.dot_terms(&difference)).sum::<Vec3A>().element_sum()
}

fn mean_trajectory(problem: &Problem, vertices: &[usize]) -> Vec<OrientedPoint> {
    let weight = 1.0 / vertices.len() as f32;
    let mut means = vec![OrientedPoint::default(); problem.frame_count()];
    for &vertex in vertices {
        for (mean, target) in means.iter_mut().zip(&problem.targets[vertex]) {
            *mean = mean.add_scaled(target, weight);
        }
    }
    means
}
