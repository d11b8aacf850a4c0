//! A simulation's frames, read one at a time from a sequence of files or from one cache file.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod alembic;
mod bgeo;
mod blender;
mod cache;
mod cursor;
mod file;
mod format;
mod numbering;
mod particles;
mod sample;
mod sequence;
#[cfg(feature = "options")]
mod simulation;
#[cfg(test)]
mod tests;
mod usd;
mod vdb;
mod vtk;

use std::ops::RangeInclusive;

use anyhow::Result;
use bakehouse_geometry::{Mesh, Placement};
use glam::{DVec3, Vec3};

pub use self::cache::Cache;
#[cfg(feature = "options")]
pub use self::simulation::{Simulation, SimulationOptions};

/// Frames a second, where neither the cache nor the options state a rate.
const DEFAULT_FPS: f64 = 30.0;

/// What a cache does not say about itself, and which part of it is wanted.
#[derive(Clone, Debug, Default)]
pub struct CacheOptions {
    /// Axes and units.
    pub placement: Placement,
    /// Frames a second; 30 if `None`. A cache that states its times keeps them.
    pub fps: Option<f64>,
    /// The frame numbers to read. It may reach beyond the cache's ends.
    pub range: Option<RangeInclusive<i64>>,
    /// The name or path of the mesh, particles or grid to read, where files hold several.
    pub object: Option<String>,
    /// The lowest and highest corner of a Blender cache's domain, with +Z up; from its config if `None`.
    pub domain: Option<[DVec3; 2]>,
    /// In metres, above zero; estimated from the particles' spacing if `None`.
    pub particle_radius: Option<f64>,
}

/// When a frame plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The frame number in the artist's scene. Samples between frames share the number of the nearest frame.
    pub number: i64,
    /// On the shot's clock; always rising from frame to frame.
    pub seconds: f64,
}

/// The flow in one frame, sampled at scattered points in or on the water.
#[derive(Clone, Debug, Default)]
pub struct Velocities {
    /// In metres, +Y up.
    pub positions: Vec<Vec3>,
    /// One for each position, in metres a second.
    pub values: Vec<Vec3>,
}

/// A simulation, as bakers see it. A frame may be read several times, so that none has to stay in memory.
pub trait Frames: Sync {
    /// The name to use for it in messages. The errors of the other methods name their file already.
    fn name(&self) -> String;

    /// When each frame plays. There is at least one, and the times rise.
    fn frames(&self) -> &[Frame];

    /// The surface at `frames()[index]`, which may be empty.
    fn read(&self, index: usize) -> Result<Mesh>;

    /// The flow at that frame, if the cache states it.
    fn velocities(&self, _index: usize) -> Result<Option<Velocities>> {
        Ok(None)
    }
}
