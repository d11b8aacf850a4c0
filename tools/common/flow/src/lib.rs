//! Samples a simulation's depth and velocity on a horizontal grid, in the stages "survey", "columns" and "flow".
//!
//! Frames are sampled a few at a time, so that a long simulation need not fit in memory.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod columns;
mod continuity;
mod field;
mod grid;
mod interval;
mod splat;
mod static_geometry;

use std::sync::Arc;

use anyhow::{Context, Result};
use bakehouse_command::Stages;
use bakehouse_frames::{Frames, Velocities};
use bakehouse_geometry::Bounds;

use self::columns::Columns;
pub use self::field::Flow;
pub use self::grid::Grid;
pub use self::interval::{Immersion, Interval};
pub use self::static_geometry::StaticGeometry;

/// More keep more threads busy, and take more memory. Two batches are held at once.
const INTERVALS_PER_BATCH: usize = 8;

/// How finely the water is sampled.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// The smallest thing that the flow should act on differently from side to side, in metres.
    pub feature_size_m: f32,
    /// A cell's side in metres, in place of one that suits `feature_size_m`.
    pub cell_size_m: Option<f32>,
    /// Water that stops within this many metres of a floor or wall is taken to reach it.
    pub gap_m: f32,
}

/// A simulation, and the grid that it is sampled on.
pub struct WaterSampler<'a> {
    simulation: &'a dyn Frames,
    set: &'a StaticGeometry,
    /// It covers the water of every frame.
    pub grid: Grid,
    gap_m: f32,
}

/// Neighbouring frames, and the flow between each two.
pub struct Batch<'a> {
    sampler: &'a WaterSampler<'a>,
    /// The index of its first frame, which is the last of the batch before.
    first_frame: usize,
    frames: Vec<Arc<SampledFrame>>,
    /// One for each two neighbouring frames.
    pub flows: Vec<Flow>,
}

struct SampledFrame {
    columns: Columns,
    /// The cache's own, if it has any for this frame.
    velocities: Option<Velocities>,
}

impl<'a> WaterSampler<'a> {
    /// Reads every frame for its bounds, and lays a grid over them.
    pub fn new(
        simulation: &'a dyn Frames,
        set: &'a StaticGeometry,
        sampling: Sampling,
        stages: &Stages,
    ) -> Result<Self> {
        let bounds = stages.each("survey", simulation.frames().len(), |frame| Ok(simulation.read(frame)?.bounds()))?;
        let bounds = bounds.into_iter().fold(Bounds::EMPTY, Bounds::union);
        let grid =
            Grid::over(bounds, sampling.feature_size_m, sampling.cell_size_m).with_context(|| simulation.name())?;
        Ok(Self { simulation, set, grid, gap_m: sampling.gap_m })
    }

    /// Samples the batch that follows `previous`, or else the first. `None` after the last.
    pub fn sample_batch(&self, previous: Option<&Batch>, stages: &Stages) -> Result<Option<Batch<'_>>> {
        let first_frame = previous.map_or(0, |previous| previous.first_frame + previous.flows.len());
        let interval_count = INTERVALS_PER_BATCH.min(self.simulation.frames().len() - 1 - first_frame);
        if interval_count == 0 {
            return Ok(None);
        }

        let mut frames = Vec::from_iter(previous.and_then(|previous| previous.frames.last().cloned()));
        let reused = frames.len();
        let sample_new_frame = |index: usize| self.sample_frame(first_frame + reused + index).map(Arc::new);
        frames.extend(stages.each("columns", interval_count + 1 - reused, sample_new_frame)?);

        let batch = Batch { sampler: self, first_frame, frames, flows: Vec::new() };
        let flows = stages.each("flow", interval_count, |index| Ok(batch.find_flow(index)))?;
        Ok(Some(Batch { flows, ..batch }))
    }

    fn sample_frame(&self, frame: usize) -> Result<SampledFrame> {
        let columns = Columns::measure(&self.simulation.read(frame)?, &self.grid, self.set, self.gap_m);
        let velocities = self.simulation.velocities(frame)?.filter(|samples| !samples.values.is_empty());
        Ok(SampledFrame { columns, velocities })
    }
}

impl Batch<'_> {
    /// The two frames between which `flows[index]` holds.
    pub fn interval(&self, index: usize) -> Interval<'_> {
        let WaterSampler { simulation, set, grid, .. } = self.sampler;
        let times = &simulation.frames()[self.first_frame + index..];
        let columns = [index, index + 1].map(|frame| &self.frames[frame].columns);
        Interval { grid, set, columns, seconds: (times[1].seconds - times[0].seconds) as f32 }
    }

    /// How many of the flows come from the cache's own velocities.
    pub fn count_cached_flows(&self) -> usize {
        (0..self.flows.len()).filter(|&index| !self.cached_velocities(index).is_empty()).count()
    }

    fn find_flow(&self, index: usize) -> Flow {
        match &self.cached_velocities(index)[..] {
            [] => continuity::estimate_flow(&self.interval(index)),
            samples => splat::splat_velocities(&self.interval(index), samples),
        }
    }

    /// Those of the frames at either end of an interval.
    fn cached_velocities(&self, index: usize) -> Vec<&Velocities> {
        self.frames[index..=index + 1].iter().filter_map(|frame| frame.velocities.as_ref()).collect()
    }
}
