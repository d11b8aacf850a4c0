//! Gives each job its inputs, and the jobs that make them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bakehouse_files::{FramePath, Glob, lookup};
use foldhash::{HashMap, HashSet};

use super::foreign::{ForeignStatus, orphan_read_message};
use super::job::JobId;
use super::links::Links;
use super::{Planner, is_wanted};
use crate::paths;
use crate::rule_file::rule::Rule;
use crate::state::folder;

/// These hold devices and process state, which are never inputs.
const SYSTEM_FOLDERS: [&str; 3] = ["/dev/", "/proc/", "/sys/"];

/// Within a longer word, such as a shell's command, only files with these endings count as inputs.
const SCRIPT_ENDINGS: &[&str] =
    &[".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb", ".pl", ".lua", ".awk", ".sed", ".gd", ".ps1", ".bat", ".cmd"];

/// Where one input comes from.
#[derive(Clone)]
struct InputSource {
    /// The output that it leads to through a link.
    alias: Option<String>,
    producers: Vec<JobId>,
    /// Why it cannot be read.
    fault: Option<String>,
}

impl<'rules> Planner<'_, 'rules> {
    pub(super) fn connect_inputs(&mut self) -> Result<()> {
        let promised = folders_of(self.plan.outputs().map(|(_, path)| path));
        let mut baked_folders =
            folders_of(self.written_before.iter().copied().chain(self.foreign_paths.iter().copied()));
        self.plan.links = Links::new(&baked_folders, &promised);
        baked_folders.extend(promised);

        let mut expansions = HashMap::default();
        let mut named_files = HashMap::default();
        let mut sources = HashMap::default();
        for id in self.plan.ids() {
            let listed = self.listed_inputs(id, &mut expansions)?;
            self.plan.jobs[id.0].complete(listed);
            let unlisted = self.unlisted_inputs(id, &mut named_files);
            self.plan.jobs[id.0].inputs.extend(unlisted);
            self.find_producers(id, &baked_folders, &mut sources)?;
        }
        self.refuse_aliases()
    }

    fn find_producers(
        &mut self,
        id: JobId,
        baked_folders: &HashSet<String>,
        sources: &mut HashMap<String, InputSource>,
    ) -> Result<()> {
        let job = self.plan.job(id);
        let mut dependencies = Vec::new();
        let mut fault = None;
        for (index, input) in job.inputs.iter().enumerate() {
            let claimant = self.plan.claimant(input);
            if claimant == Some(id) {
                bail!("{input} is both read and written by {}; an input is never overwritten", job.origin());
            }
            let was_found =
                index == 0 && job.matched.is_some() && !job.rule.each.iter().any(|entry| is_plain(entry, input));
            let is_plain_source = || {
                let is_link = self.matched_links.contains(input);
                !baked_folders.contains(input) && self.plan.links.output_behind(input, is_link).is_none()
            };
            if was_found && claimant.is_none() && is_plain_source() {
                continue;
            }
            if !sources.contains_key(input) {
                sources.insert(input.clone(), self.find_source(input, baked_folders)?);
            }
            let source = &sources[input];
            if let Some(output) = source.alias.as_ref().filter(|alias| self.plan.claimant(alias) == Some(id)) {
                bail!(
                    "{input} leads through a link to {output}, which {} writes; an input is never overwritten",
                    job.origin()
                );
            }
            dependencies.extend(source.producers.iter().filter(|&&producer| producer != id));
            fault = fault.or_else(|| source.fault.as_ref().map(|fault| format!("{}: {fault}", job.rule.place)));
        }
        dependencies.sort_unstable();
        dependencies.dedup();
        let job = &mut self.plan.jobs[id.0];
        job.dependencies = dependencies;
        job.fault = job.fault.take().or(fault);
        Ok(())
    }

    /// Under a second spelling, a pattern would only find an output once it is baked, and two jobs could share one.
    fn refuse_aliases(&self) -> Result<()> {
        let plan = &self.plan;
        for (rule, glob) in &plan.globs {
            for (folder, alias) in plan.links.aliases_below(glob.base()) {
                for (id, output) in plan.outputs().filter(|(_, output)| paths::split(output).0 == folder) {
                    let path = paths::join(&alias, paths::split(output).1);
                    if glob.match_of(&path).is_some_and(|found| is_wanted(rule, found)) {
                        let producer = plan.job(id).origin();
                        bail!(
                            "{}: {path} leads through a link to {output}, which {producer} writes; spell both alike",
                            rule.place
                        );
                    }
                }
            }
        }
        for (id, output) in plan.outputs().take_while(|_| plan.links.has_aliased_folders) {
            if let Some(other) = plan.links.output_behind(output, false).and_then(|alias| plan.claimant(&alias)) {
                let origins = [id, other].map(|id| plan.job(id).origin()).join("\n  ");
                bail!("{output} is made twice, through a link; give each job its own output:\n  {origins}");
            }
        }
        Ok(())
    }

    /// The files that words of `run` name, and a file of overrides that a rule has yet to make.
    fn unlisted_inputs(&self, id: JobId, named_files: &mut HashMap<String, Vec<String>>) -> Vec<String> {
        let job = self.plan.job(id);
        let mut unlisted = Vec::from_iter(job.overrides.clone().filter(|path| self.plan.producer(path).is_some()));
        for word in job.possible_file_words() {
            let named = named_files.entry(word).or_insert_with_key(|word| {
                possible_paths(word).map(paths::normalize).filter(|path| self.is_readable(path)).collect()
            });
            unlisted.extend(named.iter().filter(|path| !job.rule.untracked.contains(path)).cloned());
        }
        unlisted.sort_unstable();
        unlisted.dedup();
        let is_own = |path: &str| self.plan.claimant(path).or_else(|| self.writer(path)) == Some(id);
        unlisted.retain(|path| !is_own(path) && !job.inputs.contains(path));
        unlisted
    }

    /// Whether there is, or will be, a file or a frame at `path`.
    fn is_readable(&self, path: &str) -> bool {
        let has_frames = |frames: FramePath| {
            self.plan.outputs().any(|(_, output)| frames.matches(output))
                || folder::list(frames.folder, 1)
                    .is_ok_and(|members| members.iter().any(|member| frames.matches(member)))
        };
        !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
            && (self.plan.producer(path).is_some()
                || Path::new(path).is_file()
                || FramePath::parse(path).is_some_and(has_frames))
    }

    /// What a job's `inputs` come to: in the order written, each pattern's matches sorted, and none twice.
    fn listed_inputs(&mut self, id: JobId, expansions: &mut Expansions) -> Result<Vec<String>> {
        let rule = self.plan.job(id).rule;
        let mut listed = Vec::new();
        for template in &rule.inputs {
            let written = template.fill(&self.plan.job(id).match_values());
            let key = (rule.resources.rule_index, written);
            if !expansions.contains_key(&key) {
                expansions.insert(key.clone(), self.expand(rule, &key.1).with_context(|| rule.place.clone())?);
            }
            match &expansions[&key] {
                None => listed.push(paths::normalize(&key.1)),
                Some(matches) => {
                    let is_own = |path: &str| self.plan.producer(path).is_some_and(|producer| producer == id);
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
        if self.plan.producer(&paths::normalize(written)).is_some() {
            return Ok(None);
        }
        let Some(glob) = Glob::parse(written)? else { return Ok(None) };
        let promised = self.plan.outputs().filter_map(|(_, output)| glob.match_of(output));
        let mut matches: Expansion = promised.filter(|path| is_wanted(rule, path)).map(str::to_owned).collect();
        matches.extend(self.sources(rule, &glob)?);
        if matches.is_empty() {
            self.plan.warnings.push(format!("{}: nothing matches `{written}`", rule.place));
        }
        self.plan.globs.push((rule, glob));
        Ok(Some(matches))
    }

    /// Finds the jobs that make an input: a file, a folder or a frame pattern.
    fn find_source(&self, written: &str, baked_folders: &HashSet<String>) -> Result<InputSource> {
        if let Some(producer) = self.plan.producer(written) {
            return Ok(InputSource { alias: None, producers: vec![producer], fault: None });
        }
        let alias = self.plan.links.output_behind(written, Path::new(written).is_symlink());
        let input = alias.as_deref().unwrap_or(written);
        if let Some(producer) = self.plan.producer(input) {
            return Ok(InputSource { alias, producers: vec![producer], fault: None });
        }
        let exists = fs::exists(input).unwrap_or(true);
        let frames = FramePath::parse(input).filter(|_| !exists);
        let folder = frames.as_ref().map_or(input, |frames| frames.folder);
        let mut producers = Vec::new();
        let mut unclaimed = Vec::from_iter(exists.then_some(input));
        if baked_folders.contains(folder) {
            let holds = |path: &str| {
                frames.as_ref().map_or(paths::below(folder, path).is_some(), |frames| frames.matches(path))
            };
            producers.extend(self.plan.outputs().filter(|(_, output)| holds(output)).map(|(id, _)| id));
            // A program that lists a folder would find its orphans, which cannot be hidden from it.
            let written_before = self.written_before.iter().copied().chain(self.foreign_paths.iter().copied());
            for path in written_before.filter(|path| holds(path) && self.plan.producer(path).is_none()) {
                match self.writer(path) {
                    Some(writer) => producers.push(writer),
                    None => unclaimed.extend(Path::new(path).exists().then_some(path)),
                }
            }
        }
        let fault = if let Some(writer) = self.writer(input).or(self.plan.claimant(input)) {
            Some(format!("{input} is not among the `outputs` of {}; list it there", self.plan.job(writer).origin()))
        } else if let Some(fault) = self.fault_among(unclaimed, input)? {
            Some(fault)
        } else if producers.is_empty() && !exists && !Path::new(folder).exists() {
            let missing = || format!("{input}: no such file or folder, and no rule makes it; check the path");
            Some(lookup::broken_link(Path::new(folder)).map_or_else(missing, |broken| broken.to_string()))
        } else {
            None
        };
        Ok(InputSource { alias, producers, fault })
    }

    /// The error, if there is one, for reading these files as `input` or a part of it. No job promises any of them.
    fn fault_among(&self, mut files: Vec<&str>, input: &str) -> Result<Option<String>> {
        files.sort_unstable();
        for path in files {
            if self.written_before.contains(path) {
                return Ok(Some(orphan_read_message(path, &self.others.own_prune_advice())));
            }
            match self.others.status(path)? {
                ForeignStatus::Orphan(way_out) => return Ok(Some(orphan_read_message(path, &way_out))),
                ForeignStatus::Made { is_source: false } if path != input => {
                    return Ok(Some(format!(
                        "{input} holds {path}, which another profile or --set baked and a new checkout would lack; \
                         use a pattern, or give each profile a folder of its own"
                    )));
                }
                _ => {}
            }
        }
        Ok(None)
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

/// A word itself, the FILE of `--script=FILE`, `-fFILE` or `@FILE`, and the scripts in a shell's command. The other
/// files there are as often written as read.
fn possible_paths(word: &str) -> impl Iterator<Item = &str> {
    let after_letter =
        word.strip_prefix('-').and_then(|rest| rest.strip_prefix(|letter: char| letter.is_ascii_alphabetic()));
    let values = [word.split_once('=').map(|(_, value)| value), word.strip_prefix('@'), after_letter];
    let is_script = move |part: &&str| *part != word && SCRIPT_ENDINGS.iter().any(|ending| part.ends_with(ending));
    let scripts =
        word.split(|character: char| character.is_whitespace() || "\"'`;&|()<=".contains(character)).filter(is_script);
    [word].into_iter().chain(values.into_iter().flatten()).chain(scripts).filter(|path| !path.is_empty())
}

type Expansion = BTreeSet<String>;
/// By the rule's index, and the pattern.
type Expansions = HashMap<(usize, String), Option<Expansion>>;

/// The folders that hold these files, with all those above.
fn folders_of<'a>(files: impl Iterator<Item = &'a str>) -> HashSet<String> {
    let folders: HashSet<&str> = files.map(|path| paths::split(path).0).collect();
    folders.into_iter().flat_map(with_parents).map(str::to_owned).collect()
}

fn with_parents(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| Some(paths::split(folder).0).filter(|parent| parent != folder))
}

/// Whether an `each` entry names `path` outright, rather than finding it.
fn is_plain(written: &str, path: &str) -> bool {
    !written.contains('*') && paths::normalize(written) == path
}
