//! A JSON Schema of the rule file, with which editors complete and check it.

use bakehouse_command::{Description, OptionKind, OptionSpec};
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Map, Value, json};

use super::raw::RawFile;

/// The schema as text. It is derived from the types that are parsed, and has the options of these bakers added.
pub fn schema(tools: &[(String, Description)]) -> String {
    let mut settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
    settings.inline_subschemas = true;
    let mut schema = settings.into_generator().into_root_schema_for::<RawFile>().to_value();

    let rule = &mut schema["properties"]["rule"]["items"];
    rule["properties"]["tool"]["examples"] = tools.iter().map(|(name, _)| name.as_str()).collect();
    if !tools.is_empty() {
        rule["allOf"] = tools.iter().map(|(name, description)| tool_schema(name, description)).collect();
    }
    format!("{schema:#}\n")
}

/// TOML has no null, so an optional key is only ever left out.
fn remove_null(schema: &mut Schema) {
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(alternatives)) = schema.get_mut("anyOf") {
        alternatives.retain(|alternative| alternative["type"] != "null");
    }
}

/// The `options` of the rules that name this tool. Only the installed baker knows them, so they cannot be derived.
fn tool_schema(name: &str, description: &Description) -> Value {
    let is_allowed = |option: &&OptionSpec| !matches!(option.key.as_str(), "output" | "depfile" | "jobs");
    let options = description.options.iter().filter(is_allowed);
    let options: Map<_, _> = options.map(|option| (option.key.clone(), option_schema(option))).collect();
    json!({
        "if": {"required": ["tool"], "properties": {"tool": {"const": name}}},
        "then": {"properties": {"options": {"type": "object", "properties": options, "additionalProperties": false}}},
    })
}

/// Choices are only examples, since any value may be a placeholder.
fn option_schema(option: &OptionSpec) -> Value {
    match option.kind {
        OptionKind::Flag => json!({"type": ["boolean", "string"], "description": option.help}),
        _ => json!({"type": ["string", "number", "array"], "examples": option.choices, "description": option.help}),
    }
}
