//! Whatever is done to a project, a bake gives what a clean one does, and nothing that a person wrote is lost.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;

use super::stand_ins::{Baking, files_below, kill_in_mid_job, project};
use crate::support::Project;

/// Every way to depend on a file: by pattern, by a word, by a folder, by a depfile, and by looking in vain.
const RULES: &str = r#"
[variables]
out = "out"
end = "."

[profile.small]
out = "out/small"

[[rule]]
name = "parts"
each = "src/*.txt"
tool = "fake"
output = "{out}/{stem}.part"
options = { suffix = "{end}" }

[[rule]]
name = "shout"
each = "src/*.txt"
output = "{out}/{stem}.up"
run = ["shout", "{output}", "{input}", "script", "--depfile", "{depfile}"]
depfile = "{out}/{stem}.d"

[[rule]]
name = "join"
inputs = ["{out}/**/*.{up,part}"]
output = "{out}/all"
run = ["shout", "{output}", "{inputs}"]

[[rule]]
name = "kit"
inputs = ["kit"]
output = "{out}/kit"
run = ["shout", "{output}", "kit"]

[[rule]]
name = "late"
each = "late/*.txt"
output = "made/{stem}"
run = ["shout", "{output}", "{input}"]
"#;
const NAMES: [&str; 3] = ["a", "b", "c"];
const VARIANTS: [&str; 5] = ["", "", "--profile small", "--set out=release", "--set end=!"];
const STEPS: usize = 60;

/// A project to which random edits, bakes and kills are done.
struct Scenario {
    project: Project,
    random: Rng,
    /// What was written by hand among the outputs, and not replaced by hand. Jobs write only capitals.
    hand_written: BTreeSet<Vec<u8>>,
    history: Vec<String>,
}

impl Scenario {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    fn source(&mut self) -> String {
        self.pick(&["src/N.txt", "src/N.txt", "late/N.txt", "kit/N.ply", "kit/.N.ply", "extra/N"])
            .replace('N', self.pick(&NAMES))
    }

    fn output(&mut self) -> String {
        self.pick(&["out/N.up", "out/N.part", "out/all", "out/small/N.up", "release/N.part", "made/N"])
            .replace('N', self.pick(&NAMES))
    }

    fn write(&mut self, path: &str, text: Option<&str>) {
        self.history.push(format!("{path}: {text:?}"));
        self.hand_written.remove(&fs::read(self.project.path(path)).unwrap_or_default());
        match text {
            Some(text) => self.project.write(path, text),
            None => _ = fs::remove_file(self.project.path(path)),
        }
    }

    fn act(&mut self, step: usize) {
        let variant = self.pick(&VARIANTS);
        match self.random.u8(..20) {
            0..6 => {
                let path = self.source();
                let looks = ["maybe made/N", "maybe extra/N", "one", "two"];
                // Few texts, so that old states come back and the cache is hit.
                let text = self
                    .pick(if path.starts_with("src") { &looks } else { &looks[2..] })
                    .replace('N', self.pick(&NAMES));
                self.write(&path, Some(&text));
            }
            6..8 => {
                let path = if self.random.bool() { self.source() } else { self.output() };
                self.write(&path, None);
            }
            8..10 => {
                let path = self.output();
                let text = format!("by hand {step}");
                self.write(&path, Some(&text));
                self.hand_written.insert(text.into_bytes());
            }
            10 => {
                let text = self.pick(&["old", "new"]);
                self.write("script", Some(text));
            }
            11 => {
                let path = format!("src/{}.txt", self.pick(&NAMES));
                self.write(&path, Some("bad"));
                self.bake(variant);
                self.write(&path, None);
            }
            12 => self.kill(step),
            13 => _ = self.run(&format!("--clean {variant}")),
            14 => _ = self.run(&format!("--prune {variant}")),
            _ => self.bake(variant),
        }
    }

    /// A baker replaces its output whole, so only another program is killed in mid-write.
    fn kill(&mut self, step: usize) {
        self.write("late/a.txt", Some(&step.to_string()));
        self.history.push("killed".to_owned());
        kill_in_mid_job(&self.project, "made/a");
    }

    fn run(&mut self, options: &str) -> crate::support::Outcome {
        self.history.push(format!("bake {options}"));
        self.project.bake(options)
    }

    fn bake(&mut self, variant: &str) {
        let options = format!("-k {variant} {} {}", self.pick(&["", "--cache .store"]), self.pick(&["-j 1", "-j 4"]));
        let mut outcome = self.run(&options);
        if outcome.stderr.contains("would be read") {
            for variant in VARIANTS {
                self.run(&format!("--prune {variant}")).succeeds();
            }
            outcome = self.run(&options);
        }

        let files = files_below(&self.project.path(""));
        let is_source = |path: &str, bytes: &[u8]| {
            !path.starts_with('.')
                && !path.contains("/.bake")
                && (bytes.starts_with(b"by hand")
                    || !["out/", "release/", "made/"].iter().any(|folder| path.starts_with(folder)))
        };
        let clean = Project::new();
        for (path, bytes) in files.iter().filter(|(path, bytes)| is_source(path, bytes)) {
            clean.write(path, bytes);
        }
        let expected = clean.bake(&format!("-k {variant} --report .report"));
        let history = self.history.join("\n");
        assert_eq!(outcome.code, expected.code, "{history}\n{}", outcome.stderr);
        let report = clean.json(".report");
        let outputs = report["jobs"].as_array().unwrap().iter().flat_map(|job| job["outputs"].as_array().unwrap());
        let texts = |project: &Project| -> BTreeMap<&str, String> {
            outputs
                .clone()
                .map(|output| output["path"].as_str().unwrap())
                .map(|path| (path, project.text(path)))
                .collect()
        };
        assert_eq!(texts(&self.project), texts(&clean), "{history}");
    }
}

#[test]
fn every_bake_equals_a_clean_one_and_no_hand_written_file_is_lost() {
    for seed in 0..std::env::var("BAKE_TEST_SEEDS").map_or(12, |count| count.parse().unwrap()) {
        let project = project(RULES, &[("script", "old"), ("kit/0.ply", ""), ("src/a.txt", "one")]);
        let mut scenario = Scenario {
            project,
            random: Rng::with_seed(seed),
            hand_written: BTreeSet::new(),
            history: vec![format!("seed {seed}")],
        };
        for step in 0..STEPS {
            scenario.act(step);
            let texts = BTreeSet::from_iter(files_below(&scenario.project.path("")).into_values());
            assert!(scenario.hand_written.is_subset(&texts), "{}", scenario.history.join("\n"));
        }
    }
}
