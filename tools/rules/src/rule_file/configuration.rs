//! The rule file, profile and variables that together decide which outputs there are.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::paths;
use crate::request::{DEFAULT_RULE_FILE, Request};

/// A rule file with its variables. Each has its own state, so that none takes another's outputs for its orphans.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Configuration {
    pub rule_file: String,
    pub profile: Option<String>,
    /// From `--set`.
    pub variables: Vec<(String, String)>,
}

impl Configuration {
    pub fn of(request: &Request) -> Self {
        Self {
            rule_file: paths::normalize(&request.rule_file.to_string_lossy()),
            profile: request.profile.clone(),
            variables: request.variables.clone(),
        }
    }

    /// The name of its state's file.
    pub fn short_hash(&self) -> String {
        let variables: String = self.variables.iter().map(|(name, value)| format!("\n{name}={value}")).collect();
        paths::short_hash(&format!("{}\n{}{variables}", self.rule_file, self.profile.as_deref().unwrap_or_default()))
    }
}

/// The command that bakes it.
impl fmt::Display for Configuration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "bake")?;
        if self.rule_file != DEFAULT_RULE_FILE {
            write!(out, " -f {}", self.rule_file)?;
        }
        self.profile.iter().try_for_each(|name| write!(out, " --profile {name}"))?;
        self.variables.iter().try_for_each(|(name, value)| write!(out, " --set {name}={value}"))
    }
}
