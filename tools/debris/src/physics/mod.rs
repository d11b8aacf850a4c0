//! Stage "physics": moves the props as rigid bodies, through one batch of water after another.

mod bodies;
mod forces;
mod track;

use anyhow::{Result, bail};
use bakehouse_command::Stages;
use bakehouse_flow::WaterSampler;
use bakehouse_frames::Frame;

use self::bodies::MIN_STEPS_PER_SECOND;
pub use self::bodies::RigidBodies;
pub use self::track::Track;

/// Props times steps. It bounds the running time, and catches a wrong frame rate.
const MAX_STEPS: f64 = 50e6;

/// The result of the simulation.
pub struct PropMotion {
    /// One for each prop.
    pub tracks: Vec<Track>,
    /// The intervals between frames whose flow came from the cache's own velocities.
    pub cached_flows: usize,
}

/// Refuses a simulation that would take too long.
pub fn check_step_count(frames: &[Frame], prop_count: usize) -> Result<()> {
    let duration = frames[frames.len() - 1].seconds - frames[0].seconds;
    let steps = (duration * f64::from(MIN_STEPS_PER_SECOND)).max(frames.len() as f64) * prop_count as f64;
    if steps > MAX_STEPS {
        bail!(
            "{prop_count} props for {duration:.0} s are {steps:.0} steps, over the limit of {MAX_STEPS}; check --fps, \
             or bake a shorter --range or fewer props"
        );
    }
    Ok(())
}

/// Runs from the first frame to the last.
pub fn simulate(mut bodies: RigidBodies, water: &WaterSampler, stages: &Stages) -> Result<PropMotion> {
    let mut cached_flows = 0;
    let mut next_batch = water.sample_batch(None, stages)?;
    while let Some(batch) = next_batch {
        let advance = || {
            for (index, flow) in batch.flows.iter().enumerate() {
                bodies.advance(&batch.interval(index), flow);
            }
        };
        // The solver has one thread, so the others sample the water that it needs next.
        let ((), sampled) = rayon::join(|| stages.run("physics", advance), || water.sample_batch(Some(&batch), stages));
        next_batch = sampled?;
        cached_flows += batch.count_cached_flows();
    }
    Ok(PropMotion { tracks: bodies.into_tracks(), cached_flows })
}
