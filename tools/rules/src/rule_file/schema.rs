//! A JSON Schema of the rule file, with which editors complete and check it.

use bakehouse_command::{Description, OptionKind, OptionSpec};
use serde_json::{Map, Value, json};

/// With the options of these bakers, each under its name as a `tool`.
pub fn schema(tools: &[(String, Description)]) -> Value {
    let of = |kind: &str, description: &str| json!({"type": kind, "description": description});
    let paths = |description: &str| json!({"type": ["string", "array"], "items": {"type": "string"}, "description": description});
    let words = |description: &str| json!({"type": "array", "items": {"type": ["string", "number", "boolean"]}, "description": description});
    let names_of =
        |description: &str| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let table = |values: Value, description: &str| json!({"type": "object", "additionalProperties": values, "description": description});
    let closed = |required: &[&str], keys: Value| json!({"type": "object", "required": required, "properties": keys, "additionalProperties": false});

    let names: Vec<&str> = tools.iter().map(|(name, _)| name.as_str()).collect();
    let mut rule = closed(
        &["name"],
        json!({
            "name": of("string", "Its name as a target"),
            "each": paths("Patterns; the rule has one job a match"),
            "inputs": paths("Files, folders and patterns that each job reads"),
            "exclude": paths("Files that the patterns of `each` and `inputs` pass over"),
            "untracked": paths("Files that are no inputs although words of `run` name them, such as a log"),
            "output": of("string", "The file that a job makes"),
            "outputs": paths("Every file that it makes, when there are several"),
            "tool": {"type": "string", "examples": names, "description": "A baker: \"mips\" runs bake-mips"},
            "options": of("object", "The baker's long options"),
            "run": words("In place of `tool`: a program and its arguments, with no shell"),
            "depfile": of("string", "With `run`: where the program lists what it read"),
            "env": names_of("Environment variables that jobs see and that are in their key: NAME, or NAME=VALUE"),
            "pass-env": names_of("Environment variables that jobs see and that change no output"),
            "optional": of("boolean", "No warning if `each` matches nothing"),
            "pool": of("string", "One of [pools]"),
            "cores": {"type": "integer", "minimum": 1, "maximum": 1024, "description": "Threads for each job"},
            "memory": {"type": ["string", "integer"], "description": "Asked of the farm for each job, such as \"4 GiB\""},
            "local": of("boolean", "Never run on the farm"),
            "cache": of("boolean", "With false, never use the cache"),
            "jobserver": of("boolean", "The program shares threads through make's jobserver"),
        }),
    );
    let for_tool = |(name, description): &(String, Description)| {
        let is_free = |option: &&OptionSpec| !matches!(option.key.as_str(), "output" | "depfile" | "jobs");
        let options: Map<_, _> =
            description.options.iter().filter(is_free).map(|it| (it.key.clone(), option(it))).collect();
        json!({
            "if": {"required": ["tool"], "properties": {"tool": {"const": name}}},
            "then": {"properties": {"options": closed(&[], options.into())}},
        })
    };
    if !tools.is_empty() {
        rule["allOf"] = tools.iter().map(for_tool).collect();
    }

    let variable = json!({"type": ["string", "number", "boolean"]});
    let launcher = json!({"run": words("Runs the words that follow it on the farm, and waits"), "cancel": words("Cancels every job of {name}")});
    let mut schema = closed(
        &[],
        json!({
            "include": paths("Other rule files, from the project's root"),
            "variables": table(variable.clone(), "Values for {NAME}"),
            "profile": table(table(variable, "Values that replace those of [variables]"), "Chosen with --profile"),
            "pools": table(json!({"type": "integer", "minimum": 1}), "How many jobs of each pool run at once"),
            "launcher": table(closed(&["run"], launcher), "Chosen with --launcher"),
            "rule": {"type": "array", "items": rule},
        }),
    );
    (schema["$schema"], schema["title"]) = (json!("http://json-schema.org/draft-07/schema#"), json!("Bakehouse rules"));
    schema
}

/// Choices are only examples, since any value may be a placeholder.
fn option(option: &OptionSpec) -> Value {
    match option.kind {
        OptionKind::Flag => json!({"type": ["boolean", "string"], "description": option.help}),
        _ => json!({"type": ["string", "number", "array"], "examples": option.choices, "description": option.help}),
    }
}
