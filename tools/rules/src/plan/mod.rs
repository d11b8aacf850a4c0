//! Turns rules into jobs. Patterns match the sources on disk and whatever other rules will make.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bakehouse_command::Glob;
use foldhash::{HashMap, HashSet};

use crate::frames::Frames;
use crate::job::{Job, JobId};
use crate::paths;
use crate::programs::Programs;
use crate::record::Records;
use crate::rule_file::{OVERRIDES_ENDING, Rule};

#[derive(Debug, Default)]
pub struct Plan<'rules> {
    pub jobs: Vec<Job<'rules>>,
    /// The rules' patterns, each with its rule.
    pub globs: Vec<(&'rules Rule, Glob)>,
    pub warnings: Vec<String>,
    /// By path in lower case, since Windows and macOS take those for one file.
    claims: HashMap<String, JobId>,
}

impl<'rules> Plan<'rules> {
    pub fn new(rules: &'rules [Rule], programs: &Programs, records: &Records) -> Result<Self> {
        let written_before = records.values().flat_map(|record| record.files()).map(|file| &*file.path).collect();
        let (plan, writers) = (Self::default(), OnceCell::new());
        let mut planner = Planner { plan, rules, programs, records, written_before, writers };
        for rule in rules.iter().filter(|rule| rule.each.is_empty()) {
            planner.plan.add(Job::begin(rule, None, programs, rules)?)?;
        }
        planner.add_matches()?;
        planner.connect()?;
        Ok(planner.plan)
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
    pub fn maker(&self, path: &str) -> Option<JobId> {
        self.claimant(path).filter(|&id| self.job(id).outputs.iter().any(|output| output == path))
    }

    fn outputs(&self) -> impl Iterator<Item = (JobId, &str)> {
        self.ids().flat_map(|id| self.job(id).outputs.iter().map(move |output| (id, output.as_str())))
    }

    fn add(&mut self, job: Job<'rules>) -> Result<()> {
        let id = JobId(self.jobs.len());
        self.jobs.push(job);
        let job = &self.jobs[id.0];
        for path in job.claims() {
            let key = path.to_lowercase();
            let Some(other) = self.claims.insert(key.clone(), id).map(|other| &self.jobs[other.0]) else { continue };
            let (first, second) = (other.origin(), job.origin());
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
    records: &'a Records,
    /// These are not sources: a pattern matches one only if a job still promises it.
    written_before: HashSet<&'a str>,
    /// Who wrote each of those. Few plans ask, and only once every job is added.
    writers: OnceCell<HashMap<&'a str, JobId>>,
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

/// What stands behind one input.
#[derive(Clone)]
struct Supply {
    makers: Vec<JobId>,
    fault: Option<String>,
}

impl<'rules> Planner<'_, 'rules> {
    fn sources(&self, glob: &Glob) -> Result<impl Iterator<Item = String>> {
        Ok(glob
            .on_disk()?
            .into_iter()
            .filter(|path| !self.written_before.contains(path.as_str()) && !path.ends_with(OVERRIDES_ENDING)))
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

    fn first_matches(&self, rule: &'rules Rule) -> Result<Matching<'rules>> {
        let (mut globs, mut waiting) = (Vec::new(), Vec::new());
        for written in &rule.each {
            let Some(glob) = Glob::parse(written)? else {
                waiting.push((paths::normalize(written), String::new(), None));
                continue;
            };
            for path in self.sources(&glob)? {
                let dir = glob.dir(&path).to_owned();
                waiting.push((path, dir, None));
            }
            globs.push(glob);
        }
        Ok(Matching { rule, globs, waiting, next_job: 0, taken: HashSet::default() })
    }

    fn add_round(&mut self, matching: &mut Matching<'rules>, parents: &mut HashMap<JobId, JobId>) -> Result<()> {
        let mut waiting = std::mem::take(&mut matching.waiting);
        for id in self.plan.ids().skip(matching.next_job) {
            for (output, glob) in
                self.plan.job(id).outputs.iter().flat_map(|it| matching.globs.iter().map(move |g| (it, g)))
            {
                waiting
                    .extend(glob.match_of(output).map(|path| (path.to_owned(), glob.dir(path).to_owned(), Some(id))));
            }
        }
        waiting.sort_unstable();
        let mut jobs = Vec::with_capacity(waiting.len());
        for (path, dir, parent) in waiting.into_iter().filter(|(path, ..)| matching.taken.insert(path.clone())) {
            // Rules that match each other's outputs could go on making new names for ever.
            let ancestors = || std::iter::successors(parent, |id| parents.get(id).copied()).map(|id| self.plan.job(id));
            if let Some(at) = ancestors().position(|job| std::ptr::eq(job.rule, matching.rule)) {
                let chain: String = ancestors().take(at + 1).map(|job| format!("\n  {}", job.origin())).collect();
                bail!("these rules form a cycle, each matching what the next makes; narrow one's `each`:{chain}");
            }
            jobs.push((Job::begin(matching.rule, Some((path, dir)), self.programs, self.rules)?, parent));
        }
        // A rule never takes its own outputs, even those that no record knows of.
        let others_outputs = jobs.iter().flat_map(|(job, _)| job.outputs.iter().filter(|it| **it != job.inputs[0]));
        let own: HashSet<String> = others_outputs.filter(|output| matching.taken.contains(*output)).cloned().collect();
        self.plan.claims.reserve(jobs.len());
        self.plan.jobs.reserve(jobs.len());
        for (job, parent) in jobs.into_iter().filter(|(job, _)| !own.contains(&job.inputs[0])) {
            parents.extend(parent.map(|parent| (JobId(self.plan.jobs.len()), parent)));
            self.plan.add(job)?;
        }
        matching.next_job = self.plan.jobs.len();
        Ok(())
    }

    /// Gives each job its inputs, and the jobs that make them.
    fn connect(&mut self) -> Result<()> {
        let (mut expansions, mut supplies) = (HashMap::default(), HashMap::<String, Supply>::default());
        let folders = self.plan.outputs().map(|(_, path)| path).chain(self.written_before.iter().copied());
        let folders: HashSet<&str> = folders.map(|path| paths::split(path).0).collect();
        let baked_folders: HashSet<String> = folders.into_iter().flat_map(with_parents).map(str::to_owned).collect();
        for id in self.plan.ids() {
            let listed = self.listed_inputs(id, &mut expansions)?;
            self.plan.jobs[id.0].complete(listed);
            let job = self.plan.job(id);
            let (mut needs, mut fault) = (Vec::new(), None);
            for (index, input) in job.inputs.iter().enumerate() {
                let claimant = self.plan.claimant(input);
                if claimant == Some(id) {
                    bail!("{input} is both read and written by {}; an input is never overwritten", job.origin());
                }
                let was_found =
                    index == 0 && job.matched.is_some() && !job.rule.each.iter().any(|it| is_plain(it, input));
                if was_found && claimant.is_none() && !baked_folders.contains(input) {
                    continue;
                }
                let supply = supplies.entry(input.clone()).or_insert_with(|| self.supply(input, &baked_folders));
                needs.extend(supply.makers.iter().filter(|&&maker| maker != id));
                fault = fault.or_else(|| supply.fault.as_ref().map(|fault| format!("{}: {fault}", job.rule.place)));
            }
            needs.sort_unstable();
            needs.dedup();
            let job = &mut self.plan.jobs[id.0];
            (job.needs, job.fault) = (needs, job.fault.take().or(fault));
        }
        Ok(())
    }

    /// What a job's `inputs` come to: in the order written, each pattern's matches sorted, and none twice.
    fn listed_inputs(&mut self, id: JobId, expansions: &mut HashMap<String, Option<Expansion>>) -> Result<Vec<String>> {
        let rule = self.plan.job(id).rule;
        let mut listed = Vec::new();
        for template in &rule.inputs {
            let written = template.fill(&self.plan.job(id).match_values());
            if !expansions.contains_key(&written) {
                expansions.insert(written.clone(), self.expand(rule, &written).with_context(|| rule.place.clone())?);
            }
            match &expansions[&written] {
                None => listed.push(paths::normalize(&written)),
                Some(matches) => {
                    let is_own = |path: &str| self.plan.maker(path).is_some_and(|maker| maker == id);
                    listed.extend(matches.iter().filter(|path| !is_own(path)).cloned());
                }
            }
        }
        if rule.inputs.len() > 1 {
            let mut seen = HashSet::default();
            listed.retain(|path| seen.insert(path.clone()));
        }
        Ok(listed)
    }

    /// A pattern's matches, or None for a plain path.
    fn expand(&mut self, rule: &'rules Rule, written: &str) -> Result<Option<Expansion>> {
        if self.plan.maker(&paths::normalize(written)).is_some() {
            return Ok(None);
        }
        let Some(glob) = Glob::parse(written)? else { return Ok(None) };
        let promised = self.plan.outputs().filter_map(|(_, output)| glob.match_of(output)).map(str::to_owned);
        let matches: Expansion = self.sources(&glob)?.chain(promised).collect();
        if matches.is_empty() {
            self.plan.warnings.push(format!("{}: nothing matches `{written}`", rule.place));
        }
        self.plan.globs.push((rule, glob));
        Ok(Some(matches))
    }

    fn supply(&self, input: &str, baked_folders: &HashSet<String>) -> Supply {
        if let Some(maker) = self.plan.maker(input) {
            return Supply { makers: vec![maker], fault: None };
        }
        let exists = fs::exists(input).unwrap_or(true);
        let frames = Frames::parse(input).filter(|_| !exists);
        let folder = frames.map_or(input, |frames| frames.folder);
        let (mut makers, mut leftover) = (Vec::new(), self.written_before.get(input).copied().filter(|_| exists));
        if baked_folders.contains(folder) {
            let holds = |path: &str| frames.map_or(paths::below(folder, path).is_some(), |frames| frames.holds(path));
            makers.extend(self.plan.outputs().filter(|(_, output)| holds(output)).map(|(id, _)| id));
            // A program that lists a folder would find its orphans, which cannot be hidden from it.
            for path in self.written_before.iter().filter(|path| holds(path) && self.plan.maker(path).is_none()) {
                match self.writer(path) {
                    Some(writer) => makers.push(writer),
                    None if Path::new(path).exists() => leftover = Some(leftover.map_or(*path, |it| it.min(path))),
                    None => {}
                }
            }
        }
        let fault = if let Some(writer) = self.writer(input).or(self.plan.claimant(input)) {
            Some(format!("{input} is not among the `outputs` of {}; list it there", self.plan.job(writer).origin()))
        } else if let Some(orphan) = leftover {
            Some(format!("{orphan} would be read, but no rule makes it any more; remove it with `bake --prune`"))
        } else {
            let missing = makers.is_empty() && !exists && !Path::new(folder).exists();
            missing.then(|| format!("{input}: no such file or folder, and no rule makes it; check the path"))
        };
        Supply { makers, fault }
    }

    /// The job that wrote this file when it last ran.
    fn writer(&self, path: &str) -> Option<JobId> {
        self.written_before.get(path)?;
        let writers = self.writers.get_or_init(|| {
            let mut writers = HashMap::<&str, JobId>::default();
            for (name, record) in self.records.iter() {
                let Some(id) = self.plan.claimant(name) else { continue };
                for file in record.outputs.iter() {
                    writers.entry(&*file.path).and_modify(|first| *first = id.min(*first)).or_insert(id);
                }
            }
            writers
        });
        writers.get(path).copied()
    }
}

type Expansion = BTreeSet<String>;

fn with_parents(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| Some(paths::split(folder).0).filter(|parent| parent != folder))
}

/// Whether an `each` entry names `path` outright, rather than finding it.
fn is_plain(written: &str, path: &str) -> bool {
    !written.contains('*') && paths::normalize(written) == path
}
