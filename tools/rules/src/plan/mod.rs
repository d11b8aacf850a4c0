//! Turns rules into jobs. Patterns match the sources on disk and whatever other rules will make.

pub mod foreign;
pub mod graph;
mod inputs;
pub mod job;
pub mod links;
pub mod producers;
pub mod programs;

use std::cell::{LazyCell, OnceCell};

use anyhow::{Context, Result, bail};
use bakehouse_files::Glob;
use foldhash::{HashMap, HashSet};

use self::foreign::ForeignFiles;
use self::job::{Job, JobId};
use self::links::Links;
use self::programs::Programs;
use crate::paths;
use crate::rule_file::overrides::{Overrides, subject_of};
use crate::rule_file::rule::Rule;
use crate::state::record::Records;

#[derive(Debug, Default)]
pub struct Plan<'rules> {
    pub jobs: Vec<Job<'rules>>,
    /// The rules' patterns, each with its rule.
    pub globs: Vec<(&'rules Rule, Glob)>,
    pub warnings: Vec<String>,
    pub links: Links,
    /// By path in lower case, since Windows and macOS take those for one file.
    claims: HashMap<String, JobId>,
}

impl<'rules> Plan<'rules> {
    pub fn new(
        rules: &'rules [Rule],
        programs: &Programs,
        records: &Records,
        others: &dyn ForeignFiles,
    ) -> Result<Self> {
        let written_before = records.values().flat_map(|record| record.files()).map(|file| &*file.path).collect();
        let mut planner = Planner {
            plan: Self::default(),
            rules,
            programs,
            overrides: Overrides::new(rules),
            records,
            others,
            foreign_paths: others.paths(),
            written_before,
            writers: OnceCell::new(),
            matched_links: HashSet::default(),
        };
        for rule in rules.iter().filter(|rule| rule.each.is_empty()) {
            planner.plan.add(Job::begin(rule, None, programs, &planner.overrides)?, records)?;
        }
        planner.add_matches()?;
        planner.connect_inputs()?;
        let Planner { mut plan, overrides, .. } = planner;
        let inputs =
            LazyCell::new(|| HashSet::from_iter(plan.jobs.iter().flat_map(|job| &job.inputs).map(String::as_str)));
        let unused = overrides.unused(|file| inputs.contains(file));
        drop(inputs);
        plan.warnings.extend(unused);
        Ok(plan)
    }

    pub fn job(&self, id: JobId) -> &Job<'rules> {
        &self.jobs[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = JobId> + use<> {
        (0..self.jobs.len()).map(JobId)
    }

    /// The job that has this path, in any case, as an output, name or depfile.
    pub fn claimant(&self, path: &str) -> Option<JobId> {
        self.claims.get(&path.to_lowercase()).copied()
    }

    /// The job that promises this file.
    pub fn producer(&self, path: &str) -> Option<JobId> {
        self.claimant(path).filter(|&id| self.job(id).all_outputs().any(|output| output == path))
    }

    fn outputs(&self) -> impl Iterator<Item = (JobId, &str)> {
        self.ids().flat_map(|id| self.job(id).all_outputs().map(move |output| (id, output.as_str())))
    }

    fn add(&mut self, mut job: Job<'rules>, records: &Records) -> Result<()> {
        if !job.rule.output_patterns.is_empty() {
            job.found_outputs = job.find_outputs(records.get(&job.name));
        }
        let id = JobId(self.jobs.len());
        self.jobs.push(job);
        let job = &self.jobs[id.0];
        for path in job.claims() {
            let key = path.to_lowercase();
            let Some(other) = self.claims.insert(key.clone(), id).map(|other| &self.jobs[other.0]) else { continue };
            let first = other.origin();
            let second = job.origin();
            match other.claims().find(|theirs| theirs.to_lowercase() == key && *theirs != path) {
                Some(theirs) => bail!(
                    "{theirs} and {path} differ only in case, so Windows and macOS take them for one file; \
                     rename one:\n  {first}\n  {second}"
                ),
                None => bail!("{path} is made twice; give each job its own output:\n  {first}\n  {second}"),
            }
        }
        Ok(())
    }
}

struct Planner<'a, 'rules> {
    plan: Plan<'rules>,
    rules: &'rules [Rule],
    programs: &'a Programs,
    overrides: Overrides<'a>,
    records: &'a Records,
    others: &'a dyn ForeignFiles,
    /// What those have written.
    foreign_paths: Vec<&'a str>,
    /// These are not sources: a pattern matches one only if a job still promises it.
    written_before: HashSet<&'a str>,
    /// Which job wrote each of those. It is built on first use, which is after every job is added.
    writers: OnceCell<HashMap<&'a str, JobId>>,
    matched_links: HashSet<String>,
}

/// How far a rule's `each` has got.
struct Matching<'rules> {
    rule: &'rules Rule,
    globs: Vec<Glob>,
    /// Matches that wait for a job: the path, its `{dir}`, and the job that makes it.
    waiting: Vec<(String, String, Option<JobId>)>,
    /// The first job whose outputs have not been tried.
    next_job: usize,
    taken: HashSet<String>,
}

