//! A full disk or a read-only folder loses nothing, and the error says why.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, Project, program};

const COPY: &str =
    "[[rule]]\nname = 'copy'\neach = 'src/*'\noutput = 'out/{stem}'\nrun = ['cp', '{input}', '{output}']";
const MIPS: &str = "a.png -o out/a.ktx2 --report out/a.json --depfile out/a.d";
const NOBODY: u32 = 65534;

fn project() -> Project {
    let project = Project::new();
    project.write("bake-rules/default.toml", COPY);
    project.write("bake-rules/budgets.toml", "[[budget]]\nfiles = 'src/*'\nmax-bytes = 100_000");
    project.write("src/a", "old");
    let mut random = fastrand::Rng::with_seed(1);
    let noise = image::RgbImage::from_fn(128, 128, |_, _| image::Rgb([(); 3].map(|()| random.u8(..))));
    noise.save(project.path("a.png")).unwrap();
    project
}

/// All that a folder holds, hidden files too.
fn contents(project: &Project, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(project.path(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Runs a command that may write no file of more than so many blocks of 512 bytes, which holds for root too.
fn with_room(project: &Project, blocks: u32, name: &str, options: &str) -> Outcome {
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -f {blocks} && exec \"$0\" {options}")).arg(program(name));
    Outcome::of(shell.current_dir(project.path("")).env("LC_ALL", "C"))
}

/// A command that is bound by permissions: root becomes another user, who gets the project and a copy of the program.
fn unprivileged(project: &Project, name: &str) -> impl Fn(&str) -> Outcome + use<> {
    let root = project.path("");
    let copy = project.path(name);
    // Were it written by this process, another test's child could hold it open, and it could not be started.
    Outcome::of(Command::new("cp").arg(program(name)).arg(&copy)).succeeds();
    let is_root = root.metadata().unwrap().uid() == 0;
    if is_root {
        Outcome::of(Command::new("chmod").args(["-R", "a+rX"]).arg(&root)).succeeds();
        chown(&root, Some(NOBODY), None).unwrap();
    }
    move |options| {
        let mut command = Command::new(&copy);
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Outcome::of(command.args(options.split_whitespace()).current_dir(&root))
    }
}

fn while_read_only(project: &Project, folder: &str, work: impl FnOnce() -> Outcome) -> Outcome {
    let set_mode = |mode| fs::set_permissions(project.path(folder), Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    let outcome = work();
    set_mode(0o755);
    outcome
}

#[test]
fn a_baker_without_room_keeps_the_old_files() {
    let project = project();
    with_room(&project, 1000, "bake-mips", MIPS).succeeds();
    let before = contents(&project, "out");
    with_room(&project, 16, "bake-mips", MIPS).fails(2, &["out/a.ktx2: cannot be written", "make room"]);
    assert_eq!(contents(&project, "out"), before);
}

#[test]
fn a_baker_replaces_nothing_if_one_of_its_folders_is_read_only() {
    let project = project();
    let mips = unprivileged(&project, "bake-mips");
    mips(&format!("{MIPS} --preview shown/a.png")).succeeds();
    let before = contents(&project, "out");
    for folder in ["out", "shown"] {
        while_read_only(&project, folder, || mips(&format!("{MIPS} --preview shown/a.png --format bc1")))
            .fails(2, &[&format!("{folder}/a."), "make its folder writable"]);
        assert_eq!(contents(&project, "out"), before);
    }
}

#[test]
fn a_bake_without_room_keeps_its_outputs_state_and_cache() {
    let project = project();
    project.line("bake --cache store").succeeds();
    project.write("src/a", [1; 100_000]);
    project.line("bake --cache store").succeeds();
    project.write("src/a", "old");
    project.line("bake --cache store").fails(0, &["1 from the cache"]);
    let before = contents(&project, "out");

    project.write("src/a", [1; 100_000]);
    for (blocks, cause) in [(0, ".state: cannot be written"), (16, "File too large")] {
        let said = with_room(&project, blocks, "bake", "--cache store").fails(1, &[cause]).stderr;
        assert!(!said.contains("the cache store"), "{said}");
        assert_eq!(contents(&project, "out"), before);
    }
    project.line("bake --cache store").fails(0, &["1 from the cache"]);
    project.line("bake").fails(0, &["nothing to do"]);
    assert_eq!(project.read("out/a"), [1; 100_000]);
    with_room(&project, 0, "bake", "--clean").fails(0, &["1 file removed"]);
}

#[test]
fn a_bake_names_a_read_only_folder_and_goes_on_without_a_read_only_cache() {
    let project = project();
    let bake = unprivileged(&project, "bake");
    while_read_only(&project, "", || bake("")).fails(2, &[".bake: cannot be written", "writable"]);
    bake("--cache store").succeeds();
    let before = contents(&project, "out");
    project.write("src/a", "new");
    while_read_only(&project, "out", || bake("")).fails(1, &["out/a: cannot be written", "writable"]);
    assert_eq!(contents(&project, "out"), before);
    while_read_only(&project, "store", || bake("--cache store/new"))
        .fails(0, &["the cache store/new cannot be written"]);
    assert_eq!(project.text("out/a"), "new");
}

#[test]
fn a_new_project_is_written_whole_or_not_at_all() {
    let project = Project::new();
    with_room(&project, 8, "bake", "--init").fails(2, &["cannot be written"]);
    assert!(contents(&project, "bake-rules").is_empty());
    project.line("bake --init").succeeds();
}

#[test]
fn a_report_that_standard_output_has_no_room_for_is_an_error() {
    let project = project();
    for (name, options) in [
        ("bake-mips", "a.png -o a.ktx2 --report -"),
        ("bake-mips", "--man"),
        ("bake", "--report -"),
        ("bake-check", "--report -"),
        ("bake-check", "inspect a.png"),
    ] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        Outcome::of(project.command(name).args(options.split(' ')).stdout(full))
            .fails(2, &["standard output: cannot be written"]);
    }
}

#[test]
fn a_reader_that_leaves_early_does_not_hide_a_failure() {
    let project = project();
    project.write("bake-rules/default.toml", COPY.replace("'cp'", "'false'"));
    let (_, closed) = std::io::pipe().unwrap();
    Outcome::of(project.command("bake").args(["--report", "-"]).stdout(closed)).fails(1, &["1 job failed"]);
}
