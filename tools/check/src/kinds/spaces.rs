//! Light probes, reverb zones and traversal markup.

use anyhow::{Context, Result};
use bakehouse_irradiance::Volume;
use serde_json::Value;

use super::Subject;
use crate::facts::Facts;

const REVERB_LISTS: [&str; 3] = ["zones", "openings", "ambient"];
const MARKUP_LISTS: [&str; 6] = ["ledges", "perches", "climbable_walls", "runnable_walls", "vaults", "swing_volumes"];

pub fn measure_probes(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let volume =
        Volume::decode(&subject.inputs.read(subject.path)?).with_context(|| subject.path.display().to_string())?;
    facts.set("probes", volume.header.probes);
    facts.set("reflection_probes", volume.header.reflection_probes.len());
    facts.set("spacing_m", volume.header.spacing_m);
    facts.set("gpu_bytes", volume.gpu_bytes());
    Ok(())
}

/// Does nothing unless it is a reverb file or markup.
pub fn measure_document(document: &Value, subject: &Subject, facts: &mut Facts) -> Result<()> {
    let (kind, lists) = match document {
        _ if document["reverb_version"].is_u64() => ("reverb", &REVERB_LISTS[..]),
        _ if document["markup_version"].is_u64() => ("markup", &MARKUP_LISTS[..]),
        _ => return Ok(()),
    };
    facts.kind = kind;
    let mut total = 0;
    for list in lists {
        let missing =
            || format!("{}: the file is damaged: it has no list of {list}; bake it again", subject.path.display());
        let count = document[list].as_array().with_context(missing)?.len();
        facts.set(list, count);
        total += count;
    }
    if kind == "markup" {
        facts.set("marks", total);
    }
    Ok(())
}
