//! Builds the commands that start and cancel batches through a launcher.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, bail};
use bakehouse_files::text;

use crate::paths;
use crate::plan::programs;
use crate::rule_file::environment;
use crate::rule_file::launcher::Launcher;
use crate::rule_file::rule::Rule;

/// Of Slurm's variables, those by which a user says where launches go. `sbatch` sets most others, for its own job.
const SLURM_SETTINGS: [&str; 11] = [
    "SLURM_ACCOUNT",
    "SLURM_CLUSTERS",
    "SLURM_CONF",
    "SLURM_CONF_SERVER",
    "SLURM_CONSTRAINT",
    "SLURM_JWT",
    "SLURM_PARTITION",
    "SLURM_QOS",
    "SLURM_RESERVATION",
    "SLURM_TIMELIMIT",
    "SLURM_WCKEY",
];

/// One of the rule file's launchers, or the preset, with the full paths of its programs.
pub fn find(name: &str, own: &BTreeMap<String, Launcher>) -> Result<Launcher> {
    let Some(mut launcher) = own.get(name).cloned().or_else(|| (name == "slurm").then(Launcher::slurm)) else {
        bail!("--launcher: {}", text::unknown("launcher", name, own.keys().map(String::as_str).chain(["slurm"])));
    };
    for program in [&mut launcher.run, &mut launcher.cancel].into_iter().filter_map(|words| words.first_mut()) {
        if !programs::is_path(program) {
            let installed = programs::find_installed(program);
            *program = installed.ok_or_else(|| anyhow!("--launcher {name}: `{program}` is not on PATH"))?.path;
        }
    }
    Ok(launcher)
}

/// A word with `{memory}` in it is left out for a rule that states none.
pub fn run_command(launcher: &Launcher, name: &str, rule: &Rule) -> Command {
    let cores = rule.resources.cores.unwrap_or(1).to_string();
    let mebibytes = rule.resources.memory_bytes.map(|bytes| bytes.div_ceil(1 << 20).to_string());
    let fill = |word: &String| {
        let word = word.replace("{cores}", &cores).replace("{memory}", mebibytes.as_deref().unwrap_or_default());
        word.replace("{name}", name).replace("{rule}", &rule.name)
    };
    let words = launcher.run.iter().filter(|word| mebibytes.is_some() || !word.contains("{memory}"));
    let mut command = to_command(words.map(fill));
    if launcher.cancel.first().is_some_and(|program| Path::new(program).ends_with("scancel")) {
        leave_slurm_job(&mut command);
    }
    command
}

/// None if the launcher has no `cancel`.
pub fn cancel_command(launcher: &Launcher, name: &str) -> Option<Command> {
    (!launcher.cancel.is_empty()).then(|| to_command(launcher.cancel.iter().map(|word| word.replace("{name}", name))))
}

/// Inside `sbatch` or `salloc`, `srun` would start steps of that job. Those share its cores and memory, and
/// `scancel --name` does not find them.
fn leave_slurm_job(command: &mut Command) {
    if ["SLURM_JOB_ID", "SLURM_JOBID"].iter().any(|name| env::var_os(name).is_some()) {
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("SLURM_") && !SLURM_SETTINGS.contains(&name.as_str())) {
            command.env_remove(name);
        }
    }
}

fn to_command(mut words: impl Iterator<Item = String>) -> Command {
    let mut command = Command::new(paths::ROOT.join(words.next().unwrap_or_default()));
    environment::withhold_cache(&mut command).args(words).stdin(Stdio::null());
    // In a group of its own it does not get Ctrl-C, on which srun only prints its status.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}
