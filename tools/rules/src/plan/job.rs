//! One command, with the files that it reads and writes.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use bakehouse_command::{Description, OptionKind, PathRole};
use bakehouse_files::Glob;
use toml::Value;

use super::programs::{self, Program, Programs};
use crate::paths;
use crate::rule_file::overrides::{OVERRIDES_ENDING, Overrides};
use crate::rule_file::rule::{Recipe, Rule, ToolOption};
use crate::rule_file::template::{Template, Values};
use crate::state::hashes::Digest;
use crate::state::record::{Record, Status};

/// Ends each word of a command that is hashed. No UTF-8 text holds this byte.
const WORD_END: u8 = 0xFF;
/// Enough to hash most commands with one allocation.
const TYPICAL_COMMAND_BYTES: usize = 256;

/// A job's index in the plan.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct JobId(pub usize);

#[derive(Debug)]
pub struct Job<'rules> {
    pub rule: &'rules Rule,
    /// Its `output`, or the first of its `outputs`. No other job has it, so its record is kept under it.
    pub name: String,
    /// The match of `each` that it is for, and that match's `{dir}`.
    pub matched: Option<(String, String)>,
    /// The files that it promises, those that its options name last.
    pub outputs: Vec<String>,
    /// Those that its options name, such as a report, which a depfile may leave out.
    pub option_outputs: Vec<String>,
    /// What its rule's output patterns matched when it last ran, sorted. Before that, each pattern stands for itself, so
    /// that the jobs which will need its files are known.
    pub found_outputs: Vec<String>,
    /// The files, folders and frame patterns that it is known to read.
    pub inputs: Vec<String>,
    /// None if it is not installed, which `fault` then says.
    pub program: Option<Arc<Program>>,
    /// The program's arguments, without a tool's `--depfile`.
    pub arguments: Vec<String>,
    /// The depfile of a `run` rule.
    pub depfile: Option<String>,
    /// Where a file may override a tool's options.
    pub overrides: Option<String>,
    /// The jobs that make its inputs.
    pub dependencies: Vec<JobId>,
    /// Why it cannot run. That only matters if a target selects it.
    pub fault: Option<String>,
}

impl<'rules> Job<'rules> {
    /// A job whose outputs are known. Its `inputs` wait for [`Job::complete`], as patterns need every job's outputs.
    pub fn begin(
        rule: &'rules Rule,
        matched: Option<(String, String)>,
        programs: &Programs,
        override_files: &Overrides,
    ) -> Result<Self> {
        let values = match_values(matched.as_ref());
        let mut outputs: Vec<String> = rule.outputs.iter().map(|output| output.path(&values)).collect();
        let name = rule.output.as_ref().map_or_else(|| outputs[0].clone(), |output| output.path(&values));
        if outputs.is_empty() {
            outputs.push(name.clone());
        }
        let mut job = Self {
            rule,
            name,
            inputs: matched.iter().map(|(path, _)| path.clone()).collect(),
            matched,
            outputs,
            option_outputs: Vec::new(),
            found_outputs: Vec::new(),
            program: None,
            arguments: Vec::new(),
            depfile: None,
            overrides: None,
            dependencies: Vec::new(),
            fault: None,
        };
        match &rule.recipe {
            Recipe::Tool { name, options, .. } => {
                job.program = programs.tool(name);
                job.add_tool_options(options, override_files)?;
            }
            Recipe::Run { program, depfile, .. } => job.set_program(program, depfile.as_ref(), programs),
        }
        Ok(job)
    }

