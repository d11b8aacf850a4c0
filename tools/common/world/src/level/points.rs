//! The list of points that a `sample` command reads.

use std::path::Path;

use anyhow::{Result, anyhow};
use bakehouse_files::Inputs;
use serde::de::DeserializeOwned;

/// Reads a JSON list. `form` shows one entry, for the error message.
pub fn read_points<Point: DeserializeOwned>(path: &Path, form: &str, inputs: &Inputs) -> Result<Vec<Point>> {
    serde_json::from_str(&inputs.read_text(path)?)
        .map_err(|error| anyhow!("{}: {error}; write a list of {form}", path.display()))
}
