//! `bake` runs exactly the jobs that are out of date, whatever happened before.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::stand_ins::program::wait_until;
use super::stand_ins::{Baking, NOTHING, PROGRAMS, SHOUT_AND_JOIN, baked_project, kill_in_mid_job, project, stalled};

#[test]
fn a_touch_bakes_nothing_and_an_edit_that_hides_its_time_does() {
    let project = baked_project();
    let set_time = |time| File::options().write(true).open(project.path("src/a.txt")).unwrap().set_modified(time);
    let past = SystemTime::now() - Duration::from_secs(100);
    set_time(past).unwrap();
    // Long enough for the stamp to be trusted.
    std::thread::sleep(Duration::from_millis(50));
    assert_eq!(project.baked(""), NOTHING);
    for (text, age) in [("uno", 0), ("ein", 50)] {
        project.write("src/a.txt", text);
        set_time(past - Duration::from_secs(age)).unwrap();
        project.rebakes_because("src/a.txt changed");
        assert_eq!(project.text("out/all"), text.to_uppercase() + "TWO");
    }
}

#[test]
fn an_unchanged_output_stops_the_chain() {
    let project = baked_project();
    project.write("src/a.txt", "One");
    assert_eq!(project.baked(""), ["out/a.up"]);
}

#[test]
fn a_removed_sources_output_is_reported_kept_out_and_pruned() {
    let project = baked_project();
    project.write("src/c.TXT", "three");
    project.rebakes_because("out/c.up was added");
    project.remove("src/c.TXT");
    project.bake("--explain").fails(0, &["out/c.up was removed", "1 orphaned output"]);
    assert_eq!(project.text("out/all"), "ONETWO");
    project.bake("--prune").succeeds();
    assert!(!project.exists("out/c.up") && project.exists("out/a.up"));
    assert_eq!(project.bake("").succeeds().stderr, "");
}

#[test]
fn an_orphan_that_was_edited_is_the_users_file() {
    let project = baked_project();
    project.remove("src/b.txt");
    project.write("out/b.up", "mine");
    project.bake("").succeeds();
    assert_eq!(project.text("out/all"), "ONEMINE");
    project.bake("--clean").succeeds();
    assert!(project.exists("out/b.up") && !project.exists("out/a.up") && !project.exists("out/all"));
}

#[test]
fn an_input_edited_while_its_job_runs_is_baked_again_even_if_put_back() {
    let project = baked_project();
    project.write("src/a.txt", "racing");
    project.write(".do/edit", "src/a.txt");
    project.bake("").fails(0, &["src/a.txt changed while out/a.up was baking"]);
    project.write("src/a.txt", "racing");
    project.rebakes_because("src/a.txt changed during its last run");
}

#[test]
fn a_failed_job_leaves_the_old_output_and_is_tried_again() {
    let project = baked_project();
    project.write("src/a.txt", "bad");
    for _ in 0..2 {
        project
            .bake("")
            .fails(1, &["exit code 3", "this input is bad", "default.toml:8:1", "shout out/a.up src/a.txt"]);
        assert_eq!((project.ran(), project.text("out/a.up")), (vec!["out/a.up".to_owned()], "ONE".to_owned()));
    }
}

#[test]
fn success_without_an_output_is_a_failure_even_beside_an_old_one() {
    let project = baked_project();
    project.write("src/a.txt", "uno");
    project.write(".do/nothing", "");
    project.bake("").fails(1, &["did not write the file out/a.up"]);
    project.rebakes_because("its last run failed");
}

#[test]
fn a_bake_killed_in_mid_write_counts_for_nothing() {
    let project = baked_project();
    project.write("src/a.txt", "uno");
    kill_in_mid_job(&project, "");
    project.rebakes_because("its last run was interrupted");
    assert_eq!(project.text("out/all"), "UNOTWO");
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 3);
}

#[test]
fn a_bake_waits_for_the_job_that_a_killed_one_left_running() {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", "one")]);
    let mut killed = stalled(&project, &mut project.bake_command(""));
    killed.kill().unwrap();
    killed.wait().unwrap();
    project.ran();

    let mut next = project.bake_command("-q").spawn().unwrap();
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(project.ran(), NOTHING);
    project.remove(".stalled");
    assert!(next.wait().unwrap().success());
    assert_eq!(project.text("out/all"), "ONE");
}

#[test]
fn a_job_that_never_ends_delays_only_one_bake() {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", "one")]);
    let mut killed = stalled(&project, &mut project.bake_command(""));
    killed.kill().unwrap();
    killed.wait().unwrap();
    project.bake("").fails(0, &["still running"]);
    assert_eq!(project.bake("").succeeds().stderr, "");
    project.remove(".stalled");
}

#[test]
fn a_changed_command_program_or_output_is_noticed() {
    let project = baked_project();
    project.write("out/all", "damage");
    project.rebakes_because("out/all was changed after it was baked");
    project.remove("out/a.up");
    project.rebakes_because("out/a.up is missing");
    project.write("bake-rules/default.toml", SHOUT_AND_JOIN.replace(r#""{input}""#, r#""{input}", "--lower""#));
    project.rebakes_because("its command or options changed");

    let program = format!("shout{EXE_SUFFIX}");
    let copy_rule = format!("[[rule]]\nname = 'p'\noutput = 'p'\nrun = ['./{program}', 'p', 'src/a.txt']");
    project.write("bake-rules/default.toml", copy_rule);
    fs::copy(PROGRAMS.join(&program), project.path(&program)).unwrap();
    for _ in 0..2 {
        // A program that another test's child briefly holds open cannot be started.
        wait_until(|| project.bake("").code == 0);
        project.write(&program, [project.read(&program), vec![0]].concat());
        project.bake("-n").fails(0, &[&format!("because the program {program} changed")]);
    }
}

#[test]
fn damaged_state_means_baking_again() {
    let project = baked_project();
    let mut entries = fs::read_dir(project.path(".bake")).unwrap().map(|entry| entry.unwrap().path());
    let state = entries.find(|path| path.extension().is_some_and(|extension| extension == "state")).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        let mut bytes = fs::read(&state).unwrap();
        let offset = if round == 0 { 0 } else { random.usize(..bytes.len()) };
        if round % 2 == 0 {
            bytes[offset] ^= 0x55
        } else {
            bytes.truncate(offset)
        }
        fs::write(&state, bytes).unwrap();
        project.write("src/a.txt", round.to_string());
        project.bake("").succeeds();
        assert_eq!((project.text("out/all"), project.baked("").len()), (format!("{round}TWO"), 0));
    }
}

#[test]
fn awkward_names_give_the_same_bytes_at_any_thread_count_and_a_moved_project_stays_fresh() {
    let names = ["src/a b.txt", "src/'q' $HOME.txt", "src/é{stem}[1].txt", "src/-x.txt"];
    let [one, many] = ["-j 1", "-j 16"].map(|threads| {
        let project = project(SHOUT_AND_JOIN, &names.map(|name| (name, name)));
        assert_eq!(project.baked(threads).len(), 5);
        project
    });
    assert_eq!(one.text("out/all"), many.text("out/all"));
    fs::create_dir(one.path("moved")).unwrap();
    for name in ["src", "out", "bake-rules", ".bake"] {
        fs::rename(one.path(name), one.path("moved").join(name)).unwrap();
    }
    one.bake("-C moved").fails(0, &["nothing to do; 5 jobs up to date"]);
}
