//! `bake` removes only what it wrote, keeps what it replaces, and takes no orphan for a source.

use std::fs;

use super::stand_ins::{Baking, NOTHING, SHOUT_AND_JOIN, TOOL, baked_project, kept, kill_in_mid_job, project};
use crate::support::{Project, repository_file};

const JOIN: &str =
    "[[rule]]\nname = 'j'\ninputs = 'out/*.up'\noutput = 'joined'\nrun = ['shout', '{output}', '{inputs}']\n";

fn with_variable() -> Project {
    let rules = "[variables]\nout = 'out'\n[profile.other]\n[profile.small]\nout = 'out/small'\n".to_owned();
    project(&(rules + &SHOUT_AND_JOIN.replace("\"out/", "\"{out}/")), &[("src/a.txt", "one"), ("src/b.txt", "two")])
}

#[test]
fn a_hand_made_file_survives_a_clean_and_is_kept_when_a_job_or_the_cache_replaces_it() {
    let store = Project::new();
    for rules in [SHOUT_AND_JOIN, TOOL, SHOUT_AND_JOIN, TOOL] {
        let project = project(rules, &[("src/a.txt", "one"), ("out/a.up", "by hand")]);
        let cache = format!("--cache {}", store.path("").display());
        project.bake("--clean").fails(0, &["out/a.up is not removed", "0 files removed"]);
        let said = project.bake(&cache).succeeds().stderr;
        let copy = said.trim().rsplit_once("kept as ").unwrap().1;
        assert_eq!([project.text(copy), project.text("out/a.up")], ["by hand", "ONE"]);

        project.write("out/a.up", "edited");
        project.bake("--clean").succeeds();
        assert_eq!(project.text("out/a.up"), "edited");
        project.bake(&format!("{cache} --report r.json")).succeeds();
        assert!(project.json("r.json")["warnings"][0].as_str().unwrap().contains(".bake/kept/"));
        project.bake("--clean").succeeds();
        assert!(!project.exists("out/a.up") && kept(&project) == ["by hand", "edited"]);
    }
}

#[test]
fn nothing_is_kept_of_a_job_s_own_bytes_nor_of_those_that_stay() {
    let project = baked_project();
    project.write("src/a.txt", "uno");
    project.baked("--twice");
    fs::remove_dir_all(project.path(".bake")).unwrap();
    assert_eq!(project.bake("").succeeds().stderr, "");
    project.write("out/a.up", "edited");
    project.write("src/a.txt", "bad");
    project.bake("").fails(1, &[]);
    assert_eq!((project.text("out/a.up").as_str(), kept(&project).len()), ("edited", 0));

    project.remove("src/a.txt");
    project.bake("--prune").succeeds();
    assert_eq!(project.text("out/a.up"), "edited");
}

#[test]
fn an_edit_before_or_after_a_kill_survives_a_prune_and_a_half_written_file_is_no_source() {
    for rules in [SHOUT_AND_JOIN.to_owned(), format!("{TOOL}{JOIN}")] {
        let project = project(&rules, &[("src/a.txt", "one")]);
        project.baked("");
        project.write("out/a.up", "before");
        kill_in_mid_job(&project, "");
        project.write("out/a.up", "after");
        project.remove("src/a.txt");
        project.bake("--prune").succeeds();
        let mut texts = kept(&project);
        texts.extend(fs::read_to_string(project.path("out/a.up")));
        assert!(["before", "after"].iter().all(|text| texts.contains(&text.to_string())), "{texts:?}");
    }
    let project = baked_project();
    project.write("src/a.txt", "uno");
    kill_in_mid_job(&project, "");
    project.remove("src/a.txt");
    project.bake("").fails(0, &["1 orphaned output"]);
    assert_eq!(project.text("out/all"), "TWO");
    project.bake("--prune").succeeds();
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 2);
}