    /// Adds the words of a tool's options, after any overrides, and the files that those name.
    fn add_tool_options(&mut self, options: &[ToolOption], override_files: &Overrides) -> Result<()> {
        let Some(description) = self.program.as_ref().and_then(|program| program.description.as_ref()) else {
            return Ok(());
        };
        let values = Values { output: &self.name, ..match_values(self.matched.as_ref()) };

        let first_input = || self.rule.inputs.first().map(|input| input.path(&values));
        let asset = self.inputs.first().cloned().or_else(first_input);
        let file = asset.as_ref().map_or(Ok(None), |asset| override_files.find(asset))?;
        let overridden = file.as_ref().map(|path| override_files.apply(self.rule, options, path)).transpose()?;
        self.overrides = asset.map(|asset| asset + OVERRIDES_ENDING);
        self.inputs.extend(file);

        for option in overridden.as_deref().unwrap_or(options) {
            let words = option_words(option, description, &values, &mut self.inputs, &mut self.option_outputs);
            self.arguments.extend(words.map_err(|cause| anyhow!("{}: {cause}", option.place))?);
        }
        let unlisted: Vec<String> =
            self.option_outputs.iter().filter(|path| !self.outputs.contains(path)).cloned().collect();
        self.outputs.extend(unlisted);
        Ok(())
    }

    /// Finds the program of a `run` rule. One that is a file of the project is an input too.
    fn set_program(&mut self, program: &Template, depfile: Option<&Template>, programs: &Programs) {
        let values = Values { output: &self.name, ..match_values(self.matched.as_ref()) };
        let written = program.fill(&values);
        self.depfile = depfile.map(|depfile| depfile.path(&values));
        self.program = programs.other(&written);
        match &self.program {
            Some(program) if programs::is_path(&written) => self.inputs.push(program.path.clone()),
            Some(_) => {}
            None => {
                let way_out = format!("install it, or write ./{written} for a file of the project");
                self.fault = Some(format!("{}: `{written}` is not on PATH; {way_out}", self.rule.place));
            }
        }
    }

