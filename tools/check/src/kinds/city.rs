//! Layouts, plans and traffic files.

use anyhow::{Context, Result};
use bakehouse_city::{FaceKind, Form, Layout};
use serde_json::Value;

use super::{Subject, documents};
use crate::facts::Facts;

/// A layout is read in full. Of other GeoJSON, which may be a plan or modifiers, the features are counted.
pub fn measure_geojson(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let text = subject.inputs.read_text(subject.path)?;
    if !Layout::is_layout(&text) {
        return documents::measure_json_text(&text, subject, facts);
    }
    let layout = Layout::parse(&text).with_context(|| subject.path.display().to_string())?;
    facts.kind = "layout";
    facts.set("roads", layout.outer_roads().count());
    facts.set("junctions", layout.junctions.iter().filter(|junction| junction.form == Form::Junction).count());
    facts.set("blocks", layout.faces.iter().filter(|face| face.kind == FaceKind::Block).count());
    facts.set("crossings", layout.crossings.len());
    facts.set("problems", layout.problems.len());
    Ok(())
}

pub fn measure_document(document: &Value, facts: &mut Facts) {
    let (kind, lists) = match document {
        _ if document["traffic_version"].is_u64() => {
            ("traffic", &["lanes", "walkways", "parking", "spawns", "problems"][..])
        }
        _ if document["type"] == "FeatureCollection" => ("geojson", &["features"][..]),
        _ => return,
    };
    facts.kind = kind;
    lists.iter().for_each(|list| facts.set(list, document[list].as_array().map(Vec::len)));
}
