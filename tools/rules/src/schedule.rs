//! Hands jobs to threads: each to be looked at once its needs are done, and then, if it must, to be run.
//!
//! Looking comes first. So when a job starts, it is known how many others want the machine, and which could go with it.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::files::lock;
use crate::graph::Graph;
use crate::job::JobId;
use crate::rule_file::{Rule, RuleFile};

/// How soon a rule whose jobs were held back is asked again.
const PATIENCE: Duration = Duration::from_millis(100);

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
    /// None if it must run.
    fn look(&self, id: JobId) -> Option<Next>;
    /// How many of a rule's waiting jobs go together now; perhaps none.
    fn batch_size(&self, rule: &Rule, waiting: usize) -> usize;
    /// `crowd` counts the jobs that are running or waiting to, these among them.
    fn run(&self, batch: &[JobId], crowd: usize) -> Vec<Next>;
}

struct Queue {
    unseen: VecDeque<JobId>,
    /// For each rule, the jobs that must run.
    lanes: Vec<VecDeque<JobId>>,
    /// For each pool, how many more may run.
    room: Vec<usize>,
    /// For each job, how many of its needs are not done.
    unmet: Vec<usize>,
    crowd: usize,
    busy: usize,
    idle: usize,
    stopped: bool,
}

struct Shared<'a, W> {
    worker: &'a W,
    queue: Mutex<Queue>,
    wake: Condvar,
    dependents: Vec<Vec<JobId>>,
}

/// Jobs in hand. They are given back on drop, so that even a panic leaves no thread waiting.
struct Turn<'a, W: Worker> {
    shared: &'a Shared<'a, W>,
    jobs: Vec<JobId>,
    /// Set if they are to be run.
    crowd: Option<usize>,
    results: Vec<Option<Next>>,
}

/// Works through the `wanted` jobs, which include all that they need, on at most `threads` threads.
pub fn run(file: &RuleFile, graph: &Graph, wanted: &[JobId], threads: usize, worker: &impl Worker) {
    let (mut dependents, mut unmet) = (vec![Vec::new(); graph.len()], vec![0; graph.len()]);
    for &id in wanted {
        unmet[id.0] = graph.needs(id).len();
        graph.needs(id).iter().for_each(|need| dependents[need.0].push(id));
    }
    let (unseen, lanes) =
        (wanted.iter().copied().filter(|id| unmet[id.0] == 0).collect(), vec![VecDeque::new(); file.rules.len()]);
    let queue = Queue { unseen, lanes, room: file.pools.clone(), unmet, crowd: 0, busy: 0, idle: 0, stopped: false };
    let shared = Shared { worker, queue: Mutex::new(queue), wake: Condvar::new(), dependents };
    let work = || {
        while let Some(mut turn) = shared.take() {
            turn.results = match turn.crowd {
                None => turn.jobs.iter().map(|&id| worker.look(id)).collect(),
                Some(crowd) => worker.run(&turn.jobs, crowd).into_iter().map(Some).collect(),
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
    fn take(&self) -> Option<Turn<'_, W>> {
        let mut queue = lock(&self.queue);
        while !queue.stopped {
            // Most looks are so short that handing them out one by one would show.
            let count = queue.unseen.len().div_ceil(256).min(16);
            let found =
                if count > 0 { Some((queue.unseen.drain(..count).collect(), None)) } else { self.batch(&mut queue) };
            if let Some((jobs, crowd)) = found {
                queue.busy += 1;
                return Some(Turn { shared: self, jobs, crowd, results: Vec::new() });
            } else if queue.busy == 0 && queue.crowd == 0 {
                break;
            }
            queue.idle += 1;
            queue = self.wake.wait_timeout(queue, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
            queue.idle -= 1;
        }
        None
    }

    fn batch(&self, Queue { lanes, room, crowd, .. }: &mut Queue) -> Option<(Vec<JobId>, Option<usize>)> {
        lanes.iter_mut().find_map(|lane| {
            let rule = self.worker.rule(*lane.front()?);
            let has_room = rule.needs.pool.is_none_or(|pool| room[pool] > 0);
            let size = has_room.then(|| self.worker.batch_size(rule, lane.len())).filter(|&size| size > 0)?;
            rule.needs.pool.inspect(|&pool| room[pool] -= 1);
            Some((lane.drain(..size).collect(), Some(*crowd)))
        })
    }
}

impl<W: Worker> Drop for Turn<'_, W> {
    fn drop(&mut self) {
        let (mut queue, needs) = (lock(&self.shared.queue), |id| self.shared.worker.rule(id).needs);
        queue.busy -= 1;
        queue.stopped |= self.results.len() < self.jobs.len() || self.results.contains(&Some(Next::Stop));
        if self.crowd.is_some() {
            queue.crowd -= self.jobs.len();
            needs(self.jobs[0]).pool.inspect(|&pool| queue.room[pool] += 1);
        }
        for (&id, &result) in self.jobs.iter().zip(&self.results) {
            if result.is_none() {
                queue.lanes[needs(id).lane].push_back(id);
                queue.crowd += 1;
            }
            for &dependent in self.shared.dependents[id.0].iter().filter(|_| result == Some(Next::Release)) {
                queue.unmet[dependent.0] -= 1;
                if queue.unmet[dependent.0] == 0 {
                    queue.unseen.push_back(dependent);
                }
            }
        }
        if queue.idle > 0 {
            self.shared.wake.notify_all();
        }
    }
}
