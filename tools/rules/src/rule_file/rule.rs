//! One `[[rule]]`: what it may hold, and what is wrong with it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Error, Result};
use bakehouse_command::{PathRole, values};
use bakehouse_files::{Glob, TomlFile, text};

use toml::{Spanned, Value};

use super::environment::{CACHE_VARIABLES, Environment};
use super::raw::{RawRule, scalar_to_text};
use super::template::{Slot, Template, Values, Variables};
use crate::paths;
use crate::request::MAX_THREADS;

/// Launchers request memory in mebibytes.
const MIN_MEMORY_BYTES: u64 = 1 << 20;

/// One `[[rule]]`, with its variables filled in.
#[derive(Debug)]
pub struct Rule {
    pub name: String,
    /// `file:line:column`.
    pub place: String,
    pub each: Vec<String>,
    pub inputs: Vec<Template>,
    /// The files that its patterns skip.
    pub exclude: PathSet,
    /// The files that are not inputs although a word of `run` names them.
    pub untracked: PathSet,
    pub output: Option<Template>,
    pub outputs: Vec<Template>,
    /// The `outputs` with a `*`, which stand for files that are known only once a job has run.
    pub output_patterns: Vec<Template>,
    pub recipe: Recipe,
    pub environment: Environment,
    pub resources: Resources,
    /// Whether it is no mistake if `each` matches nothing.
    pub is_optional: bool,
    /// All variables, which the files that override its options may use.
    pub variables: Arc<Variables>,
    /// The variables on which the names of its outputs depend.
    pub naming_variables: Vec<String>,
}

/// Files, folders and patterns.
#[derive(Debug)]
pub struct PathSet(Vec<(String, Option<Glob>)>);

impl PathSet {
    fn of(templates: &[Template]) -> Result<Self> {
        let entry = |written: &str| Ok((paths::normalize(written), Glob::parse(written)?));
        templates.iter().filter_map(Template::constant).map(entry).collect::<Result<_>>().map(Self)
    }

    pub fn contains(&self, path: &str) -> bool {
        self.0.iter().any(|(written, glob)| match glob {
            Some(glob) => glob.match_of(path).is_some(),
            None => written == path || paths::below(written, path).is_some(),
        })
    }
}

/// Where and how a rule's jobs may run. None of it changes what they make.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// The rule's index among all rules.
    pub rule_index: usize,
    /// The index of its pool among all pools.
    pub pool: Option<usize>,
    pub cores: Option<usize>,
    pub memory_bytes: Option<u64>,
    pub stays_local: bool,
    pub is_cached: bool,
    pub shares_jobserver: bool,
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
#[derive(Clone, Debug)]
pub struct ToolOption {
    pub key: String,
    pub place: String,
    pub value: Value,
    /// The template of each text in `value`.
    pub templates: BTreeMap<String, Template>,
    /// Where its paths start, if not at the project's root.
    pub folder: Option<String>,
}

/// The variables in these templates, and in the options that name outputs.
fn find_naming_variables<'a>(templates: impl Iterator<Item = &'a Template>, recipe: &'a Recipe) -> Vec<String> {
    let options = if let Recipe::Tool { options, .. } = recipe { &options[..] } else { &[] };
    let output_options = options.iter().filter(|option| PathRole::of(&option.key) == PathRole::Output);
    let templates = templates.chain(output_options.flat_map(|option| option.templates.values()));
    templates.flat_map(|template| template.variables.clone()).collect()
}

/// Reads the rules of one file.
pub struct RuleParser<'a> {
    pub source: &'a TomlFile,
    pub variables: &'a Arc<Variables>,
}

