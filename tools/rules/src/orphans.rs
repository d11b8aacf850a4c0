//! Files that jobs have written and that no rule promises.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use bakehouse_files::text;

use crate::configuration::Configuration;
use crate::console::Console;
use crate::execute;
use crate::files::{Files, Look};
use crate::job::JobId;
use crate::journal::Journal;
use crate::owners::{Author, Authors, Others, Standing};
use crate::plan::Plan;
use crate::record::{Records, Status};

const ORPHANS_NAMED: usize = 10;

#[derive(Debug, Default)]
pub struct Leftovers {
    /// Outputs that nothing makes any more, each with the name of the rule that did.
    pub orphans: BTreeMap<String, String>,
    /// Those of them that come from a rule file or profile that is gone. Only `--prune` removes them.
    pub adopted: BTreeSet<String>,
    /// Outputs of live jobs that only their depfiles name.
    pub unlisted: BTreeMap<String, JobId>,
    /// Former orphans: deleted, edited and so the user's, or made by another job or configuration now.
    lost: BTreeSet<String>,
    any_revealed: bool,
    /// The records that may have something to forget.
    untidy: Vec<String>,
}

impl Leftovers {
    pub fn find(plan: &Plan, records: &Records, others: Others, files: &Files) -> Result<Self> {
        let mut leftovers = Self::default();
        let mut candidates = Vec::new();
        for (name, record) in records {
            let live = plan.claimant(name).filter(|&id| plan.job(id).name == *name);
            if let Some(id) = live {
                let unlisted = record.outputs.iter().filter(|file| !plan.job(id).outputs.contains(&file.path));
                let unlisted = unlisted.filter(|file| plan.maker(&file.path).is_none());
                leftovers.unlisted.extend(unlisted.map(|file| (file.path.clone(), id)));
            }
            if live.is_none() || !record.abandoned.is_empty() {
                let given_up = record.abandoned.iter().chain(record.outputs.iter().filter(|_| live.is_none()));
                candidates.extend(given_up.map(|file| (file, &record.rule)));
                leftovers.untidy.push(name.clone());
            }
        }
        let authors = Authors::new(records, others);
        let is_made_behind_link =
            |path: &str| plan.links.output_behind(path, false).is_some_and(|output| plan.maker(&output).is_some());
        for (file, rule) in candidates {
            let path = &file.path;
            if let Some(maker) = plan.maker(path) {
                // Until its new job has written it, only the old record shows that these bytes are no person's.
                let record = records.get(&plan.job(maker).name).filter(|it| matches!(it.status, Status::Built(_)));
                if record.is_some_and(|record| record.outputs.iter().any(|output| output.path == *path)) {
                    leftovers.lost.insert(path.clone());
                }
                continue;
            }
            // After a change of case in the rule, the old name may be the very file that the new one names.
            let is_taken_over =
                plan.claimant(path).is_some_and(|id| plan.job(id).outputs.iter().any(|it| is_alias(it, path)))
                    || is_made_behind_link(path)
                    || leftovers.unlisted.contains_key(path);
            match files.digest(path, Look::Once).filter(|_| !is_taken_over) {
                Some(found)
                    if authors.of(path, found) == Author::Person
                        || matches!(others.standing(path)?, Standing::Made { .. }) =>
                {
                    leftovers.any_revealed = true;
                    leftovers.lost.insert(path.clone());
                }
                Some(_) => _ = leftovers.orphans.insert(path.clone(), rule.clone()),
                // A killed job may have left its old output aside, and nothing in its place.
                None if !is_taken_over && Path::new(&execute::aside(path)).exists() => {
                    leftovers.orphans.insert(path.clone(), rule.clone());
                }
                None => _ = leftovers.lost.insert(path.clone()),
            }
        }
        for (path, rule) in others.files_of_removed_rules() {
            let is_free = plan.claimant(path).is_none()
                && !is_made_behind_link(path)
                && !leftovers.unlisted.contains_key(path)
                && !leftovers.orphans.contains_key(path);
            if is_free && matches!(others.standing(path)?, Standing::Orphan(_)) {
                leftovers.orphans.insert(path.to_owned(), rule.to_owned());
                leftovers.adopted.insert(path.to_owned());
            }
        }
        Ok(leftovers)
    }

    /// Whether a file that was hidden from patterns turned out to be the user's, or another configuration's.
    pub fn any_revealed(&self) -> bool {
        self.any_revealed
    }

    /// Drops from the records what is no longer an orphan, and the records of dead jobs that have none.
    pub fn forget_lost(&self, plan: &Plan, records: &mut Records, journal: &Journal) {
        for name in &self.untidy {
            let Some(record) = records.get_mut(name) else { continue };
            let live = plan.claimant(name).is_some_and(|id| plan.job(id).name == *name);
            let before = (record.outputs.len(), record.abandoned.len());
            record.abandoned.retain(|file| !self.lost.contains(&file.path));
            record.outputs.retain(|file| live || !self.lost.contains(&file.path));
            // A job that comes back must not pass for built on the strength of the outputs that remain.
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

    pub fn report(&self, plan: &Plan, configuration: &Configuration, console: &Console) {
        for (path, &id) in &self.unlisted {
            if let Some((rule, _)) = plan.globs.iter().find(|(_, glob)| glob.match_of(path) == Some(path)) {
                let origin = plan.job(id).origin();
                console.warn(&format!("rule `{}` will not see {path} until {origin} lists it in `outputs`", rule.name));
            }
        }
        if !self.orphans.is_empty() {
            let count = text::counted(self.orphans.len(), "orphaned output", "orphaned outputs");
            let mut names: String = self.orphans.keys().take(ORPHANS_NAMED).map(|path| format!("\n  {path}")).collect();
            if self.orphans.len() > ORPHANS_NAMED {
                names += "\n  ...";
            }
            console
                .warn(&format!("{count}, which no rule makes any more; remove with `{configuration} --prune`:{names}"));
        }
    }
}

fn is_alias(one: &str, other: &str) -> bool {
    Path::new(one).canonicalize().is_ok_and(|one| Path::new(other).canonicalize().is_ok_and(|other| one == other))
}

/// The fault of a job that would read an orphan.
pub fn would_be_read(orphan: &str, way_out: &str) -> String {
    format!("{orphan} would be read, but no rule makes it any more; {way_out}")
}
