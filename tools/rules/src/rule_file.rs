//! Reads the rule file, and refuses whatever is wrong in it with the line concerned.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Error, Result, anyhow, bail};
use bakehouse_command::{Inputs, text};
use serde::Deserialize;
use toml::de::{DeTable, DeValue};
use toml::{Spanned, Value};

use crate::template::{SLOTS, Slot, Template, Variables};

const FILE_KEYS: [&str; 2] = ["variables", "rule"];
const RULE_KEYS: [&str; 9] = ["name", "each", "inputs", "output", "outputs", "tool", "options", "run", "depfile"];

/// One `[[rule]]`, with its variables filled in.
#[derive(Debug)]
pub struct Rule {
    pub name: String,
    /// `file:line:column`.
    pub place: String,
    pub each: Vec<String>,
    pub inputs: Vec<Template>,
    pub output: Option<Template>,
    pub outputs: Vec<Template>,
    pub recipe: Recipe,
}

/// How a rule's outputs are made.
#[derive(Debug)]
pub enum Recipe {
    /// By `bake-NAME`.
    Tool { name: String, place: String, options: Vec<ToolOption> },
    /// By any program.
    Run { program: Template, arguments: Vec<Template>, depfile: Option<Template> },
}

/// One key of a rule's `options`.
#[derive(Debug)]
pub struct ToolOption {
    pub key: String,
    pub place: String,
    pub value: Value,
    /// The template of each text in `value`.
    pub templates: BTreeMap<String, Template>,
}

type Table = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize)]
struct WrittenFile {
    #[serde(default)]
    variables: Table,
    #[serde(default)]
    rule: Vec<Spanned<WrittenRule>>,
}

#[derive(Deserialize)]
struct WrittenRule {
    name: Spanned<String>,
    each: Option<Spanned<Value>>,
    inputs: Option<Spanned<Value>>,
    output: Option<Spanned<String>>,
    outputs: Option<Spanned<Value>>,
    tool: Option<Spanned<String>>,
    options: Option<Table>,
    run: Option<Spanned<Value>>,
    depfile: Option<Spanned<String>>,
}

/// The rules of `file`, with `overrides` in place of its variables' values.
pub fn read(file: &Path, overrides: &[(String, String)]) -> Result<Vec<Rule>> {
    if !file.exists() {
        bail!("{}: no such rule file; run from the project's root, or give -C or -f", file.display());
    }
    let source = Inputs::default().read_text(file)?;
    let mut reader = Reader { file, source: &source, variables: Variables::new() };
    reader.check_keys()?;
    let written: WrittenFile = toml::from_str(&source).map_err(|error| text::toml_error(file, &source, &error))?;
    reader.define(&written.variables, overrides)?;
    let mut places = BTreeMap::new();
    let mut rules = Vec::new();
    for rule in &written.rule {
        let rule = reader.rule(rule.get_ref(), rule.span())?;
        if let Some(first) = places.insert(rule.name.clone(), rule.place.clone()) {
            bail!("{}: the rule at {first} is also named `{}`; rename one", rule.place, rule.name);
        }
        rules.push(rule);
    }
    if rules.is_empty() {
        bail!("{}: there are no rules; begin each with a line `[[rule]]`", file.display());
    }
    Ok(rules)
}

struct Reader<'a> {
    file: &'a Path,
    source: &'a str,
    variables: Variables,
}

