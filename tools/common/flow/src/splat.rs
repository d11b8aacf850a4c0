//! The flow of a cache that states velocities: its scattered samples, splatted onto the grid.

use std::collections::VecDeque;

use bakehouse_frames::Velocities;
use glam::Vec3;

use crate::field::{Flow, LAYERS, VelocityProfile, layer_coordinate};
use crate::grid::NEIGHBOUR_STEPS;
use crate::interval::Interval;

/// The samples that fell in one layer of one cell.
#[derive(Clone, Copy, Default)]
struct WeightedSum {
    velocity: Vec3,
    weight: f32,
}

/// Averages the samples by cell and layer. Water that has none takes the nearest.
pub fn splat_velocities(interval: &Interval, samples: &[&Velocities]) -> Flow {
    let mut sums = vec![[WeightedSum::default(); LAYERS]; interval.grid.cell_count()];
    let samples = samples.iter().flat_map(|frame| frame.positions.iter().zip(&frame.values));
    for (&point, &velocity) in samples.filter(|(point, velocity)| point.is_finite() && velocity.is_finite()) {
        // A sample on the surface may lie just outside the wet cells, so it counts for all that are round it.
        for (cell, weight) in interval.grid.bilinear_taps(point).into_iter().flatten() {
            let Some(extent) = interval.extent(cell) else { continue };
            let sum = &mut sums[cell][layer_coordinate(extent, point.y).round() as usize];
            sum.velocity += velocity * weight;
            sum.weight += weight;
        }
    }

    let to_profile = |cell: usize| {
        let layers = average_layers(&sums[cell])?;
        Some(VelocityProfile { extent: interval.extent(cell)?, layers })
    };
    let mut profiles: Vec<_> = (0..sums.len()).map(to_profile).collect();
    extrapolate(&mut profiles, interval);
    Flow(profiles)
}

/// Each layer's mean velocity, or that of the nearest layer with samples. `None` if no layer has any.
fn average_layers(sums: &[WeightedSum; LAYERS]) -> Option<[Vec3; LAYERS]> {
    let mut layers = [Vec3::ZERO; LAYERS];
    for (layer, velocity) in layers.iter_mut().enumerate() {
        let nearest =
            (0..LAYERS).filter(|&other| sums[other].weight > 0.0).min_by_key(|other| other.abs_diff(layer))?;
        *velocity = sums[nearest].velocity / sums[nearest].weight;
    }
    Some(layers)
}

/// Copies profiles, breadth first, into the wet cells that have none.
fn extrapolate(profiles: &mut [Option<VelocityProfile>], interval: &Interval) {
    let known = profiles.iter().enumerate().filter_map(|(cell, profile)| Some((cell, (*profile)?)));
    let mut queue: VecDeque<_> = known.collect();
    while let Some((cell, profile)) = queue.pop_front() {
        for neighbour in NEIGHBOUR_STEPS.into_iter().filter_map(|step| interval.grid.neighbour(cell, step)) {
            if profiles[neighbour].is_none()
                && let Some(extent) = interval.extent(neighbour)
            {
                let copy = VelocityProfile { extent, ..profile };
                profiles[neighbour] = Some(copy);
                queue.push_back((neighbour, copy));
            }
        }
    }
}
