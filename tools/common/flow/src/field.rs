//! The water's velocity field between two frames.

use glam::Vec3;

use crate::columns::Span;

/// Velocities in one cell. Four can show a surface current over a return flow, at little memory.
pub const LAYERS: usize = 4;

/// The velocities in one cell, in metres a second, at even steps from the bottom of its water to the top.
#[derive(Clone, Copy)]
pub struct VelocityProfile {
    pub extent: Span,
    pub layers: [Vec3; LAYERS],
}

impl VelocityProfile {
    /// `velocity` is given the metres above the bottom.
    pub fn from_fn(extent: Span, velocity: impl Fn(f32) -> Vec3) -> Self {
        let layers = std::array::from_fn(|layer| velocity(extent.depth() * layer as f32 / (LAYERS - 1) as f32));
        Self { extent, layers }
    }
}

/// A profile for each cell that has water.
pub struct Flow(pub(crate) Vec<Option<VelocityProfile>>);

impl Flow {
    /// Interpolates between the layers of one cell; zero in a dry one.
    pub fn velocity_at(&self, cell: usize, height: f32) -> Vec3 {
        self.0[cell].map_or(Vec3::ZERO, |VelocityProfile { extent, layers }| {
            let layer = layer_coordinate(extent, height);
            let below = (layer as usize).min(LAYERS - 2);
            layers[below].lerp(layers[below + 1], layer - below as f32)
        })
    }
}

/// A height as a fractional layer, clamped to the water.
pub fn layer_coordinate(extent: Span, height: f32) -> f32 {
    ((height - extent.bottom) / extent.depth()).clamp(0.0, 1.0) * (LAYERS - 1) as f32
}
