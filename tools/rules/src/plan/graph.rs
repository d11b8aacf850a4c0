//! Which jobs wait for which, and which of them the targets select.

use std::borrow::Cow;

use anyhow::{Result, bail};
use bakehouse_files::text;

use super::Plan;
use super::job::JobId;
use super::producers::Producers;
use crate::paths;
use crate::rule_file::rule::Rule;
use crate::state::record::Records;

/// A job, and one that it waits for.
pub type Edge = (JobId, JobId);

/// Each job's dependencies. There is no cycle among them.
#[derive(Clone, Debug)]
pub struct Graph {
    dependencies: Vec<Vec<JobId>>,
}

impl Graph {
    /// Orders jobs by their stated inputs.
    pub fn new(plan: &Plan) -> Result<Self> {
        let stated = Self { dependencies: plan.jobs.iter().map(|job| job.dependencies.clone()).collect() };
        if let Some(cycle) = stated.find_cycle() {
            let step = |&id: &JobId| format!("\n  {}, made by {}", plan.job(id).name, plan.job(id).origin());
            let steps: String = cycle.iter().map(step).collect();
            bail!("these outputs form a cycle, each needing the next and the last the first; remove an input:{steps}");
        }
        Ok(stated)
    }

    /// The edges that the files which jobs read or looked for, when they last ran, would add.
    pub fn discovered_edges(&self, plan: &Plan, records: &Records, producers: &Producers) -> Vec<Edge> {
        let mut edges = Vec::new();
        for id in plan.ids().filter(|&id| plan.job(id).discovers_inputs()) {
            let discovered = records.get(&plan.job(id).name).into_iter().flat_map(|record| &record.discovered);
            edges.extend(discovered.flat_map(|path| producers.of(id, path)).map(|producer| (id, producer)));
        }
        edges.retain(|&edge| !self.has(edge));
        edges
    }

    /// Adds the edges that close no cycle, and leaves only those in `edges`. A discovered edge may be out of date, and
    /// must not stop the bake that would correct it.
    pub fn with_edges(&self, edges: &mut Vec<Edge>) -> Cow<'_, Self> {
        if edges.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut graph = self.clone();
        for &edge in edges.iter() {
            graph.add(edge);
        }
        if graph.find_cycle().is_some() {
            graph = self.clone();
            edges.retain(|&(job, producer)| {
                let fits = !graph.waits_for(producer, job);
                if fits {
                    graph.add((job, producer));
                }
                fits
            });
        }
        Cow::Owned(graph)
    }

    fn add(&mut self, (job, producer): Edge) {
        if let Err(index) = self.dependencies[job.0].binary_search(&producer) {
            self.dependencies[job.0].insert(index, producer);
        }
    }

    pub fn has(&self, (job, producer): Edge) -> bool {
        self.dependencies(job).binary_search(&producer).is_ok()
    }

    /// Whether `job` depends on `other`, directly or through further jobs.
    pub fn waits_for(&self, job: JobId, other: JobId) -> bool {
        self.with_dependencies(&[job]).binary_search(&other).is_ok()
    }

    pub fn dependencies(&self, id: JobId) -> &[JobId] {
        &self.dependencies[id.0]
    }

    pub fn len(&self) -> usize {
        self.dependencies.len()
    }

    /// These jobs and all that they need, in the plan's order.
    pub fn with_dependencies(&self, chosen: &[JobId]) -> Vec<JobId> {
        let mut wanted = vec![false; self.len()];
        let mut pending = chosen.to_vec();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut wanted[id.0], true) {
                pending.extend(self.dependencies(id));
            }
        }
        (0..self.len()).filter(|&index| wanted[index]).map(JobId).collect()
    }

    /// A depth-first search, which gives the jobs of the first cycle that it finds.
    fn find_cycle(&self) -> Option<Vec<JobId>> {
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
                path.push((start, self.dependencies(start).iter()));
            }
            while let Some((id, dependencies)) = path.last_mut() {
                visits[id.0] = Visit::OnPath;
                match dependencies.next().map(|&dependency| (dependency, visits[dependency.0])) {
                    Some((dependency, Visit::Unseen)) => path.push((dependency, self.dependencies(dependency).iter())),
                    Some((dependency, Visit::OnPath)) => {
                        return Some(path.iter().map(|(id, _)| *id).skip_while(|&id| id != dependency).collect());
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
pub fn select_targets(plan: &Plan, rules: &[Rule], records: &Records, targets: &[String]) -> Result<Vec<JobId>> {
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
            // An output is named only as a suggestion, since a list of them all would be too long.
            let suggestion = text::nearest(target, names().chain(outputs));
            bail!(
                "{}",
                text::unknown("target", target, suggestion.map_or_else(|| names().collect(), |name| vec![name]))
            );
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}
