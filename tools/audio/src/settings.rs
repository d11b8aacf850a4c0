//! What a bake is asked for.

/// The options of a bake.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How far a border may move, and how far the mesh may leave the ground.
    pub tolerance_m: f64,
    /// Raises the tolerance until no more than these ship.
    pub max_triangles: Option<usize>,
    /// Patches under this many square metres join a neighbour.
    pub smallest_area_m2: Option<f64>,
    /// The side of the world's tiles, which no triangle crosses.
    pub tile_m: Option<f64>,
    /// Whether the default surface is left out.
    pub omit_default: bool,
}

impl Settings {
    /// By default, about the largest round patch that is everywhere within the tolerance of its neighbour.
    pub(crate) fn smallest_area(&self, tolerance_m: f64) -> f64 {
        self.smallest_area_m2.unwrap_or(4.0 * tolerance_m * tolerance_m)
    }
}
