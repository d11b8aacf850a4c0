//! A model's lights.

use glam::Vec3;

/// A punctual light. It shines along its node's -Z, unless it has a target.
#[derive(Clone, Debug)]
pub struct Light {
    /// The node that carries it.
    pub node: usize,
    /// Its shape.
    pub kind: LightKind,
    /// Linear RGB.
    pub colour: Vec3,
    /// In lux: at a metre, unless it is directional. Under an inverse square, that is candela.
    pub intensity: f32,
    /// It has no effect on a directional light.
    pub decay: Decay,
    /// The distance at which it has faded to nothing, in metres.
    pub range: Option<f32>,
    /// The node that it is aimed at.
    pub target: Option<usize>,
    /// Something in the file that changes its light, and is not read.
    pub unread: Option<String>,
}

/// The shape of a light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// From infinitely far.
    Directional,
    /// In all directions.
    Point,
    /// From the front of a small matt panel, and so by the cosine of the angle.
    Area,
    /// In a cone.
    Spot {
        /// From the axis to where it starts to fade, in radians.
        inner_angle: f32,
        /// From the axis to where it ends, in radians.
        outer_angle: f32,
    },
}

/// How a light fades with distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decay {
    /// The power of the distance that divides it, from 0 to 3.
    pub exponent: u8,
    /// It gets no brighter within this distance.
    pub start_m: f32,
}

impl Decay {
    /// As real light does.
    pub const INVERSE_SQUARE: Self = Self { exponent: 2, start_m: 0.0 };
}