#[test]
fn a_file_at_a_depfile_s_path_or_at_one_that_only_a_baker_knows_is_kept() {
    let depfile = "[[rule]]\nname = 'r'\noutput = 'o'\ndepfile = 'd'\nrun = ['shout', 'o', 'a', '--depfile', 'd']\n";
    let levels = "[[rule]]\nname = 'm'\ninputs = 'a.png'\ntool = 'mips'\noutput = 'out/a.png'\n";
    let project = project(&format!("{depfile}{levels}"), &[("a", ""), ("d", "notes"), ("out/a_3.png", "painted")]);
    project.write("a.png", fs::read(repository_file("assets-src/particles/froth.png")).unwrap());
    project.bake("").fails(0, &["out/a_3.png held bytes"]);
    project.write("a.png", fs::read(repository_file("assets-src/particles/sparkle.png")).unwrap());
    assert_eq!(project.bake("").succeeds().stderr, "");
    assert_eq!(kept(&project), ["notes", "painted"]);
}

#[test]
fn what_other_variables_wrote_elsewhere_is_theirs_to_clean() {
    let project = with_variable();
    project.baked("");
    assert_eq!(project.bake("--set out=release").succeeds().stderr, "");
    project.bake("--clean").fails(0, &["3 files removed"]);
    assert_eq!(project.text("release/all"), "ONETWO");
    project.baked("--set out=out");
    project.bake("--set out=release --clean").fails(0, &["3 files removed"]);
    assert_eq!(project.baked(""), NOTHING);
}

#[test]
fn profiles_share_what_they_both_make_and_never_read_each_other_s_orphans() {
    let project = with_variable();
    project.baked("");
    assert_eq!(project.baked("--profile other"), NOTHING);
    project.write("src/c.txt", "three");
    project.baked("");
    project.remove("src/c.txt");
    project.baked("--profile other");
    assert!(project.text("out/all") == "ONETWO" && kept(&project).is_empty());

    let deep = project.text("bake-rules/default.toml").replace("{out}/*.up", "{out}/**/*.up");
    project.write("bake-rules/default.toml", deep);
    project.baked("--profile small");
    project.baked("");
    assert_eq!(project.text("out/all"), "ONETWO");
}

#[test]
fn another_rule_file_reads_outputs_only_while_they_are_made() {
    let project = project(TOOL, &[("src/a.txt", "one"), ("src/b.txt", "two"), ("join.toml", JOIN)]);
    project.write("named.toml", JOIN.replace("out/*.up", "out/b.up").replace("joined", "named"));
    project.baked("");
    project.baked("-f join.toml");
    assert_eq!(project.text("joined"), "ONETWO");
    project.remove("src/b.txt");
    project.baked("-f join.toml");
    assert_eq!(project.text("joined"), "ONE");
    project.bake("-f named.toml").fails(2, &["out/b.up would be read", "run `bake --prune`"]);
    project.write("bake-rules/default.toml", "[[rule]");
    project.bake("-f join.toml").fails(2, &["may be an orphan", "default.toml:1"]);
}

#[test]
fn a_folder_that_holds_another_profile_s_outputs_is_refused() {
    let project = with_variable();
    let bundle = "[[rule]]\nname = 'b'\ninputs = '{out}'\noutput = '{out}.zip'\nrun = ['shout', '{output}', '{out}']\n";
    project.write("bake-rules/default.toml", project.text("bake-rules/default.toml") + bundle);
    project.baked("");
    project.baked("--profile small");
    project.bake("").fails(2, &["out holds out/small", "another profile"]);
}

#[test]
fn what_a_removed_profile_left_is_reported_and_pruned_but_not_cleaned() {
    let project = with_variable();
    project.baked("--profile small");
    project.baked("--set out=release");
    project.remove("src/b.txt");
    project.bake("--set out=release").fails(0, &["`bake --set out=release --prune`"]);
    project.write("out/small/all", "edited");
    project.write("bake-rules/default.toml", SHOUT_AND_JOIN);
    project.bake("").fails(0, &["2 orphaned outputs", "out/small/a.up"]);
    project.bake("--clean").fails(0, &["2 files removed"]);
    project.bake("--prune").fails(0, &["2 files removed"]);
    assert!(project.exists("out/small/all") && !project.exists("out/small/a.up") && project.exists("release/a.up"));
}

