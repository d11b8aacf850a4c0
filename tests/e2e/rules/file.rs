//! The rule file and the command line of `bake`.

use super::stand_ins::{Baking, NOTHING, SHOUT_AND_JOIN, baked_project, project};
use crate::support::saved_forms;

/// A rule of five lines.
fn rule(name: &str, source: &str, output: &str) -> String {
    let word = if source.starts_with("each") { "{input}" } else { "{inputs}" };
    format!("[[rule]]\nname = '{name}'\n{source}\noutput = '{output}'\nrun = ['shout', '{{output}}', '{word}']\n")
}

#[test]
fn mistakes_are_refused_with_their_lines_before_anything_runs() {
    let two = |first: (&str, &str), second: (&str, &str)| rule("p", first.0, first.1) + &rule("q", second.0, second.1);
    let source = "inputs = 'a.txt'";
    for (rules, words) in [
        (two(("inputs = 'y'", "x"), ("inputs = 'x'", "y")), &["cycle", "toml:6:1", "toml:11:1"][..]),
        (two(("each = '*.txt'", "{stem}1.b"), ("each = '*.b'", "{stem}2.txt")), &["cycle", "toml:6:1", "toml:11:1"]),
        (two((source, "x"), (source, "./x")), &["x is made twice", "toml:6:1", "toml:11:1"]),
        (two((source, "É"), (source, "é")), &["differ only in case", "toml:6:1", "toml:11:1"]),
        (rule("p", "each = '*.txt'", "{stem}.txt"), &["never overwritten", "toml:6:1"]),
        (rule("p", "eech = '*.txt'", "x"), &["toml:8:1", "did you mean `each`?"]),
        (rule("p", source, "{stem}"), &["toml:9:10", "`each`"]),
        (rule("p", "inputs = 'gone'", "x"), &["toml:6:1", "gone: no such file"]),
        (rule("p", "inputs = 'a**b'", "x"), &["toml:6:1", "not a pattern"]),
        (rule("p", "inputs = \"src\\textures\"", "x"), &["toml:8:10", "forward slashes"]),
        (rule("p", source, "{out}") + "[variables]\nout = \"a\\new\"", &["toml:9:10", "forward slashes"]),
        (rule("p", source, "x.{a,b}"), &["toml:9:10", "belongs in `each`"]),
        (rule("p", source, "x").replace("shout", "no-such-program"), &["`no-such-program` is not on PATH"]),
        (rule("", source, "x"), &["toml:7:8", "`name` is empty"]),
        (rule("p", "inputs\u{A0}= 'a.txt'", "x"), &["toml:8:", "no-break space"]),
        (rule("fine", source, "x"), &["toml:6:1", "also named `fine`"]),
        ("[[rule]]\nname = 'p'\noutput = 'x'\nrun = 'cp a b'".to_owned(), &["toml:9:7", "list of words"]),
    ] {
        let project = project(&(rule("fine", source, "fine") + &rules), &[("a.txt", "")]);
        project.bake("").fails(2, words);
        assert_eq!(project.ran(), NOTHING);
    }
}

#[test]
fn a_rule_file_is_read_however_it_was_saved() {
    let top = "include = 'mes règles/*.toml'\n[variables]\nout = 'cuit é/up'\n";
    let more = rule("é", "each = 'mes sources/**/*.{txt,md}'", "{out}/{dir}/{stem}.up");
    let sources = [("mes sources/à b/É.TXT", ""), ("mes sources/x.Md", ""), ("mes sources/y.png", "")];
    let project = project(top, &sources);
    project.write("mes règles/A.TOML", &more);
    assert_eq!(project.baked(""), ["cuit é/up/x.up", "cuit é/up/à b/É.up"]);
    for (top, more) in saved_forms(top).into_iter().zip(saved_forms(&more)) {
        project.write("bake-rules/default.toml", top);
        project.write("mes règles/A.TOML", more);
        let outcome = project.bake("-f bake-rules\\default.toml").fails(0, &["nothing to do; 2 jobs up to date"]);
        assert_eq!(outcome.stderr, "");
    }
}

#[test]
fn a_rule_file_in_another_encoding_is_refused_with_its_line() {
    let rules = rule("p", "inputs = 'a.txt'", "x");
    let latin_1 = [rules.as_bytes(), b"# caf\xE9\n"].concat();
    for file in ["bake-rules/default.toml", "more.toml"] {
        let project = project("include = 'more.toml'", &[("a.txt", "")]);
        project.write(file, &latin_1);
        project.bake("").fails(2, &[&format!("{file}:6:6: this is not UTF-8 or UTF-16"), "save the file as UTF-8"]);
        assert_eq!(project.ran(), NOTHING);
    }
}

#[test]
fn rules_chain_in_any_order_and_mirror_a_tree() {
    let rules = rule("second", "each = 'mid/**/*.m'", "{dir}/{stem}.end")
        + &rule("first", "each = 'src [v2]/**/*.t'", "mid/{dir}/{stem}.m");
    let project = project(&rules, &[("src [v2]/a.t", ""), ("src [v2]/x/y/b.t", ""), ("src [v2]/._a.t", "")]);
    assert_eq!(project.baked(""), ["a.end", "mid/a.m", "mid/x/y/b.m", "x/y/b.end"]);
    project.remove("src [v2]/a.t");
    project.bake("").fails(0, &["2 orphaned outputs", "2 jobs up to date"]);
}

