//! Layers of rock. All strands step at the same heights, which makes ledges run around the island.

use fastrand::Rng;

use super::random::around;

/// How much the layers' thicknesses differ.
const THICKNESS_SPREAD: f32 = 0.65;
/// The last layer is this many times as thick as the first.
const THICKENING: f32 = 1.8;

pub struct Strata(Vec<Stratum>);

#[derive(Clone, Copy)]
pub struct Stratum {
    /// In metres below the top.
    pub floor_m: f32,
    /// From -1 for a layer that has worn back to 1 for one that juts out.
    pub hardness: f32,
}

impl Strata {
    pub fn new(count: usize, depth_m: f32, random: &mut Rng) -> Self {
        let mut total = 0.0;
        let mut layers = Vec::new();
        for index in 0..count {
            total += around(1.0, THICKNESS_SPREAD, random) * (1.0 + (THICKENING - 1.0) * index as f32 / count as f32);
            let hardness = if index % 2 == 0 { random.f32() } else { -random.f32() };
            layers.push(Stratum { floor_m: total, hardness });
        }
        layers.iter_mut().for_each(|layer| layer.floor_m *= depth_m / total);
        Self(layers)
    }

    pub fn layers(&self) -> &[Stratum] {
        &self.0
    }

    /// The number of the layer at a depth below the top.
    pub fn index_at(&self, depth_m: f32) -> usize {
        self.0.partition_point(|layer| layer.floor_m < depth_m).min(self.0.len() - 1)
    }
}
