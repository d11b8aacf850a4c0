//! Clusters leaves by plane with Lloyd's algorithm, adding each cluster where the fit is worst, as in Cohen-Steiner,
//! Alliez and Desbrun, "Variational Shape Approximation", 2004.

use glam::{Mat3, Vec3};
use rayon::prelude::*;

use crate::proxy::moments::Moments;

/// The cost of a leaf's squared distance from its cluster's centre, beside that from its plane. It keeps cards small,
/// which saves texels and overdraw.
const CENTRE_DISTANCE_COST: f32 = 0.006;
/// No cluster is added once every leaf is within about this many pixels of its plane.
const NEGLIGIBLE_ERROR_PIXELS: f32 = 0.3;
/// The planes are fitted to at most about this many leaves, evenly chosen. The others then join the best plane.
const MAX_FITTED_LEAVES: usize = 4000;
/// All leaves are assigned anew each time that the clusters have grown by one part in this many.
const GROWTH_DIVISOR: usize = 8;
const FINAL_ITERATIONS: usize = 8;

pub struct Cluster {
    pub centre: Vec3,
    pub normal: Vec3,
    /// Indices of leaves.
    pub members: Vec<usize>,
}

/// A leaf, in the form in which its cost is cheap to find.
struct Item {
    moments: Moments,
    mean: Vec3,
    covariance: Mat3,
}

#[derive(Clone, Copy)]
struct Plane {
    centre: Vec3,
    normal: Vec3,
}

/// At most `max_clusters`, none of them empty. There must be a leaf, and each must have some weight.
pub fn cluster_by_plane(leaves: &[Moments], max_clusters: usize, pixel_size: f32) -> Vec<Cluster> {
    let item = |&moments: &Moments| Item { moments, mean: moments.mean(), covariance: moments.covariance().as_mat3() };
    let all: Vec<Item> = leaves.iter().map(item).collect();
    let fitted: Vec<Item> = leaves.iter().step_by(leaves.len().div_ceil(MAX_FITTED_LEAVES)).map(item).collect();

    let mut planes = vec![Plane::fit(&fitted[0].moments)];
    let mut assignments = refit(&fitted, &mut planes);
    let negligible_cost = (NEGLIGIBLE_ERROR_PIXELS * pixel_size).powi(2);
    let mut next_refit = 2;
    while planes.len() < max_clusters {
        let Some(seed) = find_worst_item(&fitted, &assignments, negligible_cost) else { break };
        let plane = Plane::fit(&fitted[seed].moments);
        for (item, assignment) in fitted.iter().zip(&mut assignments) {
            if plane.cost(item) < assignment.1 {
                *assignment = (planes.len(), plane.cost(item));
            }
        }
        planes.push(plane);
        if planes.len() >= next_refit {
            assignments = refit(&fitted, &mut planes);
            next_refit = planes.len() + 1 + planes.len() / GROWTH_DIVISOR;
        }
    }
    for _ in 0..FINAL_ITERATIONS {
        refit(&fitted, &mut planes);
    }

    let assignments = refit(&all, &mut planes);
    let mut clusters: Vec<Cluster> =
        planes.iter().map(|&Plane { centre, normal }| Cluster { centre, normal, members: Vec::new() }).collect();
    for (leaf, (cluster, _)) in assignments.into_iter().enumerate() {
        clusters[cluster].members.push(leaf);
    }
    clusters.retain(|cluster| !cluster.members.is_empty());
    clusters
}

/// The leaf that adds most to the total cost, of those whose own cost is not negligible.
fn find_worst_item(items: &[Item], assignments: &[(usize, f32)], negligible_cost: f32) -> Option<usize> {
    let weighted_cost = |item: usize| f64::from(assignments[item].1) * items[item].moments.weight;
    let candidates = (0..items.len()).filter(|&item| assignments[item].1 > negligible_cost);
    candidates.max_by(|&a, &b| weighted_cost(a).total_cmp(&weighted_cost(b)))
}

/// One step of Lloyd's algorithm. Returns each leaf's plane, and its cost on that plane after the step.
fn refit(items: &[Item], planes: &mut [Plane]) -> Vec<(usize, f32)> {
    let best_plane = |item: &Item| {
        let costs = planes.iter().map(|plane| plane.cost(item)).enumerate();
        costs.fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
    };
    let chosen: Vec<usize> = items.par_iter().map(best_plane).collect();
    let mut sums = vec![Moments::ZERO; planes.len()];
    for (item, &plane) in items.iter().zip(&chosen) {
        sums[plane] += item.moments;
    }
    for (plane, sum) in planes.iter_mut().zip(sums).filter(|(_, sum)| sum.weight > 0.0) {
        *plane = Plane::fit(&sum);
    }
    items.iter().zip(chosen).map(|(item, plane)| (plane, planes[plane].cost(item))).collect()
}

impl Plane {
    fn fit(moments: &Moments) -> Self {
        let principal = moments.principal_axes();
        Self { centre: principal.mean, normal: principal.axes[0] }
    }

    /// The mean squared distance of a leaf's points from the plane, plus the cost of lying far from its centre.
    #[inline]
    fn cost(&self, item: &Item) -> f32 {
        let offset = item.mean - self.centre;
        let spread = self.normal.dot(item.covariance * self.normal);
        offset.dot(self.normal).powi(2) + spread + offset.length_squared() * CENTRE_DISTANCE_COST
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_of_two_crossing_planes_make_two_clusters_however_many_are_allowed() {
        let leaf = |centre: Vec3, normal: Vec3| {
            let mut moments = Moments::of([centre]);
            moments.smear(normal, 1.0);
            moments
        };
        let heights = || (0..4).map(|step| Vec3::Y * step as f32 * 0.5);
        let leaves: Vec<Moments> =
            heights().flat_map(|centre| [leaf(centre, Vec3::X), leaf(centre, Vec3::Z)]).collect();
        let mut members: Vec<Vec<usize>> =
            cluster_by_plane(&leaves, 8, 1.0).into_iter().map(|cluster| cluster.members).collect();
        members.sort();
        assert_eq!(members, [[0, 2, 4, 6], [1, 3, 5, 7]]);
    }
}
