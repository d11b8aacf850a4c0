//! Files that jobs have written and that no rule promises.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use bakehouse_files::text;

use super::owners::{Author, Authors, OtherConfigurations};
use crate::console::Console;
use crate::paths;
use crate::plan::Plan;
use crate::plan::foreign::{ForeignFiles, ForeignStatus};
use crate::plan::job::JobId;
use crate::rule_file::configuration::Configuration;
use crate::state::hashes::{FileHashes, StatMode};
use crate::state::journal::Journal;
use crate::state::record::{Record, Records, Status};

/// The warning lists no more than this.
const MAX_ORPHANS_NAMED: usize = 10;

#[derive(Debug, Default)]
pub struct UnclaimedOutputs {
    /// Outputs that nothing makes any more, each with the name of the rule that did.
    pub orphans: BTreeMap<String, String>,
    /// Those of them that come from a rule file or profile that is gone. Only `--prune` removes them.
    pub adopted: BTreeSet<String>,
    /// Outputs of live jobs that only their depfiles name.
    pub unlisted: BTreeMap<String, JobId>,
    /// Former orphans: deleted, edited and so the user's, or made by another job or configuration now.
    lost: BTreeSet<String>,
    /// Whether a file that was hidden from patterns turned out to be the user's, or another configuration's.
    pub any_revealed: bool,
    /// The records that may have something to forget.
    records_to_trim: Vec<String>,
}

impl UnclaimedOutputs {
    pub fn find(plan: &Plan, records: &Records, others: OtherConfigurations, files: &FileHashes) -> Result<Self> {
        let mut unclaimed = Self::default();
        let mut given_up = Vec::new();
        for (name, record) in records {
            let live = plan.claimant(name).filter(|&id| plan.job(id).name == *name);
            if let Some(id) = live {
                let unlisted = record.outputs.iter().filter(|file| !plan.job(id).outputs.contains(&file.path));
                let unlisted = unlisted.filter(|file| plan.producer(&file.path).is_none());
                unclaimed.unlisted.extend(unlisted.map(|file| (file.path.clone(), id)));
            }
            if live.is_none() || !record.abandoned.is_empty() {
                let outputs = record.abandoned.iter().chain(record.outputs.iter().filter(|_| live.is_none()));
                given_up.extend(outputs.map(|file| (&file.path, &record.rule)));
                unclaimed.records_to_trim.push(name.clone());
            }
        }

        let authors = Authors::new(records, others);
        for (path, rule) in given_up {
            if let Some(producer) = plan.producer(path) {
                // Until its new job has written it, only the old record shows that a job wrote these bytes.
                if records.get(&plan.job(producer).name).is_some_and(|record| has_built(record, path)) {
                    unclaimed.lost.insert(path.clone());
                }
            } else if unclaimed.is_taken_over(plan, path) {
                unclaimed.lost.insert(path.clone());
            } else {
                unclaimed.classify(path, rule, &authors, others, files)?;
            }
        }
        unclaimed.adopt_from_removed_rules(plan, others)?;
        Ok(unclaimed)
    }

    /// Whether a live job writes this file under another spelling, or without promising it.
    fn is_taken_over(&self, plan: &Plan, path: &str) -> bool {
        // After a change of case in the rule, the old name may be the very file that the new one names.
        let has_alias = |id| plan.job(id).outputs.iter().any(|output| is_alias(output, path));
        plan.claimant(path).is_some_and(has_alias)
            || is_made_behind_link(plan, path)
            || self.unlisted.contains_key(path)
    }

    /// Files a former output that no job makes under `orphans` or `lost`.
    fn classify(
        &mut self,
        path: &str,
        rule: &str,
        authors: &Authors,
        others: OtherConfigurations,
        files: &FileHashes,
    ) -> Result<()> {
        let is_orphan = match files.digest(path, StatMode::Cached) {
            Some(found) => {
                let has_new_owner = authors.of(path, found) == Author::Person
                    || matches!(others.status(path)?, ForeignStatus::Made { .. });
                self.any_revealed |= has_new_owner;
                !has_new_owner
            }
            // A killed job may have left its old output aside, and nothing in its place.
            None => Path::new(&paths::set_aside_path(path)).exists(),
        };
        if is_orphan {
            self.orphans.insert(path.to_owned(), rule.to_owned());
        } else {
            self.lost.insert(path.to_owned());
        }
        Ok(())
    }

    fn adopt_from_removed_rules(&mut self, plan: &Plan, others: OtherConfigurations) -> Result<()> {
        for (path, rule) in others.files_of_removed_rules() {
            let is_free = plan.claimant(path).is_none()
                && !is_made_behind_link(plan, path)
                && !self.unlisted.contains_key(path)
                && !self.orphans.contains_key(path);
            if is_free && matches!(others.status(path)?, ForeignStatus::Orphan(_)) {
                self.orphans.insert(path.to_owned(), rule.to_owned());
                self.adopted.insert(path.to_owned());
            }
        }
        Ok(())
    }

    /// Drops from the records what is no longer an orphan, and the records of dead jobs that have none.
    pub fn forget_lost(&self, plan: &Plan, records: &mut Records, journal: &Journal) {
        for name in &self.records_to_trim {
            let Some(record) = records.get_mut(name) else { continue };
            let live = plan.claimant(name).is_some_and(|id| plan.job(id).name == *name);
            let before = (record.outputs.len(), record.abandoned.len());
            record.abandoned.retain(|file| !self.lost.contains(&file.path));
            record.outputs.retain(|file| live || !self.lost.contains(&file.path));
            // A job that comes back must not count as built with only the outputs that remain.
            if record.outputs.len() < before.0 {
                record.status = Status::Started;
            }
            if !live && record.files().next().is_none() {
                records.remove(name);
                journal.amend(name, None);
            } else if before != (record.outputs.len(), record.abandoned.len()) {
                journal.amend(name, Some(record));
            }
        }
    }

    pub fn warn(&self, plan: &Plan, configuration: &Configuration, console: &Console) {
        for (path, &id) in &self.unlisted {
            if let Some((rule, _)) = plan.globs.iter().find(|(_, glob)| glob.match_of(path) == Some(path)) {
                let origin = plan.job(id).origin();
                console.warn(&format!("rule `{}` will not see {path} until {origin} lists it in `outputs`", rule.name));
            }
        }
        if !self.orphans.is_empty() {
            let count = text::counted(self.orphans.len(), "orphaned output", "orphaned outputs");
            let mut names: String =
                self.orphans.keys().take(MAX_ORPHANS_NAMED).map(|path| format!("\n  {path}")).collect();
            if self.orphans.len() > MAX_ORPHANS_NAMED {
                names += "\n  ...";
            }
            console
                .warn(&format!("{count}, which no rule makes any more; remove with `{configuration} --prune`:{names}"));
        }
    }
}

fn has_built(record: &Record, path: &str) -> bool {
    matches!(record.status, Status::Built(_)) && record.outputs.iter().any(|output| output.path == path)
}

fn is_made_behind_link(plan: &Plan, path: &str) -> bool {
    plan.links.output_behind(path, false).is_some_and(|output| plan.producer(&output).is_some())
}

fn is_alias(one: &str, other: &str) -> bool {
    Path::new(one).canonicalize().is_ok_and(|one| Path::new(other).canonicalize().is_ok_and(|other| one == other))
}
