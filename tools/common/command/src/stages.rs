//! Times a baker's stages and shows their progress.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::{Progress, threads};

/// In one batch of a pipeline, so that threads seldom wait for its last step.
const STEPS_PER_THREAD: usize = 48;

/// Runs stages. Clones share one record of times; the default shows no progress.
#[derive(Clone, Debug, Default)]
pub struct Stages {
    shows_progress: bool,
    seconds: Arc<Mutex<Vec<(String, f64)>>>,
}

impl Stages {
    /// Starts the process's threads: `jobs` of them with this one, or its share of the cores.
    pub fn start(jobs: Option<u16>, quiet: bool) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads::share(jobs)).use_current_thread();
        pool.build_global().context("cannot start threads; lower -j")?;
        Ok(Self { shows_progress: !quiet, ..Self::default() })
    }

    /// Runs a stage, and adds its time to that of earlier ones of the same name.
    pub fn run<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        let mut seconds = self.seconds.lock().unwrap_or_else(PoisonError::into_inner);
        match seconds.iter_mut().find(|(known, _)| known == name) {
            Some((_, total)) => *total += started.elapsed().as_secs_f64(),
            None => seconds.push((name.to_owned(), started.elapsed().as_secs_f64())),
        }
        result
    }

    /// Runs a stage of two parts at once.
    pub fn join<A: Send, B: Send>(
        &self,
        name: &str,
        one: impl FnOnce() -> A + Send,
        other: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        self.run(name, || rayon::join(one, other))
    }

    /// Runs a stage of `count` steps on all threads, under a progress bar. The error is always that of the first
    /// step that fails, and later steps are not started.
    pub fn each<T: Send>(&self, name: &str, count: usize, step: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
        let progress = Progress::new(name, count as u64, !self.shows_progress);
        let first_failure = AtomicUsize::new(count);
        let guarded = |index: usize| {
            let result = (index < first_failure.load(Ordering::Relaxed)).then(|| step(index))?;
            if result.is_err() {
                first_failure.fetch_min(index, Ordering::Relaxed);
            }
            progress.advance();
            Some(result)
        };
        let steps = (0..count).into_par_iter().with_max_len(1);
        self.run(name, || steps.filter_map(guarded).collect::<Vec<_>>()).into_iter().collect()
    }

    /// As [`Self::each`], and `take` gets each result in turn while later steps run.
    pub fn pipelined<T: Send>(
        &self,
        name: &str,
        count: usize,
        step: impl Fn(usize) -> T + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let progress = Progress::new(name, count as u64, !self.shows_progress);
        let batch_size = STEPS_PER_THREAD * rayon::current_num_threads();
        let take = |result| take(result).inspect(|()| progress.advance());
        self.run(name, || bakehouse_files::pipelined(count, batch_size, step, take))
    }

    /// Runs a stage of `count` steps one after the other, under a progress bar.
    pub fn in_turn(&self, name: &str, count: usize, mut step: impl FnMut(usize)) {
        let progress = Progress::new(name, count as u64, !self.shows_progress);
        self.run(name, || {
            for index in 0..count {
                step(index);
                progress.advance();
            }
        });
    }

    /// Each stage's name and seconds, in the order that they first ended.
    pub(crate) fn seconds(&self) -> Vec<(String, f64)> {
        self.seconds.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[test]
    fn steps_keep_their_order_and_the_first_failure_is_the_error() {
        let stages = Stages::default();
        assert_eq!(stages.each("double", 4, |index| Ok(index * 2)).unwrap(), [0, 2, 4, 6]);
        let failed = stages.each("double", 100, |index| if index % 30 == 29 { bail!("step {index}") } else { Ok(()) });
        assert_eq!(failed.unwrap_err().to_string(), "step 29");
        assert_eq!(stages.seconds().len(), 1);
    }
}