#[cfg(unix)]
#[test]
fn a_target_of_a_depfile_is_the_job_s_only_once_the_job_has_written_it() {
    let rule = "[[rule]]\nname = 'r'\noutput = 'o'\ndepfile = 'd'\nrun = ['sh', 'job.sh']\n";
    let job = "echo > o; test -e index || echo > index; echo 'o index: job.sh' > d";
    let project = project(rule, &[("job.sh", job), ("index", "by hand")]);
    project.baked("--cache store");
    project.bake("--clean").fails(0, &["1 file removed"]);
    assert_eq!(project.text("index"), "by hand");

    project.remove("index");
    project.baked("--cache store");
    project.write("job.sh", format!("{job}\n"));
    project.baked("");
    project.bake("--clean").fails(0, &["2 files removed"]);
}

#[cfg(target_os = "linux")]
#[test]
fn sigterm_ends_a_shell_s_children_too_and_puts_the_old_output_back() {
    let rule = "[[rule]]\nname = 'r'\noutput = 'o'\nrun = ['sh', '-c', 'shout o a; true']\n";
    let project = project(rule, &[("a", ""), ("o", "old")]);
    let mut bake = super::stand_ins::stalled(&project, &mut project.bake_command(""));
    assert!(std::process::Command::new("sh").args(["-c", &format!("kill {}", bake.id())]).status().unwrap().success());
    bake.wait().unwrap();
    assert_eq!(project.text("o"), "old");
}

#[test]
fn a_rule_that_moved_to_another_file_leaves_no_orphans() {
    let project = project(&format!("{TOOL}{JOIN}"), &[("src/a.txt", "one"), ("moved.toml", TOOL)]);
    project.baked("");
    project.baked("-f moved.toml");
    project.write("bake-rules/default.toml", JOIN);
    project.bake("--prune").fails(0, &["0 files removed"]);
    assert_eq!(project.baked(""), NOTHING);
}

/// That release wrote the state for [`TOOL`], with the sources "one" and "two".
#[test]
fn the_state_of_release_0_1_0_still_says_which_files_are_outputs() {
    let project = project(&format!("{TOOL}{JOIN}"), &[("src/a.txt", "uno"), ("out/a.up", "ONE"), ("out/b.up", "TWO")]);
    project.write(".bake/a488e41bbf43552f.state", fs::read(repository_file("tests/data/release-0.1.0.state")).unwrap());
    project.bake("").fails(0, &["1 orphaned output", "out/b.up"]);
    assert!(project.text("joined") == "UNO" && kept(&project).is_empty());
    project.bake("--clean").fails(0, &["3 files removed"]);
}

#[test]
fn no_report_replaces_what_is_read_or_made_under_any_name() {
    let project = project(TOOL, &[("src/a.txt", "use more"), ("src/b.txt", ""), ("more", "m"), ("notes", "mine")]);
    project.write("bake-rules/budgets.toml", "[[budget]]\nfiles = 'sized'\nmax-bytes = 9");
    project.write("sized", "s");
    project.write("bake-rules/never-baked.toml", JOIN.replace("out/*.up", "by-hand"));
    project.write("by-hand", "h");
    project.bake("--html out/a.up").fails(2, &["out/a.up: a rule makes this"]);
    project.line("bake-check --save-baseline base.json").succeeds();
    project.baked("");
    fs::hard_link(project.path("more"), project.path("alias")).unwrap();
    let check = |option: &str, file: &str| project.run("bake-check", &["--baseline", "base.json", option, file]);
    for file in ["out/a.up", "./out/../src/a.txt", "more", "alias", "bake-rules/default.toml"] {
        let before = project.read(file);
        project.bake(&format!("out/b.up --html {file}")).fails(2, &["never overwritten"]);
        check("--report", file).fails(2, &["never overwritten"]);
        check("--save-baseline", file).fails(2, &["never overwritten"]);
        assert_eq!(project.read(file), before);
    }
    for file in ["sized", "base.json", "bake-rules/budgets.toml", "bake-rules/never-baked.toml", "by-hand"] {
        check("--junit", file).fails(2, &["never overwritten"]);
    }
    for _ in 0..2 {
        project.baked("--html notes --report r.json");
    }
    assert_eq!(kept(&project), ["mine"]);
}