#[test]
fn a_rule_never_matches_its_own_outputs() {
    let rules = rule("each", "each = 'a/*.t'", "a/{stem}.big.t") + &rule("all", "inputs = 'b/*'", "b/all");
    let project = project(&rules, &[("a/1.t", ""), ("b/1", "")]);
    for _ in 0..2 {
        assert_eq!(project.baked(""), ["a/1.big.t", "b/all"]);
        assert_eq!(project.baked(""), NOTHING);
        std::fs::remove_dir_all(project.path(".bake")).unwrap();
    }
}

#[test]
fn targets_are_rules_outputs_or_folders() {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", ""), ("src/b.txt", "")]);
    assert_eq!(project.baked("./out/b.up"), ["out/b.up"]);
    assert_eq!(project.baked("shout"), ["out/a.up"]);
    assert_eq!(project.baked("out/"), ["out/all"]);
    project.bake("jion").fails(2, &["did you mean `join`?"]);
}

#[test]
fn a_git_lfs_pointer_is_not_handed_to_a_program() {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12\n", "4d".repeat(32));
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", &pointer), ("src/b.txt", &"long ".repeat(30))]);
    project.bake("-k").fails(1, &["src/a.txt: this is a Git LFS pointer", "1 job failed"]);
    assert_eq!(project.ran(), ["out/b.up"]);
}

#[test]
fn keep_going_runs_all_that_does_not_need_the_failure() {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", "bad"), ("src/b.txt", "")]);
    project.bake("-j 1").fails(1, &["1 job failed", "2 not started"]);
    assert_eq!(project.ran(), ["out/a.up"]);
    project.bake("-j 1 -k").fails(1, &["1 job failed", "1 not started"]);
    assert_eq!(project.ran(), ["out/a.up", "out/b.up"]);
    assert!(!project.exists("out/a.up"));
}

#[test]
fn jobs_run_at_the_same_time() {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", "meet"), ("src/b.txt", "meet")]);
    assert_eq!(project.bake("-q -j 2 shout").succeeds().stdout, "");
}

#[test]
fn two_bakes_at_once_run_each_job_once() {
    let project = project(SHOUT_AND_JOIN, &[("src/a.txt", "one"), ("src/b.txt", "two")]);
    let bakes = [(); 2].map(|()| project.bake_command("-q").spawn().unwrap());
    assert_eq!(bakes.map(|mut bake| bake.wait().unwrap().success()), [true; 2]);
    assert_eq!(project.ran(), ["out/a.up", "out/all", "out/b.up"]);
}

#[test]
fn a_job_that_bakes_its_own_project_is_refused() {
    project("[[rule]]\nname = 'a'\noutput = 'a'\nrun = ['bake']", &[]).bake("").fails(1, &["in the same project"]);
}

#[test]
fn a_dry_run_explains_and_changes_nothing() {
    let fresh = project(SHOUT_AND_JOIN, &[("src/a.txt", "")]);
    fresh.bake("-n").fails(0, &["shout out/a.up src/a.txt", "2 jobs would run"]);
    assert!(!fresh.exists(".bake") && !fresh.exists("out"));
    let project = baked_project();
    project.write("src/a.txt", "uno");
    project.bake("-n").fails(0, &["because src/a.txt changed", "because out/a.up may change"]);
    project.bake("-n --clean").fails(0, &["would remove out/all"]);
    assert_eq!(project.baked(""), ["out/a.up", "out/all"]);
}

#[test]
fn another_rule_files_outputs_are_not_orphans() {
    let project = baked_project();
    project.write("other.toml", rule("other", "inputs = 'out/all'", "other"));
    assert_eq!(project.bake("-f other.toml").succeeds().stderr, "");
    project.bake("-f other.toml --clean").fails(0, &["1 file removed"]);
    assert_eq!(project.baked(""), NOTHING);
}

#[test]
fn a_when_table_follows_its_variable_and_gives_way_to_a_profile_and_to_set() {
    let rules = "[variables]\nengine = 'a'\nending = 'usual'\n[when.engine.b]\nending = 'when'\n\
        [profile.other]\nengine = 'b'\n[profile.own]\nengine = 'b'\nending = 'profile'\n\
        [[rule]]\nname = 'shout'\noutput = 'out.{ending}'\nrun = ['shout', '{output}', 'a.txt']\n";
    let project = project(rules, &[("a.txt", "one")]);
    assert_eq!(project.baked(""), ["out.usual"]);
    assert_eq!(project.baked("--set engine=B"), ["out.when"]);
    assert_eq!(project.baked("--profile own"), ["out.profile"]);
    assert_eq!(project.baked("--profile other --set ending=set"), ["out.set"]);

    // What the other engine baked is no orphan of the plain bake.
    project.bake("--prune").succeeds();
    assert!(project.exists("out.when"));
    project.bake("--set engine=b --clean").succeeds();
    assert!(!project.exists("out.when") && project.exists("out.usual"));

    for (old, new, words) in [
        ("when.engine", "when.engin", "default.toml:4"),
        ("ending = 'when'", "endin = 'when'", "default.toml:5"),
        ("ending = 'when'", "engine = 'c'", "no [when] may set it"),
    ] {
        project.write("bake-rules/default.toml", rules.replace(old, new));
        project.bake("").fails(2, &[words]);
    }
}
