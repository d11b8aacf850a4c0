//! A JSON Schema of the budget file, with which editors complete and check it.
//!
//! A budget is not parsed into a struct from which `schemars` could derive this: its keys are generated from the table
//! of limits. The schema is built from the same tables that the parser reads.

use serde_json::{Map, Value, json};

use crate::budgets::Section;
use crate::limits::{CapKind, Unit};

/// The schema as text.
pub fn schema() -> String {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Bakehouse budgets",
        "type": "object",
        "properties": {
            "budget": section_schema(Section::Budget, &["files"]),
            "waiver": section_schema(Section::Waiver, &["files", "reason"]),
        },
        "additionalProperties": false,
    });
    format!("{schema:#}\n")
}

fn section_schema(section: Section, required: &[&str]) -> Value {
    let own = section.own_keys().iter().map(|&key| (key.to_owned(), own_key_schema(key)));
    let keys: Map<_, _> = own.chain(section.cap_kinds().map(|kind| (kind.key(), cap_schema(kind)))).collect();
    let entry = json!({"type": "object", "required": required, "properties": keys, "additionalProperties": false});
    json!({"type": "array", "items": entry})
}

fn own_key_schema(key: &str) -> Value {
    match key {
        "files" => json!({
            "type": ["string", "array"],
            "items": {"type": "string"},
            "description": "Patterns, from the project's root",
        }),
        "profile" => json!({"type": "string", "description": "Checked only with this --profile"}),
        "optional" => json!({"type": "boolean", "description": "No error if `files` matches nothing"}),
        "reason" => json!({"type": "string", "description": "Why these files may be over"}),
        "until" => json!({"description": "The last day, such as 2027-03-01"}),
        _ => json!({"type": "string", "pattern": "%\\s*$", "description": "Against --baseline, such as \"10%\""}),
    }
}

fn cap_schema(kind: CapKind) -> Value {
    let types = match kind.limit.unit {
        Unit::Count(..) => json!("integer"),
        Unit::Bytes => json!(["integer", "string"]),
        Unit::Forbidden(..) => json!("boolean"),
    };
    let effect = if kind.only_warns { "Warns" } else { "Fails" };
    let scope = if kind.is_total { "all files together" } else { "each file" };
    let description = format!("{effect} for {scope}. Applies to {}.", kind.limit.applies_to);
    json!({"type": types, "minimum": 0, "description": description})
}