impl<'rules> Planner<'_, 'rules> {
    /// A pattern's matches on disk, without what bakes have put there.
    fn sources(&mut self, rule: &Rule, glob: &Glob) -> Result<Vec<String>> {
        let mut sources = Vec::new();
        for found in glob.on_disk()? {
            let path = found.path;
            if !self.written_before.contains(&*path) && is_wanted(rule, &path) && !self.others.is_hidden(&path)? {
                self.matched_links.extend(found.is_link.then(|| path.clone()));
                sources.push(path);
            }
        }
        Ok(sources)
    }

    /// Adds a job for each match of each `each`, until their outputs give no new match.
    fn add_matches(&mut self) -> Result<()> {
        let each_rules = self.rules.iter().filter(|rule| !rule.each.is_empty());
        let mut matchings: Vec<Matching> = each_rules
            .map(|rule| self.first_matches(rule).with_context(|| rule.place.clone()))
            .collect::<Result<_>>()?;
        let mut parents = HashMap::default();
        while matchings.iter().any(|matching| !matching.waiting.is_empty() || matching.next_job < self.plan.jobs.len())
        {
            for matching in &mut matchings {
                self.add_round(matching, &mut parents)?;
            }
        }
        for Matching { rule, globs, taken, .. } in matchings {
            if taken.is_empty() && !rule.is_optional {
                self.plan.warnings.push(format!("{}: nothing matches `{}`", rule.place, rule.each.join("` or `")));
            }
            self.plan.globs.extend(globs.into_iter().map(|glob| (rule, glob)));
        }
        Ok(())
    }

    fn first_matches(&mut self, rule: &'rules Rule) -> Result<Matching<'rules>> {
        let mut globs = Vec::new();
        let mut waiting = Vec::new();
        for written in &rule.each {
            let Some(glob) = Glob::parse(written)? else {
                waiting.push((paths::normalize(written), String::new(), None));
                continue;
            };
            for path in self.sources(rule, &glob)? {
                let dir = glob.dir(&path).to_owned();
                waiting.push((path, dir, None));
            }
            globs.push(glob);
        }
        Ok(Matching { rule, globs, waiting, next_job: 0, taken: HashSet::default() })
    }

    /// Adds a job for each match that waits, and for each new one among the outputs of the jobs added since.
    fn add_round(&mut self, matching: &mut Matching<'rules>, parents: &mut HashMap<JobId, JobId>) -> Result<()> {
        let mut waiting = std::mem::take(&mut matching.waiting);
        for id in self.plan.ids().skip(matching.next_job) {
            for output in self.plan.job(id).all_outputs() {
                for glob in &matching.globs {
                    let found = glob.match_of(output).filter(|path| is_wanted(matching.rule, path));
                    waiting.extend(found.map(|path| (path.to_owned(), glob.dir(path).to_owned(), Some(id))));
                }
            }
        }
        waiting.sort_unstable();
        let mut jobs = Vec::with_capacity(waiting.len());
        for (path, dir, parent) in waiting.into_iter().filter(|(path, ..)| matching.taken.insert(path.clone())) {
            // Rules that match each other's outputs could go on making new names for ever.
            let ancestors = || std::iter::successors(parent, |id| parents.get(id).copied()).map(|id| self.plan.job(id));
            if let Some(depth) = ancestors().position(|job| std::ptr::eq(job.rule, matching.rule)) {
                let chain: String = ancestors().take(depth + 1).map(|job| format!("\n  {}", job.origin())).collect();
                bail!("these rules form a cycle, each matching what the next makes; narrow one's `each`:{chain}");
            }
            jobs.push((Job::begin(matching.rule, Some((path, dir)), self.programs, &self.overrides)?, parent));
        }
        // A rule never takes its own outputs, even those that no record knows of.
        let others_outputs =
            jobs.iter().flat_map(|(job, _)| job.outputs.iter().filter(|output| **output != job.inputs[0]));
        let own: HashSet<String> = others_outputs.filter(|output| matching.taken.contains(*output)).cloned().collect();
        self.plan.claims.reserve(jobs.len());
        self.plan.jobs.reserve(jobs.len());
        for (job, parent) in jobs.into_iter().filter(|(job, _)| !own.contains(&job.inputs[0])) {
            parents.extend(parent.map(|parent| (JobId(self.plan.jobs.len()), parent)));
            self.plan.add(job, self.records)?;
        }
        matching.next_job = self.plan.jobs.len();
        Ok(())
    }
}

/// Whether a rule takes a file that one of its patterns matches.
fn is_wanted(rule: &Rule, path: &str) -> bool {
    subject_of(path).is_none() && !rule.exclude.contains(path)
}
