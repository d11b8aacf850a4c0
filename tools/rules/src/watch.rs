//! `--watch`: waits until something that the last bake depended on has changed.
//!
//! It polls, since network shares send no change notifications.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use bakehouse_files::{FramePath, Glob};
use foldhash::HashSet;

use crate::paths;
use crate::plan::Plan;
use crate::rule_file::RuleSources;
use crate::rule_file::overrides::OVERRIDES_ENDING;
use crate::rule_file::rule::Rule;
use crate::state::folder;
use crate::state::hashes::FileHashes;
use crate::state::record::Records;
use crate::state::stamp::Stamp;

/// Between two scans. It is also how long files must stay unchanged before a bake starts.
const MIN_PAUSE: Duration = Duration::from_millis(200);
/// A large project is scanned for no more than this share of the time.
const MAX_DUTY_CYCLE: f64 = 0.1;

/// What a bake depended on.
#[derive(Default)]
pub struct Watched {
    /// Files, folders and frame patterns, whether or not they exist.
    paths: Vec<String>,
    globs: Vec<Glob>,
    outputs: HashSet<String>,
    /// Sources that the bake read.
    read: Vec<String>,
}

impl Watched {
    pub fn add_rule_sources(&mut self, sources: &RuleSources) {
        self.paths.extend_from_slice(&sources.paths);
        self.globs.extend_from_slice(&sources.globs);
    }
    /// For when no plan could be made: the sources, and the files that override their options.
    pub fn add_rules(&mut self, rules: &[Rule]) {
        let inputs = rules.iter().flat_map(|rule| &rule.inputs).filter_map(|input| input.constant());
        for written in rules.iter().flat_map(|rule| &rule.each).map(String::as_str).chain(inputs) {
            for written in [written.to_owned(), written.trim_end_matches(['/', '\\']).to_owned() + OVERRIDES_ENDING] {
                match Glob::parse(&written) {
                    Ok(Some(glob)) => self.globs.push(glob),
                    _ => self.paths.push(paths::normalize(&written)),
                }
            }
        }
    }

    pub fn add_plan(&mut self, plan: &Plan, records: &Records, files: &FileHashes) {
        for job in &plan.jobs {
            self.paths.extend(job.inputs.iter().chain(&job.outputs).chain(&job.overrides).cloned());
            self.paths.extend(
                job.possible_file_words()
                    .iter()
                    .filter(|word| !Path::new(word).is_dir())
                    .map(|word| paths::normalize(word)),
            );
            self.outputs.extend(job.claims().cloned());
        }
        // An asset's overrides may come under a name in another case, or one that is refused.
        let folders: HashSet<&str> =
            plan.jobs.iter().flat_map(|job| &job.overrides).map(|path| paths::split(path).0).collect();
        let pattern = |folder| Glob::parse(&paths::join(folder, &format!("*{OVERRIDES_ENDING}"))).ok()?;
        self.globs.extend(folders.into_iter().filter_map(pattern));
        for record in records.values() {
            self.paths.extend(record.discovered.iter().cloned());
            self.outputs.extend(record.files().map(|file| file.path.clone()));
        }
        self.globs.extend(plan.globs.iter().map(|(_, glob)| glob.clone()));
        self.paths.sort_unstable();
        self.paths.dedup();
        self.read =
            self.paths.iter().filter(|path| !self.outputs.contains(*path) && files.was_seen(path)).cloned().collect();
    }

    /// Returns once there has been a change since the bake `began`, and two scans agree; or once `gives_up` says so.
    pub fn wait_for_change(&self, began: SystemTime, gives_up: impl Fn() -> bool) {
        let mut last = self.scan();
        let is_newer = |(path, stamp): (&String, &Stamp)| {
            !self.outputs.contains(path) && stamp.changed_between(began, SystemTime::now())
        };
        let mut has_changed = last.iter().any(is_newer) || self.read.iter().any(|path| !last.contains_key(path));
        let mut pause = MIN_PAUSE;
        while !gives_up() {
            std::thread::sleep(pause);
            let started = Instant::now();
            let now = self.scan();
            pause = MIN_PAUSE.max(started.elapsed().div_f64(MAX_DUTY_CYCLE));
            if has_changed && now == last {
                return;
            }
            has_changed |= now != last;
            last = now;
        }
    }

    fn scan(&self) -> BTreeMap<String, Stamp> {
        let matches: Vec<String> =
            self.globs.iter().flat_map(|glob| glob.on_disk().unwrap_or_default()).map(|found| found.path).collect();
        let mut stamps = BTreeMap::new();
        for path in self.paths.iter().chain(&matches) {
            let folder = match (fs::metadata(path), FramePath::parse(path)) {
                (Ok(metadata), _) if metadata.is_dir() => path,
                (Ok(metadata), _) => {
                    stamps.insert(path.clone(), Stamp::of(path, &metadata));
                    continue;
                }
                (Err(_), Some(frames)) => frames.folder,
                (Err(_), None) => continue,
            };
            for member in folder::list(folder, usize::MAX).unwrap_or_default() {
                let metadata = fs::metadata(&member).ok().filter(fs::Metadata::is_file);
                stamps.extend(metadata.map(|metadata| (member.clone(), Stamp::of(&member, &metadata))));
            }
        }
        stamps
    }
}
