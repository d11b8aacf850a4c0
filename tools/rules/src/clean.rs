//! `--clean` and `--prune`.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use bakehouse_command::text;

use crate::console::Console;
use crate::job::JobId;
use crate::orphans::Leftovers;
use crate::plan::Plan;
use crate::{Action, Request, execute, paths};

/// Removes the targets' orphans and, when cleaning, the outputs of the `chosen` jobs, which are sorted.
pub fn remove(
    request: &Request,
    plan: &Plan,
    chosen: &[JobId],
    leftovers: &Leftovers,
    console: &Console,
) -> Result<()> {
    let is_asked_for = |path: &str, rule: &str| {
        let covers = |target: &String| target == rule || paths::below(&paths::normalize(target), path).is_some();
        request.targets.is_empty() || request.targets.iter().any(covers)
    };
    let orphans = leftovers.orphans.iter().filter(|(path, rule)| is_asked_for(path, rule));
    let mut doomed: BTreeSet<&String> = orphans.map(|(path, _)| path).collect();
    if request.action == Action::Clean {
        doomed.extend(chosen.iter().flat_map(|&id| plan.job(id).outputs.iter().chain(&plan.job(id).depfile)));
        doomed
            .extend(leftovers.unlisted.iter().filter(|(_, id)| chosen.binary_search(id).is_ok()).map(|(path, _)| path));
    }
    let mut removed = 0;
    for path in doomed.into_iter().flat_map(|path| [path.clone(), execute::aside(path)]) {
        if !fs::symlink_metadata(&path).is_ok_and(|metadata| metadata.is_file() || metadata.is_symlink()) {
            continue;
        } else if request.dry_run {
            console.say(&format!("would remove {path}"));
        } else {
            fs::remove_file(&path).with_context(|| format!("{path}: cannot be removed"))?;
        }
        removed += 1;
    }
    let verb = if request.dry_run { "would be removed" } else { "removed" };
    console.say(&format!("{} {verb}", text::counted(removed, "file", "files")));
    Ok(())
}
