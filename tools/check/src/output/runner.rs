//! Asks `bake`, which alone knows the files that the rules read and make, whether a report would overwrite one.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Error, Result, anyhow};
use bakehouse_command::job;

/// Fails if the project uses one of the `reports`. A check that is itself a rule's job writes where its rule says.
pub fn refuse_project_files(budgets: &Path, reports: &[&Path]) -> Result<()> {
    if reports.is_empty() || job::is_job() {
        return Ok(());
    }
    let mut bake = Command::new(env::current_exe()?.with_file_name(format!("bake{}", env::consts::EXE_SUFFIX)));
    let rule_file = budgets.with_file_name("default.toml");
    if rule_file.exists() {
        bake.arg(format!("--file={}", rule_file.display()));
    }
    bake.args(reports.iter().map(|path| format!("--refuse-overwriting={}", path.display())));
    match bake.stdin(Stdio::null()).output() {
        Ok(answer) if !answer.status.success() => Err(read_refusal(&answer.stdout, &answer.stderr)),
        // Where the runner is not installed, no rule makes anything.
        _ => Ok(()),
    }
}

/// `bake` gives its reason as a JSON string. Any other failure of it is quoted whole.
fn read_refusal(stdout: &[u8], stderr: &[u8]) -> Error {
    match serde_json::from_slice::<String>(stdout) {
        Ok(reason) => anyhow!(reason),
        Err(_) => anyhow!("bake could not say which files its rules use:\n{}", String::from_utf8_lossy(stderr).trim()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reason_comes_from_json_and_any_other_failure_is_quoted() {
        assert_eq!(read_refusal(br#""a \"b\": an input""#, b"anything").to_string(), "a \"b\": an input");
        assert!(read_refusal(b"", b"out of memory\n").to_string().ends_with("its rules use:\nout of memory"));
    }
}
