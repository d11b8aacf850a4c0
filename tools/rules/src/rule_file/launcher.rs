//! A `[launcher.NAME]`: the words that hand a command to a farm's scheduler.

use bakehouse_files::text;
use schemars::JsonSchema;
use serde::Deserialize;

const RUN_PLACEHOLDERS: &[&str] = &["{name}", "{rule}", "{cores}", "{memory}"];
const CANCEL_PLACEHOLDERS: &[&str] = &["{name}"];

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Launcher {
    /// Runs the words that follow it on the farm, and waits for them to end
    pub run: Vec<String>,
    /// Cancels every job that was launched under {name}
    #[serde(default)]
    pub cancel: Vec<String>,
}

impl Launcher {
    /// The preset for Slurm.
    pub fn slurm() -> Self {
        let words = |line: &str| line.split(' ').map(str::to_owned).collect();
        let run = "srun --quiet --ntasks=1 --job-name={name} --comment={rule} --cpus-per-task={cores} --mem={memory}M";
        Self { run: words(run), cancel: words("scancel --name={name}") }
    }

    pub fn validate(&self) -> Result<(), String> {
        if self.run.is_empty() {
            return Err("a launcher's `run` needs at least a program".to_owned());
        }
        refuse_unknown_placeholders(&self.run, RUN_PLACEHOLDERS)?;
        refuse_unknown_placeholders(&self.cancel, CANCEL_PLACEHOLDERS)
    }
}

/// Only small letters in braces are a placeholder, so that a word may hold JSON or a shell's `${NAME}`.
fn refuse_unknown_placeholders(words: &[String], known: &[&str]) -> Result<(), String> {
    for word in words {
        for (start, _) in word.match_indices('{') {
            let Some((name, _)) = word[start + 1..].split_once('}') else { continue };
            let placeholder = format!("{{{name}}}");
            if name.chars().all(|letter| letter.is_ascii_lowercase()) && !known.contains(&placeholder.as_str()) {
                return Err(text::unknown("placeholder", &placeholder, known.iter().copied()));
            }
        }
    }
    Ok(())
}
