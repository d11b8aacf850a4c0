//! Dynamic dependencies: the edges and errors that follow from the files that a job turns out to read, or to look for.

use anyhow::{Result, bail};

use super::outcomes::Outcomes;
use crate::ownership::orphans::UnclaimedOutputs;
use crate::ownership::owners::OtherConfigurations;
use crate::plan::Plan;
use crate::plan::foreign::{ForeignFiles, ForeignStatus, orphan_read_message};
use crate::plan::graph::Graph;
use crate::plan::job::JobId;
use crate::plan::producers::Producers;
use crate::sync::lock;

pub struct Discovery<'a> {
    pub plan: &'a Plan<'a>,
    /// The graph of the inputs that rules state.
    pub stated: &'a Graph,
    /// The graph that this pass follows, which also has the edges discovered so far.
    pub graph: &'a Graph,
    pub producers: &'a Producers<'a>,
    pub unclaimed: &'a UnclaimedOutputs,
    pub others: OtherConfigurations<'a>,
    pub outcomes: &'a Outcomes,
}

impl Discovery<'_> {
    /// Whether some of these files come from jobs that this one did not wait for. If so, the next pass has it wait.
    pub fn postpone_if_needed<'p>(&self, id: JobId, discovered: impl IntoIterator<Item = &'p String>) -> bool {
        let edges = discovered.into_iter().flat_map(|path| self.producers.of(id, path)).map(|producer| (id, producer));
        let edges: Vec<_> = edges.filter(|&edge| !self.graph.has(edge)).collect();
        let mut awaited = lock(&self.outcomes.awaited);
        let before = awaited.len();
        awaited.extend(edges);
        awaited.len() > before
    }

    /// Whether a file comes from a job that ended before this one began.
    pub fn was_awaited(&self, id: JobId, path: &str) -> bool {
        self.producers.of_file(id, path).is_some_and(|producer| self.graph.has((id, producer)))
    }

    /// Refuses a result that a bake in a new checkout would not give.
    pub fn check(&self, id: JobId, discovered: &[String]) -> Result<()> {
        for path in discovered {
            match self.producers.of_file(id, path) {
                Some(producer) if !self.graph.has((id, producer)) && self.stated.waits_for(producer, id) => {
                    let origin = self.plan.job(producer).origin();
                    bail!("it looks for {path}, which {origin} makes from its output; give that another name")
                }
                Some(_) => {}
                None if self.unclaimed.orphans.contains_key(path) => {
                    bail!(orphan_read_message(path, &self.others.own_prune_advice()))
                }
                None => {
                    if let ForeignStatus::Orphan(way_out) = self.others.status(path)? {
                        bail!(orphan_read_message(path, &way_out));
                    }
                }
            }
        }
        Ok(())
    }
}
