//! Hands each job to one of several threads, once the jobs that it needs are done.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use crate::files::lock;
use crate::graph::Graph;
use crate::job::JobId;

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

struct Queue {
    ready: VecDeque<JobId>,
    /// For each job, how many of its needs are not done.
    unmet: Vec<usize>,
    running: usize,
    idle: usize,
    stopped: bool,
}

struct Shared {
    queue: Mutex<Queue>,
    wake: Condvar,
    dependents: Vec<Vec<JobId>>,
}

/// A job in hand. It is given back on drop, so that even a panic leaves no thread waiting.
struct Turn<'a> {
    shared: &'a Shared,
    id: JobId,
    next: Next,
}

/// Calls `work` for the `wanted` jobs, which include all that they need, on at most `threads` threads.
pub fn run(graph: &Graph, wanted: &[JobId], threads: usize, work: impl Fn(JobId) -> Next + Sync) {
    let (mut dependents, mut unmet) = (vec![Vec::new(); graph.len()], vec![0; graph.len()]);
    for &id in wanted {
        unmet[id.0] = graph.needs(id).len();
        graph.needs(id).iter().for_each(|need| dependents[need.0].push(id));
    }
    let ready = wanted.iter().copied().filter(|id| unmet[id.0] == 0).collect();
    let queue = Mutex::new(Queue { ready, unmet, running: 0, idle: 0, stopped: false });
    let shared = Shared { queue, wake: Condvar::new(), dependents };
    let worker = || {
        while let Some(mut turn) = shared.take() {
            turn.next = work(turn.id);
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(wanted.len()) {
            // With fewer threads than asked for, the bake is only slower.
            let _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
}

impl Shared {
    fn take(&self) -> Option<Turn<'_>> {
        let mut queue = lock(&self.queue);
        while !queue.stopped && queue.ready.is_empty() && queue.running > 0 {
            queue.idle += 1;
            queue = self.wake.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.idle -= 1;
        }
        let id = if queue.stopped { None } else { queue.ready.pop_front() }?;
        queue.running += 1;
        Some(Turn { shared: self, id, next: Next::Stop })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queue = lock(&self.shared.queue);
        queue.running -= 1;
        queue.stopped |= self.next == Next::Stop;
        for &dependent in self.shared.dependents[self.id.0].iter().filter(|_| self.next == Next::Release) {
            queue.unmet[dependent.0] -= 1;
            if queue.unmet[dependent.0] == 0 {
                queue.ready.push_back(dependent);
            }
        }
        if queue.idle > 0 {
            self.shared.wake.notify_all();
        }
    }
}
