//! What an artist can choose.

/// How the props and the water behave.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Of props that state none, in kilograms a cubic metre of their hulls.
    pub density: f32,
    /// In kilograms a cubic metre.
    pub water_density: f32,
    /// The drag coefficient; about 1 for a box.
    pub drag: f32,
    /// The coefficient of friction, of props on the set and on each other.
    pub friction: f32,
    /// The share of its speed that a prop keeps in a bounce.
    pub bounce: f32,
    /// Water that stops this many metres short of a floor or wall is taken to reach it.
    pub gap: f32,
    /// The side of the cells in which the water is measured, in metres; from the props' sizes if `None`.
    pub cell: Option<f32>,
}

impl Settings {
    /// The least and greatest density, in kilograms a cubic metre.
    pub const DENSITIES: (f64, f64) = (10.0, 25_000.0);
}
