//! The water's velocity between two frames, and how a cache's own samples become it.

use std::collections::VecDeque;

use bakehouse_frames::Velocities;
use glam::{Vec2, Vec3};

use crate::columns::Span;
use crate::water::Interval;

const LAYERS: usize = 4;

/// The velocities in one cell, in metres a second, at even steps from the bottom of its water to the top.
#[derive(Clone, Copy)]
pub struct Profile {
    extent: Span,
    layers: [Vec3; LAYERS],
}

impl Profile {
    /// `velocity` is given the metres above the bottom.
    pub fn new(extent: Span, velocity: impl Fn(f32) -> Vec3) -> Self {
        let layers = std::array::from_fn(|layer| velocity(extent.depth() * layer as f32 / (LAYERS - 1) as f32));
        Self { extent, layers }
    }
}

/// A profile for each cell that has water.
pub struct Flow(pub Vec<Option<Profile>>);

impl Flow {
    pub fn at(&self, cell: usize, height: f32) -> Vec3 {
        self.0[cell].map_or(Vec3::ZERO, |Profile { extent, layers }| {
            let layer = layer_at(extent, height);
            let below = (layer as usize).min(LAYERS - 2);
            layers[below].lerp(layers[below + 1], layer - below as f32)
        })
    }

    /// Averages scattered samples by cell and layer. Water that has none takes the nearest.
    pub fn from_samples(interval: &Interval, samples: &[&Velocities]) -> Self {
        let grid = interval.grid;
        let mut sums = vec![[(Vec3::ZERO, 0.0f32); LAYERS]; grid.count()];
        let samples = samples.iter().flat_map(|it| it.positions.iter().zip(&it.values));
        for (&point, &velocity) in samples.filter(|(point, velocity)| point.is_finite() && velocity.is_finite()) {
            // A sample on the surface may lie just outside the wet cells, so it counts for all that are round it.
            for (cell, weight) in grid.around(point).into_iter().flatten() {
                if let Some(extent) = interval.extent(cell) {
                    let sum = &mut sums[cell][layer_at(extent, point.y).round() as usize];
                    *sum = (sum.0 + velocity * weight, sum.1 + weight);
                }
            }
        }
        let profile = |(cell, sums): (usize, &[(Vec3, f32); LAYERS])| {
            let mut layers = [Vec3::ZERO; LAYERS];
            for (layer, velocity) in layers.iter_mut().enumerate() {
                let nearest = (0..LAYERS).filter(|&it| sums[it].1 > 0.0).min_by_key(|it| it.abs_diff(layer))?;
                *velocity = sums[nearest].0 / sums[nearest].1;
            }
            Some(Profile { extent: interval.extent(cell)?, layers })
        };
        let mut flow = Self(sums.iter().enumerate().map(profile).collect());
        flow.spread(interval);
        flow
    }

    fn spread(&mut self, interval: &Interval) {
        let known = self.0.iter().enumerate().filter_map(|(cell, profile)| Some((cell, (*profile)?)));
        let mut front: VecDeque<_> = known.collect();
        while let Some((cell, profile)) = front.pop_front() {
            let steps = [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y];
            for next in steps.into_iter().filter_map(|step| interval.grid.beside(cell, step)) {
                if let (None, Some(extent)) = (self.0[next], interval.extent(next)) {
                    front.push_back((next, *self.0[next].insert(Profile { extent, ..profile })));
                }
            }
        }
    }
}

fn layer_at(extent: Span, height: f32) -> f32 {
    ((height - extent.bottom) / extent.depth()).clamp(0.0, 1.0) * (LAYERS - 1) as f32
}
