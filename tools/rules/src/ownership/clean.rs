//! `--clean` and `--prune`, which remove only what jobs wrote.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use bakehouse_files::text;

use super::backup::Backup;
use super::orphans::UnclaimedOutputs;
use super::owners::{Author, Authors};
use crate::console::Console;
use crate::paths;
use crate::plan::Plan;
use crate::plan::job::JobId;
use crate::request::Request;
use crate::state::hashes::FileHashes;

/// The targets' orphans and, when cleaning, the outputs of the `chosen` jobs, which are sorted.
pub fn find_candidates<'a>(
    request: &Request,
    plan: &'a Plan,
    chosen: &[JobId],
    unclaimed: &'a UnclaimedOutputs,
) -> BTreeSet<&'a String> {
    let is_asked_for = |path: &str, rule: &str| {
        let covers = |target: &String| target == rule || paths::below(&paths::normalize(target), path).is_some();
        request.targets.is_empty() || request.targets.iter().any(covers)
    };
    let orphans = unclaimed.orphans.iter().filter(|(path, rule)| is_asked_for(path, rule));
    let mut candidates: BTreeSet<&String> = orphans.map(|(path, _)| path).collect();
    if request.action.clean {
        candidates.retain(|path| !unclaimed.adopted.contains(*path));
        candidates.extend(chosen.iter().flat_map(|&id| plan.job(id).outputs.iter().chain(&plan.job(id).depfile)));
        let unlisted = unclaimed.unlisted.iter().filter(|(_, id)| chosen.binary_search(id).is_ok());
        candidates.extend(unlisted.map(|(path, _)| path));
    }
    candidates
}

/// A person's file stays where it is. One that a killed job may have written is moved among the kept files.
pub fn remove_files(
    candidates: BTreeSet<&String>,
    dry_run: bool,
    authors: &Authors,
    files: &FileHashes,
    console: &Console,
) -> Result<()> {
    let mut removed = 0;
    for path in candidates {
        for file in [path.clone(), paths::set_aside_path(path)] {
            let Some(found) = files.content(&file)? else { continue };
            let author = authors.of(path, found);
            if author == Author::Person && file == *path {
                console.warn(&format!("{path} is not removed, since no job wrote what it holds"));
                continue;
            }
            removed += 1;
            if dry_run {
                console.say(&format!("would remove {file}"));
                continue;
            }
            if author != Author::Job {
                console.warn(&Backup::make(Path::new(&file), path, found, files)?.notice());
            }
            fs::remove_file(&file).with_context(|| format!("{file}: cannot be removed"))?;
        }
    }
    let verb = if dry_run { "would be removed" } else { "removed" };
    console.say(&format!("{} {verb}", text::counted(removed, "file", "files")));
    Ok(())
}
