//! Everything that a job's outputs follow from makes it run again, here and through the cache.

use std::fs;

use super::stand_ins::{Baking, NOTHING, TOOL, files_below, project};
use crate::support::{Outcome, Project, repository_file};

const HUT: &str = "[[rule]]\nname = 'hut'\neach = 'art/*.obj'\ntool = 'impostor'\noutput = 'out/hut.glb'\n\
                   options = { atlas = 64, pixels = 8 }\n";
const WALL: &str = "mtllib hut.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 1\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1 4/1\n";

fn run_rule(keys: &str, words: &str) -> String {
    format!("[[rule]]\nname = 'r'\noutput = 'o'\nrun = ['shout', 'o', {words}]\n{keys}\n")
}

fn copy_rule(from: &str, to: &str) -> String {
    format!("[[rule]]\nname = '{to}'\noutput = '{to}'\nrun = ['shout', '{to}', '{from}', '--lower']\n")
}

fn paint(project: &Project, name: &str, colour: [u8; 3]) {
    project.write(name, "");
    image::RgbImage::from_pixel(4, 4, colour.into()).save(project.path(name)).unwrap();
}

/// Holds that one bake, and one in a new checkout that shares its cache, each give what a clean bake does.
#[track_caller]
fn assert_fresh(project: &Project, output: &str) -> Vec<u8> {
    let cache = format!("--cache {}", project.path(".store").display());
    project.bake(&cache).succeeds();
    for options in ["", &cache] {
        let checkout = Project::new();
        let is_source = |path: &str| !path.starts_with(['.', 'o']) && !path.contains("made");
        let sources = files_below(&project.path("")).into_iter().filter(|(path, _)| is_source(path));
        for (path, bytes) in sources {
            checkout.write(&path, bytes);
        }
        checkout.bake(options).succeeds();
        assert!(checkout.read(output) == project.read(output), "{options}");
    }
    project.bake("").fails(0, &["nothing to do"]);
    project.read(output)
}

#[test]
fn a_material_or_a_texture_that_is_added_is_baked_whatever_its_case() {
    let project = project(HUT, &[("art/hut.obj", WALL)]);
    let mut seen = vec![assert_fresh(&project, "out/hut.glb")];
    project.write("art/HUT.MTL", "newmtl m\nmap_Kd wood/oak.png\n");
    project.bake("").fails(1, &["`wood/oak.png` is missing"]);
    for (name, colour) in
        [("art/tex/oak.png", [9, 0, 0]), ("art/Oak.png", [0, 99, 0]), ("art/wood/oak.png", [0, 0, 99])]
    {
        paint(&project, name, colour);
        let baked = assert_fresh(&project, "out/hut.glb");
        assert!(!seen.contains(&baked), "{name}");
        seen.push(baked);
    }
    project.write("art/unrelated.png", "");
    project.bake("").fails(0, &["nothing to do"]);
}

#[test]
fn a_value_clip_or_a_blender_cache_s_grids_that_are_added_are_noticed() {
    let stage = "#usda 1.0\n(upAxis = \"Y\")\ndef Xform \"sim\" (clips = { dictionary default = {\n\
                 asset[] assetPaths = [@./a.usda@, @./b.usda@]\ndouble2[] active = [(1, 0), (2, 1)]\n\
                 double2[] times = [(1, 1), (2, 2)]\nstring primPath = \"/sim\" } }) {\ndef Mesh \"water\" {\n\
                 int[] faceVertexCounts = [4]\nint[] faceVertexIndices = [0, 1, 2, 3]\npoint3f[] points\n} }";
    let clip = |time| {
        let points = "[(0, 1, 0), (0, 1, 4), (4, 1, 4), (4, 1, 0)]";
        format!(
            "#usda 1.0\ndef Xform \"sim\" {{ def Mesh \"water\" {{\npoint3f[] points.timeSamples = {{ {time}: {points} }}\n}} }}"
        )
    };
    let fluid =
        "[[rule]]\nname = 'f'\ninputs = 'sim/w.usda'\ntool = 'fluid'\noutput = 'o.glb'\noptions = { max-joints = 40 }";
    let clips = project(fluid, &[("sim/w.usda", stage), ("sim/a.usda", &clip(1))]);
    clips.bake("").fails(1, &["b.usda is missing"]);
    clips.write("sim/b.usda", clip(2));
    clips.bake("").succeeds();
    clips.write("sim/b.usda", clip(2) + "\n");
    clips.bake("-n").fails(0, &["because sim/b.usda"]);

    let debris = "[[rule]]\nname = 'd'\ninputs = 'sim/mesh'\ntool = 'debris'\noutput = 'o.glb'\noptions = { props = 'p.glb', shot = 's.glb' }";
    let blender = project(debris, &[]);
    blender.write("p.glb", fs::read(repository_file("assets-src/flood/props.glb")).unwrap());
    blender.write("s.glb", fs::read(repository_file("assets-src/flood/shot.glb")).unwrap());
    for (name, bytes) in files_below(&repository_file("tests/data/caches/corridor")) {
        for frame in ["0020", "0021"].iter().filter(|_| !name.starts_with("data")) {
            blender.write(&format!("sim/{}", name.replace("0020", frame)), &bytes);
        }
    }
    blender.bake("").succeeds();
    blender.write("sim/data/fluid_data_0020.vdb", "");
    blender.bake("-n").fails(0, &["because sim/data/fluid_data_0020.vdb was added"]);
}

