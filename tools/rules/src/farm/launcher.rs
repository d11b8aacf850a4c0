//! The words that hand a command to a scheduler.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow};
use bakehouse_files::text;
use serde::Deserialize;

use crate::rule_file::Rule;
use crate::{environment, programs};

const PLACEHOLDERS: [&str; 4] = ["{name}", "{rule}", "{cores}", "{memory}"];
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

/// A `[launcher.NAME]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launcher {
    /// Runs the words that follow it on some machine, and waits for them to end.
    run: Vec<String>,
    /// Ends everything that was launched under `{name}`.
    #[serde(default)]
    cancel: Vec<String>,
}

impl Launcher {
    /// One of the rule file's, or the preset. Its programs must be installed.
    pub fn named(name: &str, own: &BTreeMap<String, Self>) -> Result<Self> {
        let words = |line: &str| line.split(' ').map(str::to_owned).collect();
        let slurm = || Self {
            run: words(
                "srun --quiet --ntasks=1 --job-name={name} --comment={rule} --cpus-per-task={cores} --mem={memory}M",
            ),
            cancel: words("scancel --name={name}"),
        };
        let unknown = || {
            anyhow!("--launcher: {}", text::unknown("launcher", name, own.keys().map(String::as_str).chain(["slurm"])))
        };
        let mut launcher = own.get(name).cloned().or_else(|| (name == "slurm").then(slurm)).ok_or_else(unknown)?;
        for program in [&mut launcher.run, &mut launcher.cancel].into_iter().filter_map(|words| words.first_mut()) {
            if !programs::is_path(program) {
                *program = programs::installed(program)
                    .ok_or_else(|| anyhow!("--launcher {name}: `{program}` is not on PATH"))?
                    .path;
            }
        }
        Ok(launcher)
    }

    pub fn check(&self) -> Result<(), String> {
        let unknown = |words: &[String], known: &[&'static str]| {
            let placeholders = words.iter().flat_map(|word| word.match_indices('{').map(|(at, _)| &word[at..]));
            let mut placeholders = placeholders.filter_map(|rest| rest.split_inclusive('}').next());
            let is_word = |it: &&str| {
                it[1..].strip_suffix('}').is_some_and(|name| name.chars().all(|it| it.is_ascii_lowercase()))
            };
            placeholders
                .find(|it| is_word(it) && !known.contains(it))
                .map(|it| text::unknown("placeholder", it, known.iter().copied()))
        };
        let empty = self.run.is_empty().then(|| "a launcher's `run` needs at least a program".to_owned());
        empty.or(unknown(&self.run, &PLACEHOLDERS)).or(unknown(&self.cancel, &PLACEHOLDERS[..1])).map_or(Ok(()), Err)
    }

    /// A word with `{memory}` in it is left out for a rule that states none.
    pub fn run_command(&self, name: &str, rule: &Rule) -> Command {
        let (cores, mebibytes) =
            (rule.needs.cores.unwrap_or(1), rule.needs.memory_bytes.map(|bytes| bytes.div_ceil(1 << 20)));
        let stated = self.run.iter().filter(|word| mebibytes.is_some() || !word.contains("{memory}"));
        let mut command = command(stated.map(|word| {
            let word =
                word.replace("{cores}", &cores.to_string()).replace("{memory}", &mebibytes.unwrap_or(0).to_string());
            word.replace("{name}", name).replace("{rule}", &rule.name)
        }));
        if self.cancel.first().is_some_and(|program| Path::new(program).ends_with("scancel")) {
            leave_slurm_job(&mut command);
        }
        command
    }

    pub fn cancel_command(&self, name: &str) -> Option<Command> {
        (!self.cancel.is_empty()).then(|| command(self.cancel.iter().map(|word| word.replace("{name}", name))))
    }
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

fn command(mut words: impl Iterator<Item = String>) -> Command {
    let mut command = Command::new(crate::paths::ROOT.join(words.next().unwrap_or_default()));
    environment::withhold_cache(&mut command).args(words).stdin(Stdio::null());
    // Ctrl-C is ours to handle: srun takes it for a question.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}
