//! What follows from the files that a job turns out to read, or to look for.

use anyhow::{Result, bail};

use crate::files::lock;
use crate::graph::Graph;
use crate::job::JobId;
use crate::ledger::Ledger;
use crate::makers::Makers;
use crate::orphans::{Leftovers, would_be_read};
use crate::owners::{Others, Standing};
use crate::plan::Plan;

pub struct Discovery<'a> {
    pub plan: &'a Plan<'a>,
    /// By the inputs that rules state.
    pub stated: &'a Graph,
    /// The one that this pass follows.
    pub graph: &'a Graph,
    pub makers: &'a Makers<'a>,
    pub leftovers: &'a Leftovers,
    pub others: Others<'a>,
    pub ledger: &'a Ledger,
}

impl Discovery<'_> {
    /// Whether some of these files come from jobs that this one did not wait for. If so, the next pass has it wait.
    pub fn postpones<'p>(&self, id: JobId, discovered: impl IntoIterator<Item = &'p String>) -> bool {
        let edges = discovered.into_iter().flat_map(|path| self.makers.of(id, path)).map(|maker| (id, maker));
        let edges: Vec<_> = edges.filter(|&edge| !self.graph.has(edge)).collect();
        let mut awaited = lock(&self.ledger.awaited);
        let before = awaited.len();
        awaited.extend(edges);
        awaited.len() > before
    }

    /// Whether a file comes from a job that ended before this one began.
    pub fn was_awaited(&self, id: JobId, path: &str) -> bool {
        self.makers.of_file(id, path).is_some_and(|maker| self.graph.has((id, maker)))
    }

    /// Refuses a result that a bake in a new checkout would not give.
    pub fn check(&self, id: JobId, discovered: &[String]) -> Result<()> {
        for path in discovered {
            match self.makers.of_file(id, path) {
                Some(maker) if !self.graph.has((id, maker)) && self.stated.waits_for(maker, id) => {
                    let origin = self.plan.job(maker).origin();
                    bail!("it looks for {path}, which {origin} makes from its output; give that another name")
                }
                Some(_) => {}
                None if self.leftovers.orphans.contains_key(path) => {
                    bail!(would_be_read(path, &self.others.own_way_out()))
                }
                None => {
                    if let Standing::Orphan(way_out) = self.others.standing(path)? {
                        bail!(would_be_read(path, &way_out));
                    }
                }
            }
        }
        Ok(())
    }
}
