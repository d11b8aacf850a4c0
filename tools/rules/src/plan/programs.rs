//! Finds programs, beside `bake` and then on PATH, and asks each baker what it is.

use std::env;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use bakehouse_command::Description;
use bakehouse_files::text;
use foldhash::HashMap;

use crate::paths;
use crate::rule_file::environment::Environment;
use crate::rule_file::rule::{Recipe, Rule};

/// What a job starts.
#[derive(Debug)]
pub struct Program {
    /// As the rule names it, which is the same on every machine.
    pub name: String,
    /// Where it is on this machine.
    pub path: String,
    /// The second word of a `tool`.
    pub subcommand: Option<String>,
    /// Set for a baker.
    pub description: Option<Description>,
}

/// The programs that the rules name without a folder. One that is not installed is absent.
#[derive(Debug)]
pub struct Programs {
    tools: HashMap<String, Arc<Program>>,
    others: HashMap<String, Arc<Program>>,
}

impl Programs {
    /// Finds every rule's program, and checks its `options` against the tool's.
    pub fn find(rules: &[Rule]) -> Result<Self> {
        let mut tools = HashMap::default();
        let mut others = HashMap::default();
        for rule in rules {
            match &rule.recipe {
                Recipe::Tool { name, place, options } => {
                    if !tools.contains_key(name) {
                        let program = describe(name, &rule.environment).with_context(|| place.clone())?;
                        tools.insert(name.clone(), Arc::new(program));
                    }
                    for (option, description) in options.iter().zip(tools[name].description.iter().cycle()) {
                        description.option(&option.key).map_err(|cause| anyhow!("{}: {cause}", option.place))?;
                    }
                }
                Recipe::Run { program, .. } => {
                    let name = program.constant().filter(|name| !others.contains_key(*name));
                    others.extend(name.and_then(find_installed).map(|found| (found.name.clone(), Arc::new(found))));
                }
            }
        }
        Ok(Self { tools, others })
    }

    /// The baker of a rule's `tool`.
    pub fn tool(&self, name: &str) -> Option<Arc<Program>> {
        self.tools.get(name).cloned()
    }

    /// The program that a `run` begins with. One with a folder need not exist yet, since a rule may make it.
    pub fn other(&self, written: &str) -> Option<Arc<Program>> {
        if is_path(written) {
            let name = paths::normalize(written);
            // So that one rule names `./tool` on every system.
            let suffixed = Some(name.clone() + EXE_SUFFIX).filter(|path| *path != name && Path::new(path).is_file());
            let path = suffixed.unwrap_or_else(|| name.clone());
            return Some(Arc::new(Program { name, path, subcommand: None, description: None }));
        }
        self.others.get(written).cloned().or_else(|| find_installed(written).map(Arc::new))
    }
}

pub fn is_path(program: &str) -> bool {
    program.contains(['/', '\\'])
}

fn search_folders() -> Vec<PathBuf> {
    let own = env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
    own.into_iter().chain(env::var_os("PATH").iter().flat_map(env::split_paths)).collect()
}

/// Finds a program that is named without a folder.
pub fn find_installed(name: &str) -> Option<Program> {
    let endings: &[&str] = match (cfg!(windows), name.contains('.')) {
        (false, _) => &[""],
        // A file without an extension is some Unix shell's script there.
        (true, false) => &[".exe", ".cmd", ".bat"],
        (true, true) => &[".exe", ".cmd", ".bat", ""],
    };
    let files = |folder: PathBuf| endings.iter().map(move |ending| folder.join(format!("{name}{ending}")));
    let path =
        search_folders().into_iter().filter(|_| !is_path(name)).flat_map(files).find(|path| is_executable(path))?;
    Some(Program { name: name.to_owned(), path: path.to_str()?.to_owned(), subcommand: None, description: None })
}

fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

fn describe(tool: &str, environment: &Environment) -> Result<Program> {
    let (tool, subcommand) = tool.split_once(' ').map_or((tool, None), |(tool, word)| (tool, Some(word.to_owned())));
    let program = find_installed(&format!("bake-{tool}")).ok_or_else(|| {
        let known = installed_tools();
        let unknown = text::unknown("tool", tool, known.iter().map(String::as_str));
        anyhow!("{unknown} (bake-{tool} is neither beside bake nor on PATH)")
    })?;
    let mut command = Command::new(&program.path);
    environment.apply(&mut command);
    let answer = command.args(&subcommand).arg("--describe").stdin(Stdio::null()).output();
    let answer = answer.with_context(|| format!("{}: cannot be started", program.path))?;
    let description = serde_json::from_slice(&answer.stdout).ok().filter(|_| answer.status.success());
    let description = description.ok_or_else(|| match &subcommand {
        Some(word) => anyhow!("bake-{tool} has no subcommand `{word}`; see its --help"),
        None => anyhow!("{} does not answer --describe as a baker does; call it with `run`", program.path),
    })?;
    Ok(Program { subcommand, description: Some(description), ..program })
}

/// Every baker that is installed, by its name as a `tool`.
pub fn describe_bakers() -> Vec<(String, Description)> {
    let description = |tool: &str| describe(tool, &Environment::default()).ok()?.description;
    installed_tools().into_iter().filter_map(|tool| Some((tool.clone(), description(&tool)?))).collect()
}

fn installed_tools() -> Vec<String> {
    let entries = search_folders().into_iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let tool = |path: PathBuf| {
        let name = path.file_stem()?.to_str()?.strip_prefix("bake-")?;
        is_executable(&path).then(|| name.to_owned())
    };
    let mut tools: Vec<String> = entries.filter_map(|entry| tool(entry.path())).collect();
    tools.sort();
    tools.dedup();
    tools
}