#[test]
fn a_missing_file_that_a_rule_makes_is_waited_for_in_the_first_bake() {
    let after = "[[rule]]\nname = 'after'\noutput = 'on'\nrun = ['shout', 'on', 'out/a.up']\n";
    let rules = format!("{TOOL}{after}{}{}", copy_rule("made1", "made2"), copy_rule("text", "made1"));
    for options in ["-j 1", "-j 4", "after"] {
        let project = project(&rules, &[("src/a.txt", "maybe made2"), ("text", "late")]);
        project.baked(options);
        assert_eq!((project.text("on").as_str(), project.baked("").len()), ("LATE", 0), "{options}");
    }

    let project = project(TOOL, &[("src/a.txt", "maybe made2"), ("text", "late")]);
    assert_fresh(&project, "out/a.up");
    project.write("bake-rules/default.toml", &rules);
    assert_eq!(assert_fresh(&project, "on"), b"LATE");
    project.write("bake-rules/default.toml", TOOL);
    project.bake("").fails(1, &["made2 would be read", "--prune"]);
    project.bake("--prune").succeeds();
    assert_eq!(assert_fresh(&project, "out/a.up"), b"");

    project.write("bake-rules/default.toml", format!("{TOOL}{}", copy_rule("out/a.up", "made2")));
    project.bake("").fails(1, &["it looks for made2", "makes from its output"]);
}

#[test]
fn a_baker_that_fails_for_want_of_what_a_rule_makes_is_tried_after_it() {
    let texture = "[[rule]]\nname = 't'\ninputs = 'paint.png'\ntool = 'mips'\noutput = 'art/made.png'\n\
                   outputs = ['art/made_0.png']\noptions = { levels = 1 }\n";
    let files = [("art/hut.obj", WALL), ("art/hut.mtl", "newmtl m\nmap_Kd Made_0.png")];
    let project = project(&format!("{HUT}{texture}"), &files);
    paint(&project, "paint.png", [200, 0, 0]);
    assert_eq!(project.bake("-j 1 hut").fails(0, &["2 jobs baked"]).stderr, "");
}

#[test]
fn a_word_that_names_a_file_is_an_input_unless_it_is_untracked() {
    for word in ["'script'", "'./script'", "'--shot=script'"] {
        let project = project(&run_rule("exclude = 'scr*'", word), &[("script", "old")]);
        project.baked("");
        project.write("script", "new");
        project.rebakes_because("script changed");
        project.write("bake-rules/default.toml", run_rule("untracked = 'scr*'", word));
        project.baked("");
        project.write("script", "newer");
        assert_eq!(project.baked(""), NOTHING);
    }
    let frames = project(&run_rule("", "'sim/w_####.ply'"), &[("sim/w_1.ply", "a")]);
    frames.baked("");
    frames.write("sim/w_2.ply", "b");
    frames.rebakes_because("sim/w_2.ply was added");
}

#[cfg(unix)]
#[test]
fn a_script_within_a_word_is_an_input_and_a_log_there_is_not() {
    let rule = "[[rule]]\nname = 'r'\noutput = 'o'\nrun = ['sh', '-c', 'echo >> log; sh \"gen.sh\" > o', '-fprogram']";
    let project = project(rule, &[("gen.sh", "echo 1"), ("program", "1"), ("log", "")]);
    project.baked("");
    for file in ["gen.sh", "program"] {
        project.write(file, "echo 2");
        project.rebakes_because(&format!("{file} changed"));
        project.bake("").fails(0, &["nothing to do"]);
    }
}

#[cfg(unix)]
#[test]
fn a_broken_link_deep_in_a_baker_s_folder_is_noticed() {
    let rule = "[[rule]]\nname = 'm'\ninputs = 'tex'\ntool = 'mips'\noutput = 'out'\noptions = { container = 'ktx2' }";
    let project = project(rule, &[]);
    paint(&project, "tex/deep/a.png", [9, 9, 9]);
    project.bake("").succeeds();
    std::os::unix::fs::symlink("gone", project.path("tex/deep/b.png")).unwrap();
    project.bake("").fails(1, &["tex/deep/b.png"]);
}

#[test]
fn overrides_that_no_job_can_use_are_named() {
    let whole = "[[rule]]\nname = 'whole'\ninputs = 'kit'\ntool = 'fake'\noutput = 'o'\n";
    let files = ["src/a.txt", "src/a.txt.bake.toml", "src/a.rtf.bake.toml", "kit/b.ply", "kit/b.ply.bake.toml"];
    let project = project(&format!("{TOOL}{whole}"), &files.map(|name| (name, "")));
    let said = project.bake("").fails(0, &["there is no src/a.rtf", "kit/b.ply.bake.toml is not used"]).stderr;
    assert_eq!(said.lines().count(), 2);
}