#[test]
fn the_checker_gives_the_runner_s_refusal_as_its_own_error() {
    let project = project(TOOL, &[("src/a.txt", "")]);
    project.write("bake-rules/budgets.toml", "[[budget]]\nfiles = 'bake-rules/default.toml'\nmax-bytes = 999");
    project.baked("");
    let outcome = project.line("bake-check --report out/a.up").fails(2, &[]);
    assert_eq!(
        outcome.stderr,
        "error: out/a.up: a rule makes this, and it is never overwritten; choose another name\n"
    );
}

#[test]
fn a_check_may_be_a_rule_s_job() {
    let rule =
        "[[rule]]\nname = 'c'\ninputs = 'a'\noutput = 'r.json'\nrun = ['bake-check', 'b.toml', '--report', '{output}']";
    let project = project(rule, &[("a", ""), ("b.toml", "[[budget]]\nfiles = 'a'\nmax-bytes = 9")]);
    project.baked("");
    assert_eq!(project.json("r.json")["passed"], true);
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn an_input_that_is_an_output_through_a_link_is_refused() {
        let copy = TOOL.replace(".up", ".txt");
        for (target, link, rules) in [
            ("out", "src", copy.clone()),
            ("../out/a.txt", "src/a.txt", copy.clone()),
            ("out", "src", copy.replace("each = 'src/*.txt'", "inputs = 'src/a.txt'").replace("{stem}", "a")),
        ] {
            let project = project(&rules, &[("out/a.txt", "source")]);
            fs::create_dir_all(project.path(link).parent().unwrap()).unwrap();
            symlink(target, project.path(link)).unwrap();
            for options in ["", "--clean"] {
                project.bake(options).fails(2, &["src/a.txt leads through a link to out/a.txt"]);
            }
            assert_eq!(project.text("out/a.txt"), "source");
        }
    }

    #[test]
    fn a_link_to_an_output_waits_for_it_and_a_linked_output_folder_is_no_mistake() {
        let project =
            project(&(JOIN.replace("out/*.up", "latest/a.up") + TOOL), &[("src/a.txt", "one"), ("disk/b", "")]);
        symlink("disk", project.path("out")).unwrap();
        symlink("out", project.path("latest")).unwrap();
        for text in ["ONE", "TWO"] {
            project.write("src/a.txt", text);
            project.baked("j");
            assert_eq!(project.text("joined"), text);
        }
        project.write("bake-rules/default.toml", JOIN.replace("out/", "latest/") + TOOL);
        project.bake("").fails(2, &["latest/a.up leads through a link to out/a.up"]);
    }

    #[test]
    fn a_broken_link_is_an_error_and_orphans_nothing() {
        for (link, each) in
            [("src", "src/*.txt"), ("src/a.txt", "src/*.txt"), ("src", "**/*.txt"), ("src", "src/a.txt")]
        {
            let project = project(&TOOL.replace("src/*.txt", each), &[("src/a.txt", "one")]);
            project.baked("");
            fs::rename(project.path(link), project.path(".unmounted")).unwrap();
            symlink("nowhere", project.path(link)).unwrap();
            project.bake("").fails(2, &[&format!("{link}: this link to nowhere is broken")]);
            project.bake("--prune");
            assert!(project.exists("out/a.up"));
        }
        let unrelated = project(TOOL, &[("src/a.txt", "one")]);
        symlink("nowhere", unrelated.path("src/notes.md")).unwrap();
        unrelated.baked("");
    }
}
