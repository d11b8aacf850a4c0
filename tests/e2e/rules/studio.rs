//! The runner in a studio: threads and pools, a farm, being killed, and watching.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use super::stand_ins::program::wait_until;
use super::stand_ins::{Baking, NOTHING, SHOUT_AND_JOIN, TOOL, project};
use crate::support::Project;

const LAUNCHER: &str = "[launcher.test]\nrun = ['shout', '--launch', '{rule}', '-c{cores}', '-m{memory}', '--']\n";

fn with_sources(rules: &str, count: usize, text: &str) -> Project {
    let project = project(rules, &[]);
    for number in 0..count {
        project.write(&format!("src/{number}.txt"), text);
    }
    project
}

/// The most threads that jobs had at one moment.
fn peak(project: &Project) -> i32 {
    let steps: Vec<i32> = project.text(".load").lines().map(|line| line.parse().unwrap()).collect();
    (1..=steps.len()).map(|count| steps[..count].iter().sum()).max().unwrap()
}

#[test]
fn jobs_share_the_threads_and_a_pool_holds_them_back() {
    for (more, count, allowed) in [
        ("", 9, 1..=4),
        ("", 1, 4..=4),
        ("cores = 3", 5, 3..=3),
        ("cores = 1\npool = 'big'\n[pools]\nbig = 1", 5, 1..=1),
    ] {
        let project = with_sources(&format!("{TOOL}{more}"), count, "busy");
        assert_eq!(project.baked("-j 4").len(), count);
        assert!(allowed.contains(&peak(&project)), "{more}: {}", peak(&project));
    }
}

#[cfg(unix)]
#[test]
fn two_bakes_under_make_share_its_jobserver() {
    use std::process::Command;

    use crate::rules::stand_ins::PROGRAMS;
    use crate::support::{Outcome, program};

    let project = Project::new();
    for home in ["a", "b"] {
        project.write(&format!("{home}/bake-rules/default.toml"), TOOL);
        for number in 0..6 {
            project.write(&format!("{home}/src/{number}.txt"), "busy");
        }
        std::os::unix::fs::symlink("../.load", project.path(&format!("{home}/.load"))).unwrap();
    }
    project.write("Makefile", format!(".PHONY: all a b\nall: a b\na b:\n\t+'{}' -C $@\n", program("bake").display()));
    let path = format!("{}:{}", PROGRAMS.display(), std::env::var("PATH").unwrap());
    let mut make = Command::new("make");
    make.arg("-j3")
        .current_dir(project.path(""))
        .env("PATH", path)
        .env_remove("MAKEFLAGS")
        .env_remove("CARGO_MAKEFLAGS");
    assert_eq!(Outcome::of(&mut make).succeeds().stderr, "");
    assert!(peak(&project) <= 3 && project.exists("b/out/5.up"));
}

#[test]
fn a_farm_gets_short_jobs_in_batches_with_their_needs_and_a_lost_one_again() {
    let project = with_sources(&format!("{LAUNCHER}{SHOUT_AND_JOIN}cores = 2\nmemory = '1.5 GiB'"), 40, "a");
    project.write(".do/lose", "");
    project.bake("--launcher test").fails(0, &["was lost on the farm; trying again", "41 jobs baked"]);
    let launches = project.text(".launches");
    assert!(launches.starts_with("shout -c2 -m1536\n") && launches.ends_with("join -c1\n"), "{launches}");
    assert_eq!((project.ran().len(), project.text("out/all")), (41, "A".repeat(40)));
    assert!(launches.lines().count() < 41 && !project.exists(".bake/farm"), "{launches}");
}

#[test]
fn a_farm_brings_back_a_failure_s_log_and_gives_up_on_a_job_that_is_always_lost() {
    let project = with_sources(&format!("{LAUNCHER}{SHOUT_AND_JOIN}"), 1, "bad");
    project.bake("--launcher test").fails(1, &["exit code 3", "this input is bad"]);
    project.write(".down", "");
    project.bake("--launcher test").fails(1, &["was lost on the farm", "node failure"]);
    assert_eq!((project.text(".launches").lines().count(), project.exists("out/0.up")), (4, false));
    project.bake("--launcher tset").fails(2, &["did you mean `test`?"]);

    let local = with_sources(&format!("{LAUNCHER}{TOOL}local = true"), 1, "a");
    assert!(local.baked("--launcher test").len() == 1 && !local.exists(".launches"));
}

#[test]
fn after_a_kill_at_any_of_200_moments_the_next_bake_gives_the_bytes_of_a_clean_one() {
    let rules = format!("{SHOUT_AND_JOIN}{}", TOOL.replace("out/{stem}.up", "parts/{stem}.up"));
    let project = with_sources(&rules, 4, "0");
    let mut random = fastrand::Rng::with_seed(9);
    let began = Instant::now();
    let mut texts = [0; 4];
    project.baked("--cache store");
    let length = began.elapsed();
    for round in 0..200 {
        for (number, text) in texts.iter_mut().enumerate() {
            *text = if random.bool() { round } else { random.usize(..3) };
            project.write(&format!("src/{number}.txt"), text.to_string());
        }
        let mut bake =
            project.bake_command("--cache store").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(length.mul_f64(random.f64()));
        bake.kill().unwrap();
        bake.wait().unwrap();
        project.baked("--cache store");
        assert_eq!(project.text("out/all"), texts.map(|text| text.to_string()).concat(), "round {round}");
        assert_eq!(
            [0, 1, 2, 3].map(|number| project.text(&format!("parts/{number}.up"))),
            texts.map(|text| text.to_string())
        );
    }
    assert_eq!(project.baked(""), NOTHING);
}

#[test]
fn watching_follows_edits_new_files_and_mended_rules_and_does_not_retry_a_failure() {
    struct Ended(std::process::Child);
    impl Drop for Ended {
        fn drop(&mut self) {
            self.0.kill().and_then(|()| self.0.wait()).unwrap();
        }
    }
    let project = with_sources(SHOUT_AND_JOIN, 1, "use more");
    project.write("more", "a");
    let log = fs::File::create(project.path(".said")).unwrap();
    let _bake = Ended(project.bake_command("--watch").stdout(Stdio::null()).stderr(log).spawn().unwrap());
    let becomes = |name: &str, text: &str| {
        wait_until(|| fs::read_to_string(project.path(name)).is_ok_and(|content| content.contains(text)))
    };
    becomes("out/all", "A");
    project.write("src/1.txt", "bad");
    becomes(".said", "this input is bad");
    std::thread::sleep(std::time::Duration::from_millis(900));
    assert!(project.text(".said").matches("this input is bad").count() <= 2);
    project.write("src/1.txt", "b");
    becomes("out/all", "AB");
    project.write("bake-rules/default.toml", "[[rule]");
    becomes(".said", "default.toml:1");
    project.write("bake-rules/default.toml", TOOL);
    project.write("more", "c");
    becomes("out/0.up", "C");
    project.write("more", "d");
    becomes("out/0.up", "D");
}
