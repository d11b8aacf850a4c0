//! Rule files, budget files and reports.

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::Subject;
use crate::facts::Facts;

pub fn measure_toml(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let table: toml::Table = bakehouse_files::TomlFile::read(subject.path, subject.inputs)?.parse()?;
    for (key, kind) in [("rule", "rules"), ("budget", "budgets")] {
        if let Some(entries) = table.get(key).and_then(toml::Value::as_array) {
            facts.kind = kind;
            facts.set(kind, entries.len());
        }
    }
    Ok(())
}

pub fn measure_json_text(text: &str, subject: &Subject, facts: &mut Facts) -> Result<()> {
    let document: Value = serde_json::from_str(text)
        .map_err(|error| anyhow!("{}: this is not valid JSON: {error}; write it again", subject.path.display()))?;
    super::city::measure_document(&document, facts);
    super::spaces::measure_document(&document, subject, facts)?;
    if let Some(command) = document["command"].as_str().filter(|name| *name == "bake" || name.starts_with("bake-")) {
        facts.kind = "report";
        facts.set("command", command);
        if let Some(problems) = document["problems"].as_array() {
            facts.set("problems", problems.len());
        }
    }
    Ok(())
}
