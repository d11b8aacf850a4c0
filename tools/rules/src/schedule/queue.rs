//! Hands jobs to threads: each is checked once its dependencies are done, and then run if it is out of date.
//!
//! Checks go before runs. So when a job starts, it is known how many others compete for the threads, and which could
//! share its batch.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::plan::graph::Graph;
use crate::plan::job::JobId;
use crate::rule_file::RuleFile;
use crate::rule_file::rule::Rule;
use crate::sync::lock;

/// How soon an idle thread retries the rules whose jobs were held back.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);
/// A thread takes one check more at a time for every so many that wait. Most are so short that locking would dominate.
const WAITING_CHECKS_PER_EXTRA: usize = 256;
/// Bounds that, since a check may also fetch from the cache.
const MAX_CHECKS_AT_ONCE: usize = 16;

/// What a finished job means for the others.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Next {
    /// Those that need it may go ahead.
    Release,
    /// Those that need it never start.
    Withhold,
    /// No other job starts.
    Stop,
}

/// What is done with the jobs.
pub trait Worker: Sync {
    fn rule(&self, id: JobId) -> &Rule;
    /// Finishes a job that is up to date or in the cache. None if it must run.
    fn check(&self, id: JobId) -> Option<Next>;
    /// How many of a rule's waiting jobs go together now; perhaps none.
    fn batch_size(&self, rule: &Rule, waiting: usize) -> usize;
    /// Runs a batch. `runnable` counts the jobs that are running or waiting to, these among them.
    fn run(&self, batch: &[JobId], runnable: usize) -> Vec<Next>;
}

struct Queue {
    /// The jobs whose dependencies are done.
    unchecked: VecDeque<JobId>,
    /// For each rule, the jobs that must run.
    waiting_by_rule: Vec<VecDeque<JobId>>,
    /// For each pool, how many more may run.
    free_in_pool: Vec<usize>,
    /// For each job, how many of its needs are not done.
    unmet: Vec<usize>,
    /// How many jobs are running or waiting to.
    runnable: usize,
    busy_threads: usize,
    idle_threads: usize,
    stopped: bool,
}

struct Shared<'a, W> {
    worker: &'a W,
    queue: Mutex<Queue>,
    wake: Condvar,
    dependents: Vec<Vec<JobId>>,
}

/// The jobs that one thread has taken. They are given back on drop, so that even a panic leaves no thread waiting.
struct Assignment<'a, W: Worker> {
    shared: &'a Shared<'a, W>,
    jobs: Vec<JobId>,
    /// If they are to be run and not checked: how many jobs were runnable.
    runnable: Option<usize>,
    results: Vec<Option<Next>>,
}

/// Works through the `wanted` jobs, which include all that they need, on at most `threads` threads.
pub fn run(file: &RuleFile, graph: &Graph, wanted: &[JobId], threads: usize, worker: &impl Worker) {
    let mut dependents = vec![Vec::new(); graph.len()];
    let mut unmet = vec![0; graph.len()];
    for &id in wanted {
        unmet[id.0] = graph.dependencies(id).len();
        for dependency in graph.dependencies(id) {
            dependents[dependency.0].push(id);
        }
    }
    let unchecked = wanted.iter().copied().filter(|id| unmet[id.0] == 0).collect();
    let waiting_by_rule = vec![VecDeque::new(); file.rules.len()];
    let queue = Queue {
        unchecked,
        waiting_by_rule,
        free_in_pool: file.pools.clone(),
        unmet,
        runnable: 0,
        busy_threads: 0,
        idle_threads: 0,
        stopped: false,
    };
    let shared = Shared { worker, queue: Mutex::new(queue), wake: Condvar::new(), dependents };
    let work = || {
        while let Some(mut assignment) = shared.take() {
            assignment.results = match assignment.runnable {
                None => assignment.jobs.iter().map(|&id| worker.check(id)).collect(),
                Some(runnable) => worker.run(&assignment.jobs, runnable).into_iter().map(Some).collect(),
            };
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(wanted.len()) {
            // With fewer threads than asked for, the bake is only slower.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

impl<W: Worker> Shared<'_, W> {
    fn take(&self) -> Option<Assignment<'_, W>> {
        let mut queue = lock(&self.queue);
        while !queue.stopped {
            let count = queue.unchecked.len().div_ceil(WAITING_CHECKS_PER_EXTRA).min(MAX_CHECKS_AT_ONCE);
            let found = if count > 0 {
                Some((queue.unchecked.drain(..count).collect(), None))
            } else {
                self.take_batch(&mut queue).map(|jobs| (jobs, Some(queue.runnable)))
            };
            if let Some((jobs, runnable)) = found {
                queue.busy_threads += 1;
                return Some(Assignment { shared: self, jobs, runnable, results: Vec::new() });
            } else if queue.busy_threads == 0 && queue.runnable == 0 {
                break;
            }
            queue.idle_threads += 1;
            queue = self.wake.wait_timeout(queue, RETRY_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
            queue.idle_threads -= 1;
        }
        None
    }

    /// The next batch of the first rule that may start one.
    fn take_batch(&self, queue: &mut Queue) -> Option<Vec<JobId>> {
        for waiting in &mut queue.waiting_by_rule {
            let Some(&first) = waiting.front() else { continue };
            let rule = self.worker.rule(first);
            if rule.resources.pool.is_some_and(|pool| queue.free_in_pool[pool] == 0) {
                continue;
            }
            let size = self.worker.batch_size(rule, waiting.len());
            if size > 0 {
                if let Some(pool) = rule.resources.pool {
                    queue.free_in_pool[pool] -= 1;
                }
                return Some(waiting.drain(..size).collect());
            }
        }
        None
    }
}

impl<W: Worker> Drop for Assignment<'_, W> {
    fn drop(&mut self) {
        let mut queue = lock(&self.shared.queue);
        let resources_of = |id| self.shared.worker.rule(id).resources;
        queue.busy_threads -= 1;
        queue.stopped |= self.results.len() < self.jobs.len() || self.results.contains(&Some(Next::Stop));
        if self.runnable.is_some() {
            queue.runnable -= self.jobs.len();
            if let Some(pool) = resources_of(self.jobs[0]).pool {
                queue.free_in_pool[pool] += 1;
            }
        }
        for (&id, &result) in self.jobs.iter().zip(&self.results) {
            if result.is_none() {
                queue.waiting_by_rule[resources_of(id).rule_index].push_back(id);
                queue.runnable += 1;
            }
            for &dependent in self.shared.dependents[id.0].iter().filter(|_| result == Some(Next::Release)) {
                queue.unmet[dependent.0] -= 1;
                if queue.unmet[dependent.0] == 0 {
                    queue.unchecked.push_back(dependent);
                }
            }
        }
        if queue.idle_threads > 0 {
            self.shared.wake.notify_all();
        }
    }
}
