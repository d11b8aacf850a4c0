//! The environment variables that a job sees.

use std::env;
use std::process::Command;

use serde::{Deserialize, Serialize};

/// What programs need to start and to find their scratch space. Every job gets these, and they are not in its key.
const DEFAULT_VARIABLES: &[&str] = &["PATH", "HOME", "USER", "TMPDIR", "BAKEHOUSE_PORTABLE"];
const WINDOWS_VARIABLES: &[&str] = &[
    "APPDATA",
    "COMSPEC",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];
/// No job gets these. `BAKE_CACHE` is among them because its URL may hold a password.
pub const CACHE_VARIABLES: [&str; 2] = ["BAKE_CACHE", "BAKE_CACHE_TOKEN"];
/// No job gets these either, if the cache is on S3.
pub const S3_VARIABLES: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/// What a rule adds to the default variables.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Environment {
    /// From `env`: in the job's key, with their values as `bake` found them.
    pub keyed: Vec<(String, Option<String>)>,
    /// From `pass-env`: not in the key, and with their values where the job runs.
    pub passed: Vec<String>,
}

impl Environment {
    /// The first of `names` that the rule lists. Windows ignores their case.
    pub fn first_of(&self, names: &[&'static str]) -> Option<&'static str> {
        let own = || self.keyed.iter().map(|(name, _)| name).chain(&self.passed);
        names.iter().copied().find(|name| own().any(|own| own.eq_ignore_ascii_case(name)))
    }

    /// Gives a command these variables, and no others.
    pub fn apply(&self, command: &mut Command) {
        let defaults = DEFAULT_VARIABLES.iter().chain(WINDOWS_VARIABLES.iter().filter(|_| cfg!(windows))).copied();
        let inherited = defaults.chain(self.passed.iter().map(String::as_str));
        command.env_clear().envs(inherited.filter_map(|name| Some((name, env::var_os(name)?))));
        command.envs(self.keyed.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))));
    }
}

/// Removes the cache's credentials for a helper program, which keeps the rest of the environment.
pub fn withhold_cache(command: &mut Command) -> &mut Command {
    CACHE_VARIABLES.iter().fold(command, |command, name| command.env_remove(name))
}
