//! The commands under GNU make: its dry runs, its jobserver, and its reading of depfiles.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use super::stand_ins::program::wait_until;
use super::stand_ins::{Baking, PROGRAMS, SHOUT_AND_JOIN, baked_project, kept, project, stalled};
use crate::support::{Outcome, Project, program};

fn make(project: &Project, options: &str) -> Command {
    let folders = [PROGRAMS.display().to_string(), program("").display().to_string(), std::env::var("PATH").unwrap()];
    let mut make = Command::new("make");
    make.args(options.split_whitespace()).current_dir(project.path("")).env("PATH", folders.join(":"));
    make.env_remove("MAKEFLAGS").env_remove("CARGO_MAKEFLAGS");
    make
}

fn terminate(process_id: &str) {
    Outcome::of(Command::new("sh").args(["-c", "kill $0", process_id.trim()])).succeeds();
}

#[test]
fn make_s_dry_runs_bake_nothing() {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", "one")]);
    project.write("Makefile", ".PHONY: all one\nall:\n\t+bake --html r.html\none:\n\t+bake-mips a.png -o a.ktx2\n");
    image::RgbImage::new(4, 4).save(project.path("a.png")).unwrap();
    Outcome::of(&mut make(&project, "-n -j2 all one")).fails(0, &["2 jobs would run"]);
    Outcome::of(&mut make(&project, "-t all one")).succeeds();
    Outcome::of(&mut make(&project, "-q")).fails(1, &[]);
    assert!(["out", ".bake", "r.html", "a.ktx2"].iter().all(|name| !project.exists(name)));
    Outcome::of(&mut make(&project, "--no-print-directory all one")).succeeds();
    Outcome::of(&mut make(&project, "-q")).succeeds();
    assert!(project.exists("out/all") && project.exists("a.ktx2"));
}

#[test]
fn a_terminated_bake_puts_the_old_output_back() {
    let project = baked_project();
    project.write("src/a.txt", "uno");
    let mut bake = stalled(&project, &mut project.bake_command(""));
    terminate(&bake.id().to_string());
    assert_eq!(bake.wait().unwrap().signal(), Some(15));
    assert_eq!(project.text("out/a.up"), "ONE");
    project.baked("");
    assert!(kept(&project).is_empty());
}

#[test]
fn a_terminated_command_returns_its_tokens() {
    // The baker waits for a writer to open the pipe that it reads.
    for (command, is_busy) in [("bake", ".stalled"), ("bake-mips pipe.png -o a.ktx2", ".opened")] {
        let project = project(&format!("{SHOUT_AND_JOIN}cores = 3"), &[("src/a.txt", "one"), (".do/stall", "")]);
        Outcome::of(Command::new("mkfifo").arg(project.path("pipe.png"))).succeeds();
        project.write("Makefile", format!("all:\n\t+echo $$$$ > id; exec {command}\n"));
        let log = File::create(project.path("log")).unwrap();
        let mut make = make(&project, "-s -j4").stderr(log).spawn().unwrap();
        let _pipe = (command != "bake")
            .then(|| File::create(project.path("pipe.png")).inspect(|_| project.write(".opened", "")));
        wait_until(|| project.exists(is_busy));
        terminate(&project.text("id"));
        assert!(!make.wait().unwrap().success());
        assert!(!project.text("log").contains("jobserver"), "{}", project.text("log"));
    }
}

fn age(project: &Project, name: &str, seconds: u64) {
    File::open(project.path(name)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
}

fn is_up_to_date(project: &Project) -> bool {
    let outcome = Outcome::of(&mut make(project, "-rq"));
    assert!(outcome.code < 2, "{}", outcome.stderr);
    outcome.code == 0
}

#[test]
fn make_follows_a_depfile_s_awkward_names_and_goes_on_when_one_is_deleted() {
    for name in ["a=b", "a;b", "a|b", "a[1]", "a(1).toml", "a b#c$d:e", "a%b", "a*b", "a?b", "a\tb", "é&,\""] {
        let project = Project::new();
        project.write("Makefile", "out/a.ktx2:\n\tfalse\ninclude out/a.d\n");
        project.write(name, "");
        image::RgbImage::new(4, 4).save(project.path("a.png")).unwrap();
        project.run("bake-mips", &["a.png", "-o", "out/a.ktx2", "--depfile", "out/a.d", "--config", name]).succeeds();
        age(&project, "a.png", 30);
        age(&project, name, 30);
        age(&project, "out/a.ktx2", 20);
        for namesake in ["a1", "axb"] {
            project.write(namesake, "");
        }
        assert!(is_up_to_date(&project), "{name}");
        age(&project, name, 10);
        assert!(!is_up_to_date(&project), "{name}");
        project.remove(name);
        assert!(!is_up_to_date(&project), "{name}");
    }
}

#[test]
fn make_follows_a_folder_whose_name_ends_in_a_bracket() {
    let project = Project::new();
    project.write("Makefile", "out/a.ktx2:\n\tfalse\ninclude a.d\n");
    project.write("art (1)/a.png", "");
    image::RgbImage::new(4, 4).save(project.path("art (1)/a.png")).unwrap();
    project.run("bake-mips", &["art (1)", "-o", "out", "--depfile", "a.d"]).succeeds();
    assert!(is_up_to_date(&project));
    std::thread::sleep(Duration::from_millis(30));
    project.write("art (1)/b.png", "");
    assert!(!is_up_to_date(&project));
}

#[test]
fn make_notices_a_missing_file_that_is_added() {
    for output in ["out/hut.glb", "set/art/hut.glb"] {
        let project = Project::new();
        project.write("Makefile", format!("{output}:\n\tfalse\ninclude out/hut.d\n"));
        project.write("set/art/hut.obj", "mtllib my hut.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 1\nf 1 2 3\n");
        fs::create_dir(project.path("out")).unwrap();
        project
            .line(&format!("bake-impostor set/art/hut.obj -o {output} --atlas 64 --pixels 8 --depfile out/hut.d"))
            .succeeds();
        assert!(is_up_to_date(&project), "{}", project.text("out/hut.d"));
        std::thread::sleep(Duration::from_millis(30));
        project.write("set/art/my hut.mtl", "");
        age(&project, "set/art/my hut.mtl", 1000);
        assert!(!is_up_to_date(&project), "{}", project.text("out/hut.d"));
    }
}
