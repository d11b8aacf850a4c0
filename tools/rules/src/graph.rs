//! Which jobs wait for which, and which of them the targets ask for.

use std::borrow::Cow;

use anyhow::{Result, bail};
use bakehouse_files::text;

use crate::job::JobId;
use crate::makers::Makers;
use crate::paths;
use crate::plan::Plan;
use crate::record::Records;
use crate::rule_file::Rule;

/// A job, and one that it waits for.
pub type Edge = (JobId, JobId);

/// Each job's needs. There is no cycle among them.
#[derive(Clone, Debug)]
pub struct Graph {
    needs: Vec<Vec<JobId>>,
}

impl Graph {
    /// Orders jobs by their stated inputs.
    pub fn new(plan: &Plan) -> Result<Self> {
        let stated = Self { needs: plan.jobs.iter().map(|job| job.needs.clone()).collect() };
        if let Some(cycle) = stated.cycle() {
            let step = |&id: &JobId| format!("\n  {}, made by {}", plan.job(id).name, plan.job(id).origin());
            let steps: String = cycle.iter().map(step).collect();
            bail!("these outputs form a cycle, each needing the next and the last the first; remove an input:{steps}");
        }
        Ok(stated)
    }

    /// The edges that the files which jobs read or looked for, when they last ran, would add.
    pub fn discovered_edges(&self, plan: &Plan, records: &Records, makers: &Makers) -> Vec<Edge> {
        let mut edges = Vec::new();
        for id in plan.ids().filter(|&id| plan.job(id).discovers_inputs()) {
            let discovered = records.get(&plan.job(id).name).into_iter().flat_map(|record| &record.discovered);
            edges.extend(discovered.flat_map(|path| makers.of(id, path)).map(|maker| (id, maker)));
        }
        edges.retain(|&edge| !self.has(edge));
        edges
    }

    /// Adds the edges that close no cycle, and leaves those in `edges`. What a job once read may no longer be so, and
    /// must not stop the bake that would find that out.
    pub fn with(&self, edges: &mut Vec<Edge>) -> Cow<'_, Self> {
        if edges.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut graph = self.clone();
        edges.iter().for_each(|&edge| graph.add(edge));
        if graph.cycle().is_some() {
            graph = self.clone();
            edges.retain(|&(job, maker)| {
                let fits = !graph.waits_for(maker, job);
                fits.then(|| graph.add((job, maker))).is_some()
            });
        }
        Cow::Owned(graph)
    }

    fn add(&mut self, (job, maker): Edge) {
        if let Err(place) = self.needs[job.0].binary_search(&maker) {
            self.needs[job.0].insert(place, maker);
        }
    }

    pub fn has(&self, (job, maker): Edge) -> bool {
        self.needs(job).binary_search(&maker).is_ok()
    }

    /// Directly or through others.
    pub fn waits_for(&self, job: JobId, other: JobId) -> bool {
        self.with_needs(&[job]).binary_search(&other).is_ok()
    }

    pub fn needs(&self, id: JobId) -> &[JobId] {
        &self.needs[id.0]
    }

    pub fn len(&self) -> usize {
        self.needs.len()
    }

    /// These jobs and all that they need, in the plan's order.
    pub fn with_needs(&self, chosen: &[JobId]) -> Vec<JobId> {
        let (mut wanted, mut pending) = (vec![false; self.len()], chosen.to_vec());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut wanted[id.0], true) {
                pending.extend(self.needs(id));
            }
        }
        (0..self.len()).filter(|&index| wanted[index]).map(JobId).collect()
    }

    fn cycle(&self) -> Option<Vec<JobId>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Unseen,
            OnPath,
            Finished,
        }
        let mut visits = vec![Visit::Unseen; self.len()];
        let mut path = Vec::new();
        for start in (0..self.len()).map(JobId) {
            if visits[start.0] == Visit::Unseen {
                path.push((start, self.needs(start).iter()));
            }
            while let Some((id, needs)) = path.last_mut() {
                visits[id.0] = Visit::OnPath;
                match needs.next().map(|&need| (need, visits[need.0])) {
                    Some((need, Visit::Unseen)) => path.push((need, self.needs(need).iter())),
                    Some((need, Visit::OnPath)) => {
                        return Some(path.iter().map(|(id, _)| *id).skip_while(|&id| id != need).collect());
                    }
                    Some((_, Visit::Finished)) => {}
                    None => {
                        visits[id.0] = Visit::Finished;
                        path.pop();
                    }
                }
            }
        }
        None
    }
}

/// The jobs that the targets name: a rule's, an output's, or those with outputs in a folder.
pub fn choose(plan: &Plan, rules: &[Rule], records: &Records, targets: &[String]) -> Result<Vec<JobId>> {
    if targets.is_empty() {
        return Ok(plan.ids().collect());
    }
    let mut chosen = Vec::new();
    for target in targets {
        let path = paths::normalize(target);
        if rules.iter().any(|rule| rule.name == *target) {
            chosen.extend(plan.ids().filter(|&id| plan.job(id).rule.name == *target));
            continue;
        } else if let Some(id) = plan.claimant(&path) {
            chosen.push(id);
            continue;
        }
        let before = chosen.len();
        chosen.extend(plan.ids().filter(|&id| {
            let written = records.get(&plan.job(id).name).into_iter().flat_map(|record| &record.outputs);
            let mut outputs = plan.job(id).outputs.iter().chain(written.map(|file| &file.path));
            outputs.any(|output| *output == path || paths::below(&path, output).is_some())
        }));
        if chosen.len() == before {
            let names = || rules.iter().map(|rule| rule.name.as_str());
            let outputs = plan.jobs.iter().flat_map(|job| &job.outputs).map(String::as_str);
            let nearest = text::unknown("target", target, names().chain(outputs));
            // Without a near one, that would list every output.
            bail!("{}", if nearest.ends_with("`?") { nearest } else { text::unknown("target", target, names()) });
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}
