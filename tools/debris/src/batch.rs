//! A few frames of water at a time, so that a long simulation need not fit in memory.

use std::sync::Arc;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_frames::{Frames, Velocities};

use crate::columns::Columns;
use crate::continuity;
use crate::flow::Flow;
use crate::grid::Grid;
use crate::set::Set;
use crate::water::Interval;

/// In one batch.
const INTERVALS: usize = 8;

/// A simulation, and what it is measured with.
#[derive(Clone, Copy)]
pub struct Gauge<'a> {
    pub frames: &'a dyn Frames,
    pub grid: &'a Grid,
    pub set: &'a Set,
    /// As [`crate::Settings::gap`].
    pub gap: f32,
}

/// Neighbouring frames, and the flow between each two.
pub struct Batch<'a> {
    gauge: Gauge<'a>,
    /// The index of its first frame, which is the last of the batch before.
    first: usize,
    water: Vec<Arc<Water>>,
    pub flows: Vec<Flow>,
}

/// In one frame.
struct Water {
    columns: Columns,
    /// Never empty.
    velocities: Option<Velocities>,
}

impl<'a> Gauge<'a> {
    /// The batch that follows another, or the first; `None` after the last.
    pub fn batch_after(self, before: Option<&Batch>, stages: &Stages) -> Result<Option<Batch<'a>>> {
        let first = before.map_or(0, |before| before.first + before.flows.len());
        let count = INTERVALS.min(self.frames.frames().len() - 1 - first);
        if count == 0 {
            return Ok(None);
        }
        let mut water = Vec::from_iter(before.and_then(|before| before.water.last().cloned()));
        let known = water.len();
        water.extend(stages.each("columns", count + 1 - known, |at| self.measure(first + known + at).map(Arc::new))?);
        let mut batch = Batch { gauge: self, first, water, flows: Vec::new() };
        batch.flows = stages.each("flow", count, |at| match &batch.velocities(at)[..] {
            [] => Ok(continuity::estimate(&batch.interval(at))),
            samples => Ok(Flow::from_samples(&batch.interval(at), samples)),
        })?;
        Ok(Some(batch))
    }

    fn measure(&self, index: usize) -> Result<Water> {
        let columns = Columns::measure(&self.frames.read(index)?, self.grid, self.set, self.gap);
        Ok(Water { columns, velocities: self.frames.velocities(index)?.filter(|samples| !samples.values.is_empty()) })
    }
}

impl Batch<'_> {
    /// The one in which `flows[at]` holds.
    pub fn interval(&self, at: usize) -> Interval<'_> {
        let (Gauge { grid, set, .. }, times) = (self.gauge, &self.gauge.frames.frames()[self.first + at..]);
        let columns = [at, at + 1].map(|frame| &self.water[frame].columns);
        Interval { grid, set, columns, seconds: (times[1].seconds - times[0].seconds) as f32 }
    }

    /// How many of the flows are the cache's own.
    pub fn stated_flows(&self) -> usize {
        (0..self.flows.len()).filter(|&at| !self.velocities(at).is_empty()).count()
    }

    fn velocities(&self, at: usize) -> Vec<&Velocities> {
        self.water[at..=at + 1].iter().filter_map(|frame| frame.velocities.as_ref()).collect()
    }
}