impl RuleParser<'_> {
    fn place(&self, span: Range<usize>) -> String {
        self.source.place(span)
    }

    fn error(&self, span: Range<usize>, cause: impl std::fmt::Display) -> Error {
        self.source.error_at(span, cause)
    }

    /// `rule_index` is its index among all rules, and `pools` the names of all pools.
    pub fn parse_rule(&self, written: &Spanned<RawRule>, rule_index: usize, pools: &[&str]) -> Result<Rule> {
        let span = written.span();
        let written = written.get_ref();
        if written.name.get_ref().is_empty() {
            return Err(self.error(written.name.span(), "`name` is empty; give the rule one"));
        }
        let mut slots = Vec::new();
        let each = self.parse_patterns("each", written.each.as_ref(), &slots)?;
        if let Some(list) = &written.each {
            if each.is_empty() {
                return Err(self.error(list.span(), "`each` is empty; give it a pattern"));
            }
            slots.extend([Slot::Input, Slot::Stem, Slot::Ext, Slot::Dir]);
        }
        let inputs = self.parse_patterns("inputs", written.inputs.as_ref(), &slots)?;
        let output =
            written.output.as_ref().map(|path| self.parse_path(path.get_ref(), path.span(), &slots)).transpose()?;
        let outputs =
            self.parse_list("outputs", written.outputs.as_ref(), |path| Template::parse(path, self.variables, &slots))?;
        let (output_patterns, outputs): (Vec<_>, Vec<_>) =
            outputs.into_iter().partition(|path| path.fill(&Values::default()).contains('*'));
        self.check_output_patterns(written, &output_patterns)?;
        if output.is_none() && outputs.is_empty() {
            return Err(self.error(span, format!("rule `{}` makes nothing; give it an `output`", written.name)));
        }
        if output.is_some() || outputs.len() == 1 {
            slots.push(Slot::Output);
        }
        let recipe = match (&written.tool, &written.run) {
            (Some(tool), None) => self.parse_tool(written, tool, &slots)?,
            (None, Some(run)) => self.parse_run(written, run, slots)?,
            _ => return Err(self.error(span, format!("rule `{}` needs one of `tool` and `run`", written.name))),
        };
        let excluded = self.parse_patterns("exclude", written.exclude.as_ref(), &[])?;
        let naming_variables = find_naming_variables(
            each.iter().chain(&excluded).chain(&output).chain(&outputs).chain(&output_patterns),
            &recipe,
        );
        let untracked = self.parse_patterns("untracked", written.untracked.as_ref(), &[])?;
        if let (Some(list), Recipe::Tool { .. }) = (&written.untracked, &recipe) {
            return Err(self.error(list.span(), "`untracked` goes with `run`; a baker says what it reads"));
        }
        let path_set = |templates: &[Template]| PathSet::of(templates).map_err(|cause| self.error(span.clone(), cause));
        let each = each.iter().filter_map(Template::constant).map(str::to_owned).collect();
        Ok(Rule {
            name: written.name.to_string(),
            place: self.place(span.clone()),
            each,
            inputs,
            exclude: path_set(&excluded)?,
            untracked: path_set(&untracked)?,
            output,
            outputs,
            output_patterns,
            recipe,
            environment: self.parse_environment(written)?,
            resources: self.parse_resources(written, rule_index, pools)?,
            is_optional: written.optional,
            variables: self.variables.clone(),
            naming_variables,
        })
    }

    fn check_output_patterns(&self, written: &RawRule, patterns: &[Template]) -> Result<()> {
        let Some(list) = written.outputs.as_ref().filter(|_| !patterns.is_empty()) else { return Ok(()) };
        let has_wild_folder = |pattern: &Template| paths::split(&pattern.fill(&Values::default())).0.contains('*');
        if patterns.iter().any(has_wild_folder) {
            Err(self.error(list.span(), "in `outputs`, `*` stands only in a file's name; give each folder a pattern"))
        } else if written.tool.is_none() && written.depfile.is_none() {
            Err(self
                .error(list.span(), "with a `*` in `outputs`, the program must name its files; give it a `depfile`"))
        } else {
            Ok(())
        }
    }

    fn parse_environment(&self, written: &RawRule) -> Result<Environment> {
        let name = |name: &str, item: &Spanned<String>| {
            if name.is_empty() || name.contains(['=', '*', '$', ' ', '\0']) {
                Err(self.error(item.span(), r#"write a variable's whole name, such as "LANG", or in `env` "LANG=C""#))
            } else if CACHE_VARIABLES.iter().any(|secret| secret.eq_ignore_ascii_case(name)) {
                Err(self.error(item.span(), format!("no job gets {name}, which may hold the cache's credentials")))
            } else {
                Ok(name.to_owned())
            }
        };
        let keyed = |item: &Spanned<String>| {
            let text = self.parse_template(item.get_ref(), item.span(), &[])?.constant().unwrap_or_default().to_owned();
            if let Some((key, value)) = text.split_once('=') {
                return Ok((name(key, item)?, Some(value.to_owned())));
            }
            let key = name(&text, item)?;
            let value = std::env::var_os(&key).map(|value| value.into_string()).transpose();
            Ok((key, value.map_err(|_| self.error(item.span(), "this variable's value is not Unicode; change it"))?))
        };
        Ok(Environment {
            keyed: written.env.iter().map(keyed).collect::<Result<_>>()?,
            passed: written.pass_env.iter().map(|item| name(item.get_ref(), item)).collect::<Result<_>>()?,
        })
    }

    fn parse_resources(&self, written: &RawRule, rule_index: usize, pools: &[&str]) -> Result<Resources> {
        let pool = |name: &Spanned<String>| {
            let found = pools.iter().position(|pool| pool == name.get_ref());
            found.ok_or_else(|| self.error(name.span(), text::unknown("pool", name.get_ref(), pools.iter().copied())))
        };
        let cores = |count: &Spanned<u16>| match usize::from(*count.get_ref()) {
            count @ 1..=MAX_THREADS => Ok(count),
            _ => Err(self.error(count.span(), format!("`cores` is from 1 to {MAX_THREADS}"))),
        };
        let memory = |size: &Spanned<Value>| match scalar_to_text(size.get_ref()).map(|size| values::bytes(&size)) {
            Some(Ok(bytes)) if bytes >= MIN_MEMORY_BYTES => Ok(bytes),
            _ => Err(self.error(size.span(), "`memory` is a size of at least 1 MiB, such as \"4 GiB\"")),
        };
        Ok(Resources {
            rule_index,
            pool: written.pool.as_ref().map(pool).transpose()?,
            cores: written.cores.as_ref().map(cores).transpose()?,
            memory_bytes: written.memory.as_ref().map(memory).transpose()?,
            stays_local: written.local || written.jobserver,
            is_cached: written.cache != Some(false),
            shares_jobserver: written.jobserver,
        })
    }

    fn parse_tool(&self, written: &RawRule, tool: &Spanned<String>, slots: &[Slot]) -> Result<Recipe> {
        if let Some(depfile) = &written.depfile {
            return Err(self.error(depfile.span(), "a tool's depfile is handled for you; remove `depfile`"));
        } else if !slots.contains(&Slot::Output) {
            return Err(self.error(tool.span(), "a tool takes one -o; add `output` beside `outputs`"));
        } else if written.each.is_none() && written.inputs.is_none() {
            return Err(self.error(
                tool.span(),
                "a tool needs something to read; add `each` or `inputs`, or `inputs = []` if it has none",
            ));
        }
        let options = written
            .options
            .iter()
            .flatten()
            .map(|(key, value)| self.parse_option(key, value, slots))
            .collect::<Result<_>>()?;
        let name = self.parse_template(tool.get_ref(), tool.span(), &[])?.constant().unwrap_or_default().to_owned();
        Ok(Recipe::Tool { name, place: self.place(tool.span()), options })
    }

    pub fn parse_option(&self, key: &Spanned<String>, value: &Value, slots: &[Slot]) -> Result<ToolOption> {
        if matches!(key.get_ref().as_str(), "output" | "depfile") {
            return Err(self.error(key.span(), format!("the rule gives the tool its `{key}`; remove this option")));
        } else if key.get_ref() == "jobs" {
            return Err(self.error(key.span(), "bake shares out the threads; give the rule `cores` instead"));
        }
        let texts =
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str);
        let templates = texts
            .map(|text| Ok((text.to_owned(), self.parse_template(text, key.span(), slots)?)))
            .collect::<Result<_>>()?;
        Ok(ToolOption {
            key: key.to_string(),
            place: self.place(key.span()),
            value: value.clone(),
            templates,
            folder: None,
        })
    }

    fn parse_run(&self, written: &RawRule, run: &Spanned<Value>, mut slots: Vec<Slot>) -> Result<Recipe> {
        if written.options.is_some() {
            return Err(self.error(run.span(), "`options` are for a `tool`; put this program's arguments in `run`"));
        }
        let words: Option<Vec<String>> =
            run.get_ref().as_array().and_then(|words| words.iter().map(scalar_to_text).collect());
        let Some([program, arguments @ ..]) = words.as_deref() else {
            let cause = r#"`run` is a list of words, with no shell: ["program", "argument", ...]"#;
            return Err(self.error(run.span(), cause));
        };
        let depfile =
            written.depfile.as_ref().map(|path| self.parse_path(path.get_ref(), path.span(), &slots)).transpose()?;
        let program = self.parse_path(program, run.span(), &slots)?;
        slots.extend([Slot::Inputs, Slot::Outputs]);
        slots.extend(depfile.as_ref().map(|_| Slot::Depfile));
        let arguments =
            arguments.iter().map(|word| self.parse_template(word, run.span(), &slots)).collect::<Result<_>>()?;
        Ok(Recipe::Run { program, arguments, depfile })
    }

    /// One pattern or path, or a list of them.
    pub fn parse_patterns(&self, key: &str, written: Option<&Spanned<Value>>, slots: &[Slot]) -> Result<Vec<Template>> {
        self.parse_list(key, written, |pattern| Template::parse_pattern(pattern, self.variables, slots))
    }

    fn parse_list(
        &self,
        key: &str,
        written: Option<&Spanned<Value>>,
        parse: impl Fn(&str) -> Result<Template, String>,
    ) -> Result<Vec<Template>> {
        let Some(written) = written else { return Ok(Vec::new()) };
        let items = written.get_ref().as_array().map_or(std::slice::from_ref(written.get_ref()), Vec::as_slice);
        let path = |item: &Value| -> Result<Template, String> {
            let template = parse(item.as_str().ok_or_else(|| format!("`{key}` takes paths in quotes"))?)?;
            template.check_path().map(|()| template)
        };
        items.iter().map(|item| path(item).map_err(|cause| self.error(written.span(), cause))).collect()
    }

    fn parse_path(&self, written: &str, span: Range<usize>, slots: &[Slot]) -> Result<Template> {
        let template = self.parse_template(written, span.clone(), slots)?;
        template.check_path().map_err(|cause| self.error(span, cause))?;
        Ok(template)
    }

    fn parse_template(&self, written: &str, span: Range<usize>, slots: &[Slot]) -> Result<Template> {
        Template::parse(written, self.variables, slots).map_err(|cause| self.error(span, cause))
    }
}
