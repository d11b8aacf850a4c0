//! A project with a rule file, and with the stand-in programs on its PATH.

#[expect(dead_code, reason = "it is built on its own, and is a module here so that it is linted")]
pub mod program;

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use crate::support::{Outcome, Project, repository_file};

pub const SHOUT_AND_JOIN: &str = r#"
[[rule]]
name = "join"
inputs = ["out/*.up"]
output = "out/all"
run = ["shout", "{output}", "{inputs}"]

[[rule]]
name = "shout"
each = "src/*.txt"
output = "out/{stem}.up"
run = ["shout", "{output}", "{input}"]
"#;

/// A rule for the stand-in baker.
pub const TOOL: &str = "[[rule]]\nname = 'fake'\neach = 'src/*.txt'\ntool = 'fake'\noutput = 'out/{stem}.up'\n";

pub const NOTHING: [&str; 0] = [];

/// The folder of the stand-in programs, which are built once for each version of their source.
pub static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = repository_file("tests/e2e/rules/stand_ins/program.rs");
    let scratch = std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let folder = scratch.join(format!("stand-in-{:.16}", blake3::hash(&fs::read(&source).unwrap()).to_hex()));
    if !folder.exists() {
        let building = tempfile::tempdir_in(scratch).unwrap();
        let program = |name: &str| building.path().join(format!("{name}{EXE_SUFFIX}"));
        // Under Wine no compiler can be run, so `make windows` builds the program beforehand.
        if let Some(built) = env::var_os("STAND_IN_PROGRAM") {
            fs::copy(built, program("shout")).unwrap();
        } else {
            let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
            Outcome::of(rustc.args(["--edition=2024", "-Cstrip=symbols", "-o"]).arg(program("shout")).arg(source))
                .succeeds();
        }
        fs::hard_link(program("shout"), program("bake-fake")).unwrap();
        // Another test program may have been quicker.
        assert!(fs::rename(building.path(), &folder).is_ok() || folder.exists());
    }
    folder
});

pub fn project(rules: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write("bake-rules/default.toml", rules);
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

/// [`SHOUT_AND_JOIN`] with two sources, baked.
pub fn baked_project() -> Project {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", "one"), ("src/b.txt", "two")]);
    assert_eq!(project.baked(""), ["out/a.up", "out/all", "out/b.up"]);
    project
}

/// Every file below a folder, hidden ones too, by its path from there.
pub fn files_below(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(files_below(&entry.path()).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        } else {
            files.extend(fs::read(entry.path()).ok().map(|bytes| (name, bytes)));
        }
    }
    files
}

/// The texts that have been kept under `.bake`, sorted.
pub fn kept(project: &Project) -> Vec<String> {
    let copies = files_below(&project.path(".bake/kept")).into_values();
    let mut texts: Vec<String> = copies.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    texts.sort();
    texts
}

/// Starts a bake, and gives it once its first job has written half of an output and waits.
pub fn stalled(project: &Project, command: &mut Command) -> Child {
    project.write(".do/stall", "");
    let bake = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    program::wait_until(|| project.exists(".stalled"));
    bake
}

/// Kills a bake in the middle of its first job.
pub fn kill_in_mid_job(project: &Project, options: &str) {
    let mut bake = stalled(project, &mut project.bake_command(options));
    bake.kill().unwrap();
    bake.wait().unwrap();
    project.remove(".stalled");
    // The job outlives its bake, and holds this file until it ends: by a lock, or on Windows by its share mode.
    let open = || fs::File::options().write(true).open(project.path(".bake/jobs"));
    program::wait_until(|| open().is_ok_and(|file| file.try_lock().is_ok()));
}

pub trait Baking {
    /// `bake` with options that hold no spaces.
    fn bake_command(&self, options: &str) -> Command;
    /// The outputs of the jobs that have run since the last call, sorted.
    fn ran(&self) -> Vec<String>;
    fn remove(&self, name: &str);

    fn bake(&self, options: &str) -> Outcome {
        Outcome::of(&mut self.bake_command(options))
    }

    /// Bakes with success, and gives what ran.
    #[track_caller]
    fn baked(&self, options: &str) -> Vec<String> {
        self.ran();
        self.bake(options).succeeds();
        self.ran()
    }

    /// Bakes for this reason, after which there is nothing to do.
    #[track_caller]
    fn rebakes_because(&self, reason: &str) {
        self.bake("--explain").fails(0, &[&format!("because {reason}")]);
        assert_eq!(self.baked(""), NOTHING);
    }
}

impl Baking for Project {
    fn bake_command(&self, options: &str) -> Command {
        let mut command = self.command("bake");
        let others = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([PROGRAMS.clone()].into_iter().chain(env::split_paths(&others))).unwrap();
        command.args(options.split_whitespace()).env("PATH", path);
        command
    }

    fn ran(&self) -> Vec<String> {
        let log = fs::read_to_string(self.path(".log")).unwrap_or_default();
        self.write(".log", "");
        let mut outputs: Vec<String> = log.lines().map(str::to_owned).collect();
        outputs.sort();
        outputs
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }
}