impl Reader<'_> {
    fn place(&self, span: Range<usize>) -> String {
        text::place(self.file, self.source, span)
    }

    fn error(&self, span: Range<usize>, cause: impl std::fmt::Display) -> Error {
        anyhow!("{}: {cause}", self.place(span))
    }

    fn check_keys(&self) -> Result<()> {
        let document = DeTable::parse(self.source).map_err(|error| text::toml_error(self.file, self.source, &error))?;
        let check = |table: &DeTable, known: &[&str]| match table.keys().find(|key| !known.contains(&&**key.get_ref()))
        {
            Some(key) => Err(self.error(key.span(), text::unknown("key", key.get_ref(), known.iter().copied()))),
            None => Ok(()),
        };
        check(document.get_ref(), &FILE_KEYS)?;
        let Some(rules) = document.get_ref().get("rule") else { return Ok(()) };
        let DeValue::Array(list) = rules.get_ref() else {
            return Err(self.error(rules.span(), "begin each rule with `[[rule]]`, in double brackets"));
        };
        list.iter().filter_map(|rule| rule.get_ref().as_table()).try_for_each(|rule| check(rule, &RULE_KEYS))
    }

    fn define(&mut self, table: &Table, overrides: &[(String, String)]) -> Result<()> {
        for (name, value) in table {
            if SLOTS.iter().any(|(slot, _)| slot == name.get_ref()) {
                return Err(self.error(name.span(), format!("`{name}` is a built-in placeholder; choose another name")));
            }
            let value = word(value).ok_or_else(|| self.error(name.span(), "a variable is a text, number or switch"))?;
            self.variables.insert(name.get_ref().clone(), value);
        }
        for (name, value) in overrides {
            if !self.variables.contains_key(name) {
                bail!("--set: {}", text::unknown("variable", name, self.variables.keys().map(String::as_str)));
            }
            self.variables.insert(name.clone(), value.clone());
        }
        Ok(())
    }

    fn rule(&self, written: &WrittenRule, span: Range<usize>) -> Result<Rule> {
        let mut slots = Vec::new();
        let each = self.paths("each", written.each.as_ref(), &slots)?;
        if let Some(list) = &written.each {
            if each.is_empty() {
                return Err(self.error(list.span(), "`each` is empty; give it a pattern"));
            }
            slots.extend([Slot::Input, Slot::Stem, Slot::Ext, Slot::Dir]);
        }
        let inputs = self.paths("inputs", written.inputs.as_ref(), &slots)?;
        let output = written.output.as_ref().map(|path| self.path(path.get_ref(), path.span(), &slots)).transpose()?;
        let outputs = self.paths("outputs", written.outputs.as_ref(), &slots)?;
        if output.is_none() && outputs.is_empty() {
            return Err(self.error(span, format!("rule `{}` makes nothing; give it an `output`", written.name)));
        }
        if output.is_some() || outputs.len() == 1 {
            slots.push(Slot::Output);
        }
        let recipe = match (&written.tool, &written.run) {
            (Some(tool), None) => self.tool(written, tool, &slots)?,
            (None, Some(run)) => self.run(written, run, slots)?,
            _ => return Err(self.error(span, format!("rule `{}` needs one of `tool` and `run`", written.name))),
        };
        let each = each.iter().filter_map(Template::constant).map(str::to_owned).collect();
        Ok(Rule { name: written.name.to_string(), place: self.place(span), each, inputs, output, outputs, recipe })
    }

    fn tool(&self, written: &WrittenRule, tool: &Spanned<String>, slots: &[Slot]) -> Result<Recipe> {
        if let Some(depfile) = &written.depfile {
            return Err(self.error(depfile.span(), "a tool's depfile is handled for you; remove `depfile`"));
        } else if !slots.contains(&Slot::Output) {
            return Err(self.error(tool.span(), "a tool takes one -o; add `output` beside `outputs`"));
        } else if written.each.is_none() && written.inputs.is_none() {
            return Err(self.error(tool.span(), "a tool needs something to read; add `each` or `inputs`"));
        }
        let mut options = Vec::new();
        for (key, value) in written.options.iter().flatten() {
            if matches!(key.get_ref().as_str(), "output" | "depfile") {
                return Err(self.error(key.span(), format!("the rule gives the tool its `{key}`; remove this option")));
            }
            let texts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
            let templates = texts
                .filter_map(Value::as_str)
                .map(|text| Ok((text.to_owned(), self.template(text, key.span(), slots)?)))
                .collect::<Result<_>>()?;
            options.push(ToolOption {
                key: key.to_string(),
                place: self.place(key.span()),
                value: value.clone(),
                templates,
            });
        }
        let name = self.template(tool.get_ref(), tool.span(), &[])?.constant().unwrap_or_default().to_owned();
        Ok(Recipe::Tool { name, place: self.place(tool.span()), options })
    }

    fn run(&self, written: &WrittenRule, run: &Spanned<Value>, mut slots: Vec<Slot>) -> Result<Recipe> {
        if written.options.is_some() {
            return Err(self.error(run.span(), "`options` are for a `tool`; put this program's arguments in `run`"));
        }
        let words: Option<Vec<String>> = run.get_ref().as_array().and_then(|words| words.iter().map(word).collect());
        let Some([program, arguments @ ..]) = words.as_deref() else {
            let cause = r#"`run` is a list of words, with no shell: ["program", "argument", ...]"#;
            return Err(self.error(run.span(), cause));
        };
        let depfile =
            written.depfile.as_ref().map(|path| self.path(path.get_ref(), path.span(), &slots)).transpose()?;
        let program = self.path(program, run.span(), &slots)?;
        slots.extend([Slot::Inputs, Slot::Outputs]);
        slots.extend(depfile.as_ref().map(|_| Slot::Depfile));
        let arguments = arguments.iter().map(|word| self.template(word, run.span(), &slots)).collect::<Result<_>>()?;
        Ok(Recipe::Run { program, arguments, depfile })
    }

    /// One path, or a list of them.
    fn paths(&self, key: &str, written: Option<&Spanned<Value>>, slots: &[Slot]) -> Result<Vec<Template>> {
        let Some(written) = written else { return Ok(Vec::new()) };
        let items = written.get_ref().as_array().map_or(std::slice::from_ref(written.get_ref()), Vec::as_slice);
        let path = |item: &Value| match item.as_str() {
            Some(path) => self.path(path, written.span(), slots),
            None => Err(self.error(written.span(), format!("`{key}` takes paths in quotes"))),
        };
        items.iter().map(path).collect()
    }

    fn path(&self, written: &str, span: Range<usize>, slots: &[Slot]) -> Result<Template> {
        let template = self.template(written, span.clone(), slots)?;
        if template.constant() == Some("") {
            return Err(self.error(span, "this path is empty; name a file"));
        } else if written.contains(char::is_control) {
            // As in "src\textures", where TOML reads `\t` as a tab.
            return Err(self.error(span, "this path holds a control character; write it with forward slashes"));
        }
        Ok(template)
    }

    fn template(&self, written: &str, span: Range<usize>, slots: &[Slot]) -> Result<Template> {
        Template::parse(written, &self.variables, slots).map_err(|cause| self.error(span, cause))
    }
}

fn word(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(number.to_string()),
        Value::Boolean(on) => Some(on.to_string()),
        _ => None,
    }
}
