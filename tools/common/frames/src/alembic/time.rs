//! When a property's samples were taken.

use anyhow::Result;

use super::ogawa::Fields;

/// The format marks times that never repeat with a cycle of `f64::MAX / 32` seconds.
const MIN_ACYCLIC_CYCLE_SECONDS: f64 = 1e300;
/// Writers work out the same moment in different ways, some in single precision. This is a fraction of a step.
const TIME_TOLERANCE: f64 = 1e-3;

/// Some times in seconds, repeated every cycle if there is one. Uniform sampling is a cycle of one time.
#[derive(Debug, PartialEq)]
pub struct Sampling {
    pub cycle: Option<f64>,
    times: Vec<f64>,
}

impl Sampling {
    pub fn parse(fields: &mut Fields) -> Result<Self> {
        let _max_samples = fields.count(4)?;
        let cycle = Some(fields.float()?).filter(|&cycle| cycle < MIN_ACYCLIC_CYCLE_SECONDS);
        let times: Vec<f64> = (0..fields.count(4)?).map(|_| fields.float()).collect::<Result<_>>()?;
        if times.is_empty() {
            return Err(fields.damaged("a time sampling has no times"));
        }
        Ok(Self { cycle, times })
    }

    /// Whether this is what a writer gets by stating no times: sample N at N seconds.
    pub fn is_default(&self) -> bool {
        self.cycle == Some(1.0) && self.times == [0.0]
    }

    /// A sample's time. Samples past the end of times that never repeat take the last.
    pub fn seconds(&self, sample: usize) -> f64 {
        let count = self.times.len();
        match self.cycle {
            Some(cycle) => self.times[sample % count] + cycle * (sample / count) as f64,
            None => self.times[sample.min(count - 1)],
        }
    }

    /// The last of `count` samples at or before a moment, or else the first, and how far the moment lies toward
    /// the next, from 0 to 1.
    pub fn locate(&self, seconds: f64, count: usize) -> (usize, f64) {
        let mut before = 0;
        let mut after = count;
        while after - before > 1 {
            let middle = before.midpoint(after);
            if self.seconds(middle) <= seconds {
                before = middle;
            } else {
                after = middle;
            }
        }
        let fraction = (seconds - self.seconds(before)) / (self.seconds(after) - self.seconds(before));
        match fraction {
            _ if after == count => (before, 0.0),
            _ if fraction > 1.0 - TIME_TOLERANCE => (after, 0.0),
            _ if fraction > TIME_TOLERANCE => (before, fraction),
            _ => (before, 0.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_is_found_between_samples_and_held_beyond_them() {
        let sampling = Sampling { cycle: Some(1.0), times: vec![2.0, 2.25] };
        assert_eq!([0, 1, 2, 3].map(|sample| sampling.seconds(sample)), [2.0, 2.25, 3.0, 3.25]);
        let found = [0.0, 2.125, 2.999_999, 3.000_001, 9.0].map(|seconds| sampling.locate(seconds, 4));
        assert_eq!(found, [(0, 0.0), (0, 0.5), (2, 0.0), (2, 0.0), (3, 0.0)]);
    }
}
