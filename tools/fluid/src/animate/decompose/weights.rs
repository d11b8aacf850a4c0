//! Solves for each vertex's weights, with the joints' transforms and the bind pose held. There are at most four, none
//! is negative, and they sum to one.

use std::array;

use glam::Vec3A;
use rayon::prelude::*;

use super::clusters::Clusters;
use super::problem::{JointMotion, OrientedPoint, Problem};
use crate::animate::vertex_weights::{MAX_INFLUENCES, VertexWeights};
use crate::projection::Grid;

/// The joints that are tried for one vertex. The time to build the Gram matrix grows with its square.
const MAX_CANDIDATES: usize = 8;
/// Candidates come from the vertices this many steps away along the grid, so a joint spreads by two cells a round.
const NEIGHBOUR_STEPS: [usize; 2] = [1, 2];
/// In one solve. It bounds the time where joints move so alike that convergence is slow.
const MAX_TRANSFERS: usize = 40;
/// A solve has converged when the gradient differs between joints by less than this fraction of its size.
const CONVERGED_GRADIENT: f32 = 0.01;

/// A number for each candidate.
type CandidateVector = [f32; MAX_CANDIDATES];
/// For each two candidates, the dot product of the residuals that the vertex would have on each alone. Weights w have
/// the squared error wᵀ G w.
type GramMatrix = [CandidateVector; MAX_CANDIDATES];

/// Returns the squared error that is left.
pub fn update_weights(
    weights: &mut Vec<VertexWeights>,
    problem: &Problem,
    motions: &[JointMotion],
    clusters: &Clusters,
    grid: &Grid,
) -> f32 {
    let solve_vertex = |scratch: &mut Vec<OrientedPoint>, vertex: usize| {
        let candidates = list_candidates(weights, vertex, clusters, grid);
        let gram = build_gram_matrix(problem, vertex, &candidates, motions, scratch);
        let mut current = [0.0; MAX_CANDIDATES];
        current[..MAX_INFLUENCES].copy_from_slice(&weights[vertex].weights);
        let (solved, error) = solve_sparse(&gram, current, candidates.len());
        (keep_heaviest(&solved, &candidates), error)
    };
    let (updated, errors): (Vec<VertexWeights>, Vec<f32>) =
        (0..weights.len()).into_par_iter().map_init(Vec::new, solve_vertex).unzip();
    *weights = updated;
    errors.iter().sum()
}

/// The vertex's own joints first, and then those that have the most weight on its neighbours.
fn list_candidates(weights: &[VertexWeights], vertex: usize, clusters: &Clusters, grid: &Grid) -> Vec<usize> {
    let mut votes: Vec<(usize, f32)> = weights[vertex].influences().map(|(joint, _)| (joint, f32::INFINITY)).collect();
    let neighbours = NEIGHBOUR_STEPS.into_iter().flat_map(|steps| grid.neighbours(vertex, steps));
    for (joint, weight) in neighbours.flat_map(|neighbour| weights[neighbour].influences()) {
        match votes.iter_mut().find(|(known, _)| *known == joint) {
            Some((_, total)) => *total += weight,
            None => votes.push((joint, weight)),
        }
    }
    votes.sort_by(|a, b| b.1.total_cmp(&a.1));
    let joints = votes.into_iter().map(|(joint, _)| joint);
    joints.filter(|&joint| clusters.may_influence(joint, vertex)).take(MAX_CANDIDATES).collect()
}

/// `residuals` is scratch space, which saves an allocation for each vertex.
fn build_gram_matrix(
    problem: &Problem,
    vertex: usize,
    candidates: &[usize],
    motions: &[JointMotion],
    residuals: &mut Vec<OrientedPoint>,
) -> GramMatrix {
    let scales: Vec<f32> = problem.importance[vertex].iter().map(|importance| importance.sqrt()).collect();
    residuals.clear();
    for &joint in candidates {
        let unscaled = problem.rigid_residuals(vertex, &motions[joint]).zip(&scales);
        residuals.extend(unscaled.map(|(residual, &scale)| OrientedPoint::default().add_scaled(&residual, scale)));
    }

    let mut gram = GramMatrix::default();
    for (row, first) in residuals.chunks(scales.len()).enumerate() {
        for (column, second) in residuals.chunks(scales.len()).enumerate().take(row + 1) {
            gram[row][column] = first.iter().zip(second).map(|(a, b)| a.dot_terms(b)).sum::<Vec3A>().element_sum();
            gram[column][row] = gram[row][column];
        }
    }
    gram
}

/// Solves with all `count` candidates, and drops the lightest until four are left. The vertex keeps its current joints
/// if they do as well. Returns the weights and their error.
fn solve_sparse(gram: &GramMatrix, mut current: CandidateVector, count: usize) -> (CandidateVector, f32) {
    let nonzero = |weights: &CandidateVector| Vec::from_iter((0..count).filter(|&index| weights[index] > 0.0));
    let mut weights = current;
    let mut error = solve_convex(gram, &mut weights, &Vec::from_iter(0..count));
    let mut active = nonzero(&weights);
    while active.len() > MAX_INFLUENCES {
        active.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        let lightest = active.pop().unwrap_or_default();
        weights[active[0]] += std::mem::take(&mut weights[lightest]);
        error = solve_convex(gram, &mut weights, &active);
        active = nonzero(&weights);
    }

    let current_active = nonzero(&current);
    let current_error = solve_convex(gram, &mut current, &current_active);
    if error < current_error { (weights, error) } else { (current, current_error) }
}

/// Minimises the error over the `active` candidates by pairwise coordinate descent: each step transfers weight from
/// the one with the highest gradient to the one with the lowest. Returns the error.
fn solve_convex(gram: &GramMatrix, weights: &mut CandidateVector, active: &[usize]) -> f32 {
    let dot = |a: &CandidateVector, b: &CandidateVector| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let mut gradient = gram.each_ref().map(|row| dot(row, weights));
    for _ in 0..MAX_TRANSFERS {
        let by_gradient = |a: &usize, b: &usize| gradient[*a].total_cmp(&gradient[*b]);
        let from = active.iter().copied().filter(|&index| weights[index] > 0.0).max_by(by_gradient);
        let to = active.iter().copied().min_by(by_gradient);
        let Some((from, to)) = from.zip(to) else { break };

        let slope = gradient[from] - gradient[to];
        let can_improve = slope > CONVERGED_GRADIENT * gradient[from].abs();
        if !can_improve {
            break;
        }

        let curvature = gram[from][from] + gram[to][to] - 2.0 * gram[from][to];
        let transfer = (slope / curvature.max(f32::MIN_POSITIVE)).min(weights[from]);
        weights[from] -= transfer;
        weights[to] += transfer;
        for (index, component) in gradient.iter_mut().enumerate() {
            *component += (gram[to][index] - gram[from][index]) * transfer;
        }
    }
    dot(&gradient, weights)
}

/// The four heaviest candidates, heaviest first.
fn keep_heaviest(weights: &CandidateVector, candidates: &[usize]) -> VertexWeights {
    let mut order: [usize; MAX_CANDIDATES] = array::from_fn(|index| index);
    order.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    VertexWeights {
        joints: array::from_fn(|slot| candidates[order[slot].min(candidates.len() - 1)] as u32),
        weights: array::from_fn(|slot| weights[order[slot]]),
    }
}