    /// What fills the placeholders of the rule's `inputs`.
    pub fn match_values(&self) -> Values<'_> {
        match_values(self.matched.as_ref())
    }

    /// Finishes the command, given what the rule's `inputs` came to.
    pub fn complete(&mut self, listed: Vec<String>) {
        let values = Values {
            output: &self.name,
            depfile: self.depfile.as_deref().unwrap_or_default(),
            inputs: &listed,
            outputs: &self.outputs,
            ..self.match_values()
        };
        let mut words = Vec::new();
        match &self.rule.recipe {
            Recipe::Run { arguments, .. } => {
                for argument in arguments {
                    argument.push_words(&values, &mut words);
                }
            }
            Recipe::Tool { .. } => {
                let sources = self.matched.as_ref().map_or(&listed[..], |(path, _)| std::slice::from_ref(path));
                words.extend(self.program.iter().filter_map(|program| program.subcommand.clone()));
                words.extend(sources.iter().map(|path| paths::to_argument(path)));
                words.extend(["-o".to_owned(), paths::to_argument(&self.name)]);
                words.append(&mut self.arguments);
            }
        }
        self.arguments = words;
        self.inputs.extend(listed);
    }

    /// The words of `run` that might name a file which the rule does not list.
    pub fn possible_file_words(&self) -> Vec<String> {
        let Recipe::Run { arguments, .. } = &self.rule.recipe else { return Vec::new() };
        let depfile = self.depfile.as_deref().unwrap_or_default();
        let values = Values { output: &self.name, depfile, ..self.match_values() };
        arguments.iter().filter(|word| word.whole_slot().is_none()).map(|word| word.fill(&values)).collect()
    }

    /// What [`Self::found_outputs`] is, given its record.
    pub fn find_outputs(&self, record: Option<&Record>) -> Vec<String> {
        let mut found = Vec::new();
        for pattern in self.rule.output_patterns.iter().map(|pattern| pattern.path(&self.match_values())) {
            let written = record.into_iter().flat_map(|record| &record.outputs).map(|file| &file.path);
            let matches = Vec::from_iter(written.filter(|path| matches_output(&pattern, path)).cloned());
            let has_run = record.is_some_and(|record| matches!(record.status, Status::Built(_)));
            found.extend(if matches.is_empty() && !has_run { vec![pattern] } else { matches });
        }
        found.retain(|path| !self.outputs.contains(path));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The files that other rules may read.
    pub fn all_outputs(&self) -> impl Iterator<Item = &String> {
        self.outputs.iter().chain(&self.found_outputs)
    }

    pub fn is_tool(&self) -> bool {
        matches!(self.rule.recipe, Recipe::Tool { .. })
    }

    /// Whether it says what it read only once it has run.
    pub fn discovers_inputs(&self) -> bool {
        self.is_tool() || self.depfile.is_some()
    }

    /// Whether its `output` may be only the name from which a tool makes others.
    pub fn may_rename_output(&self) -> bool {
        self.is_tool() && self.rule.outputs.is_empty()
    }

    /// The paths that no other job may have: its outputs, its name and its depfile.
    pub fn claims(&self) -> impl Iterator<Item = &String> {
        let others = std::iter::once(&self.name).chain(&self.depfile);
        self.all_outputs().chain(others.filter(|path| !self.outputs.contains(path)))
    }

    fn words(&self) -> impl Iterator<Item = &String> {
        self.program.iter().map(|program| &program.name).chain(&self.arguments)
    }

    /// The hash of the command, its `env` and the outputs promised. It holds nothing of this machine or checkout.
    pub fn command_digest(&self) -> Digest {
        let mut bytes = Vec::with_capacity(TYPICAL_COMMAND_BYTES);
        bytes.extend((self.outputs.len() as u64).to_le_bytes());
        for word in self.outputs.iter().chain([self.depfile.as_ref().unwrap_or(&self.name)]).chain(self.words()) {
            bytes.extend(word.as_bytes());
            bytes.push(WORD_END);
        }
        blake3::hash(&postcard::to_extend(&self.rule.environment.keyed, bytes).expect("texts are plain data")).into()
    }

    /// The command for people to read.
    pub fn command_line(&self) -> String {
        let is_plain = |character: char| character.is_alphanumeric() || "-_=+./,:@%".contains(character);
        let quoted = |word: &String| match !word.is_empty() && word.chars().all(is_plain) {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
        self.words().map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// "rule `name` (file:line:column)", and the match where there is one.
    pub fn origin(&self) -> String {
        let matched = self.matched.as_ref().map(|(path, _)| format!(" for {path}")).unwrap_or_default();
        format!("rule `{}` ({}){matched}", self.rule.name, self.rule.place)
    }
}

/// Only the file's name is a pattern, since `{dir}` may have put any letters in its folder.
fn matches_output(pattern: &str, path: &str) -> bool {
    let (folder, name) = paths::split(path);
    let (wanted_folder, wanted_name) = paths::split(pattern);
    folder == wanted_folder && Glob::parse(wanted_name).ok().flatten().is_some_and(|glob| glob.match_of(name).is_some())
}

fn match_values(matched: Option<&(String, String)>) -> Values<'_> {
    matched.map_or_else(Values::default, |(input, dir)| Values { input, dir, ..Values::default() })
}

/// An option's words. The files that it names are added to `inputs` or `outputs`.
fn option_words(
    option: &ToolOption,
    description: &Description,
    values: &Values,
    inputs: &mut Vec<String>,
    outputs: &mut Vec<String>,
) -> Result<Vec<String>, String> {
    let specification = description.option(&option.key)?;
    let fill = |text: &str| option.templates[text].fill(values);
    // A switch that a variable sets arrives as text.
    let switch = option.value.as_str().filter(|_| specification.kind == OptionKind::Flag);
    let switch = switch.and_then(|text| fill(text).parse().ok()).map(Value::Boolean);
    specification.arguments(switch.as_ref().unwrap_or(&option.value), |text| {
        let word = fill(text);
        let Some(role) = specification.role_of(&word) else { return Ok(word) };
        option.templates[text].check_path()?;
        let folder = option.folder.as_deref().filter(|_| !std::path::Path::new(&word).has_root());
        let path = paths::normalize(&paths::join(folder.unwrap_or("."), &word));
        match role {
            PathRole::Input => inputs.push(path.clone()),
            PathRole::Output => outputs.push(path.clone()),
            PathRole::Cache => {}
        }
        Ok(path)
    })
}