#[test]
fn a_job_sees_only_the_variables_that_its_rule_names_and_env_is_in_its_key() {
    let rules = run_rule("env = ['KEYED', 'SET={v}']\npass-env = ['PASSED']", "'a'") + "[variables]\nv = 's'";
    let project = project(&rules, &[("a", "env KEYED\nenv SET\nenv PASSED\nenv OTHER\nenv BAKE_CACHE_TOKEN")]);
    let bake = |keyed: &str, others: &str| {
        let mut command = project.bake_command("--cache store");
        command.env("KEYED", keyed).envs(["SET", "PASSED", "OTHER", "BAKE_CACHE_TOKEN"].map(|name| (name, others)));
        Outcome::of(&mut command).succeeds();
        project.text("o")
    };
    assert_eq!([bake("1", "x"), bake("1", "y"), bake("2", "y"), bake("1", "z")], ["1SX", "1SX", "2SY", "1SX"]);

    project.write("bake-rules/default.toml", run_rule("pass-env = ['BAKE_CACHE_TOKEN']", "'a'"));
    project.bake("").fails(2, &["default.toml:5:13", "no job gets BAKE_CACHE_TOKEN"]);
    project.write("bake-rules/default.toml", run_rule("env = ['AWS_SECRET_ACCESS_KEY']", "'a'"));
    let mut on_s3 = project.bake_command("--cache s3://bucket");
    Outcome::of(on_s3.env("AWS_ENDPOINT_URL_S3", "unusable")).fails(2, &["no job gets AWS_SECRET_ACCESS_KEY"]);
}

#[test]
fn only_a_baker_s_warnings_go_from_a_log_to_the_cache() {
    for (rules, is_shared) in [(run_rule("", "'src/a.txt'"), false), (TOOL.to_owned(), true)] {
        let project = project(&rules, &[("src/a.txt", "say it")]);
        project.bake("--cache store").fails(0, &["warning: SAY IT"]);
        let stored =
            String::from_utf8_lossy(&files_below(&project.path("store")).into_values().flatten().collect::<Vec<_>>())
                .into_owned();
        project.bake("--clean").succeeds();
        let said = project.bake("--cache store").fails(0, &["from the cache"]).stdout;
        assert_eq!([stored.contains("warning"), said.contains("warning: SAY IT")], [is_shared; 2]);
    }
}

#[test]
fn hidden_files_are_part_of_a_folder_and_a_pointer_in_one_is_refused() {
    let project = project(&run_rule("inputs = 'kit'", "'kit'"), &[("kit/a.ply", "a")]);
    project.baked("");
    for name in [".git/HEAD", ".gitignore", ".DS_Store", "._a.ply", "Thumbs.db"] {
        project.write(&format!("kit/{name}"), "");
    }
    assert_eq!(project.baked(""), NOTHING);
    project.write("kit/.settings/x", "");
    project.rebakes_because("kit/.settings was added");

    project
        .write("kit/deep/b", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\n", "4d".repeat(32)));
    for _ in 0..2 {
        project.bake("").fails(1, &["kit/deep/b: this is a Git LFS pointer"]);
    }
    project.write("bake-rules/default.toml", TOOL);
    project.write("src/a.txt", "use kit/deep/b");
    project.bake("").fails(1, &["kit/deep/b: this is a Git LFS pointer"]);
}

#[test]
fn overrides_are_used_in_any_case_or_when_a_rule_makes_them_and_refused_without_the_extension() {
    let project = project(&TOOL.replace("*.txt", "*"), &[("src/a.txt", "a"), ("src/A.TXT.Bake.TOML", "suffix = '!'")]);
    assert_eq!((project.baked(""), project.text("out/a.up")), (vec!["out/a.up".to_owned()], "A!".to_owned()));
    project.remove("src/A.TXT.Bake.TOML");
    project.write("src/A.bake.toml", "suffix = '!'");
    project.bake("").fails(2, &["src/A.bake.toml: this lacks", "rename it a.txt.bake.toml"]);
    project.remove("src/A.bake.toml");

    project.write("text", "suffix = '?'");
    project.write("bake-rules/default.toml", format!("{TOOL}{}", copy_rule("text", "src/a.txt.bake.toml")));
    project.baked("fake");
    assert_eq!(project.text("out/a.up"), "A?");
}

#[test]
#[cfg(unix)]
fn a_quoted_path_in_a_depfile_is_watched_and_a_depfile_that_is_not_understood_fails_its_job() {
    let run = "['sh', '-c', 'cp listed o.d; cat \"a b.h\" > o']";
    let project = project(
        &format!("[[rule]]\nname = 'r'\ninputs = ['listed']\noutput = 'o'\ndepfile = 'o.d'\nrun = {run}\n"),
        &[],
    );
    project.write("listed", "o: \"a b.h\"\n");
    for text in ["first", "second"] {
        project.write("a b.h", text);
        project.bake("").succeeds();
        assert_eq!(project.read("o"), text.as_bytes());
    }
    project.write("listed", "o: $(HEADERS)\n");
    project.bake("").fails(1, &["o.d", "$(HEADERS)"]);
}
