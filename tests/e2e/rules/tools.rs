//! `bake` with bakers: their options, and the inputs and outputs that only their depfiles reveal.

use super::stand_ins::{Baking, NOTHING, project};

fn rule(keys: &str) -> String {
    format!("[[rule]]\nname = 'fake'\ntool = 'fake'\noutput = 'out/a.glb'\n{keys}\n")
}

const BUNDLE: &str = "[[rule]]\nname = 'all'\ninputs = 'out/*.glb'\noutput = 'all'\nrun = ['shout', 'all', '{inputs}']";

#[test]
fn a_file_that_only_the_source_refers_to_is_an_input() {
    let run = "[[rule]]\nname = 'r'\neach = '*.gltf'\noutput = 'a.o'\ndepfile = '{output}.d'\n\
               run = ['shout', '{output}', '{input}', '--depfile', '{depfile}']";
    for rules in [&rule("each = '*.gltf'"), run] {
        let project = project(rules, &[("a.gltf", "use old $ wall.png"), ("old $ wall.png", "red")]);
        project.rebakes_because("it has not been baked here");
        project.write("old $ wall.png", "blue");
        project.rebakes_because("old $ wall.png changed");
        project.write("a.gltf", "plain");
        project.remove("old $ wall.png");
        project.rebakes_because("a.gltf changed");
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_was_once_read_and_is_now_unreadable_stops_no_job() {
    let project = project(&rule("each = '*.gltf'"), &[("a.gltf", "use b.png"), ("b.png", "red")]);
    project.baked("");
    project.write("a.gltf", "plain");
    project.remove("b.png");
    std::os::unix::fs::symlink("b.png", project.path("b.png")).unwrap();
    project.rebakes_because("a.gltf changed");
}

#[test]
fn a_discovered_input_edited_during_the_first_run_is_noticed() {
    let project =
        project(&rule("each = '*.gltf'"), &[("a.gltf", "use b.png"), ("b.png", "red"), (".do/edit", "b.png")]);
    project.bake("").succeeds();
    project.rebakes_because("b.png changed during its last run");
    assert_eq!(project.text("out/a.glb"), "EDITED");
}

#[test]
fn frames_are_followed_in_a_folder_and_by_a_pattern() {
    for input in ["sim", "sim/w_####.ply"] {
        let project = project(&rule(&format!("inputs = ['{input}']")), &[("sim/w_1.ply", "a"), ("sim/notes", "")]);
        project.rebakes_because("it has not been baked here");
        project.write("sim/w_2.ply", "b");
        project.rebakes_because("sim/w_2.ply was added");
        project.write("sim/w_2.ply", "c");
        project.rebakes_because("sim/w_2.ply changed");
        project.remove("sim/w_1.ply");
        project.rebakes_because("sim/w_1.ply was removed");
        project.write("sim/notes", "never read");
        project.write("sim/.DS_Store", "");
        assert_eq!((project.baked("").len(), project.text("out/a.glb")), (0, "C".to_owned()));
    }
}

#[test]
fn an_output_beside_the_frames_is_not_one_of_them() {
    let project = project(&rule("inputs = 'out'\noptions = { split = 2 }"), &[("out/1.ply", "a")]);
    project.rebakes_because("it has not been baked here");
}

#[test]
fn a_folder_of_outputs_orders_jobs_and_may_hold_no_orphan() {
    let frames =
        "[[rule]]\nname = 's'\neach = '*.txt'\noutput = 'sim/{stem}.ply'\nrun = ['shout', '{output}', '{input}']";
    let project = project(&(rule("inputs = 'sim'") + frames), &[("1.txt", "a"), ("2.txt", "b")]);
    assert_eq!(project.baked("-j 4 fake"), ["out/a.glb", "sim/1.ply", "sim/2.ply"]);
    assert_eq!(project.baked(""), NOTHING);
    project.remove("2.txt");
    project.bake("").fails(2, &["sim/2.ply would be read", "--prune"]);
    project.bake("--prune").succeeds();
    project.rebakes_because("sim/2.ply was removed");
}

#[test]
fn options_that_name_files_are_inputs_and_outputs() {
    let shot = "[[rule]]\nname = 'shot'\noutput = 'made/shot'\ninputs = 's'\nrun = ['shout', '{output}', '{inputs}']";
    let rules = rule("inputs = 'a'\noptions = { shot = 'made\\shot', report = 'reports/a.json' }") + shot;
    let project = project(&rules, &[("a", "water"), ("s", "camera")]);
    assert_eq!(project.baked("-j 4 reports/a.json"), ["made/shot", "out/a.glb"]);
    project.write("s", "crane");
    project.rebakes_because("made/shot changed");
    project.remove("reports/a.json");
    project.rebakes_because("reports/a.json is missing");
    project.bake("--clean fake").succeeds();
    assert!(!project.exists("reports/a.json") && project.exists("made/shot"));
}

#[test]
fn options_variables_and_the_output_version_are_in_the_key() {
    let variables = "[variables]\nend = 1\nsmall = false\n";
    let rules = variables.to_owned() + &rule("inputs = 'a'\noptions = { suffix = '-{end}', lower = '{small}' }");
    let project = project(&rules, &[("a", "x")]);
    for (options, expected) in [("--set end=2 --set small=true", "x-2"), ("", "X-1")] {
        project.bake(options).succeeds();
        assert_eq!(project.text("out/a.glb"), expected);
    }
    project.write(".version", "2");
    project.rebakes_because("the program bake-fake changed");
    project.bake("--set edn=3").fails(2, &["did you mean `end`?"]);
}

#[test]
fn split_files_are_tracked_and_those_no_longer_written_are_orphans() {
    let rules = "[variables]\nparts = 3\n".to_owned() + &rule("inputs = 'a'\noptions = { split = '{parts}' }");
    let project = project(&rules, &[("a", "x")]);
    project.bake("").succeeds();
    project.remove("out/a_2.glb");
    project.rebakes_because("out/a_2.glb is missing");
    project.bake("--set parts=2").fails(0, &["1 orphaned output", "out/a_3.glb"]);
    project.bake("--clean").fails(0, &["3 files removed"]);
}

#[test]
fn later_rules_see_the_split_files_that_outputs_lists() {
    let rules = |parts| {
        rule(&format!("inputs = 'a'\noutputs = ['out/a_1.glb', 'out/a_2.glb']\noptions = {{ split = {parts} }}"))
            + BUNDLE
    };
    let project = project(&rules(3), &[("a", "x")]);
    project.bake("").fails(0, &["rule `all` will not see out/a_3.glb"]);
    assert_eq!((project.text("all"), project.baked("").len()), ("XX".to_owned(), 0));
    project.write("bake-rules/default.toml", rules(1));
    project.bake("").fails(1, &["did not write the file out/a_2.glb; it wrote out/a_1.glb"]);
}

#[test]
fn a_promised_output_that_a_tool_splits_is_never_passed_on() {
    let project = project(&(rule("inputs = 'a'") + BUNDLE), &[("a", "x")]);
    project.bake("").succeeds();
    project.write("bake-rules/default.toml", rule("inputs = 'a'\noptions = { split = 2 }") + BUNDLE);
    for _ in 0..2 {
        project.bake("").fails(1, &["out/a.glb was not written", "`outputs`"]);
    }
}

#[test]
fn unknown_tools_and_options_are_refused_with_their_line() {
    let rules = rule("each = 'none/*'\n[rule.options]\nsufix = 1");
    project(&rules, &[]).bake("").fails(2, &["default.toml:7:1", "did you mean `suffix`?"]);
    project(&rules.replace("tool = 'fake'", "tool = 'faek'"), &[]).bake("").fails(2, &["toml:3:8", "mean `fake`?"]);
}
