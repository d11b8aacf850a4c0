//! A tiny program for the runner's tests, which build it with `rustc`. It is a baker under the name `bake-fake`, and
//! otherwise `shout OUTPUT INPUT...`. Both join their inputs in capitals, and add their output's name to `.log`.
//!
//! A line `use PATH` in an input reads that file too, `maybe PATH` does if it is there, and `env NAME` stands for a
//! variable's value. Files in `.do` make the next run misbehave.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

/// Long enough for a loaded machine.
const MAX_WAIT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// How long a busy job holds its threads, so that jobs which may overlap do.
const BUSY_TIME: Duration = Duration::from_millis(40);
const OPTIONS: &str = r#"[
    {"key": "suffix", "kind": "value"}, {"key": "split", "kind": "value"}, {"key": "lower", "kind": "flag"},
    {"key": "shot", "kind": "value", "path": "input"}, {"key": "report", "kind": "value", "path": "output"}]"#;

pub fn main() {
    let mut words: Vec<String> = env::args().skip(1).collect();
    if words[0] == "--describe" {
        let version = fs::read_to_string(".version").unwrap_or("1".to_owned());
        return println!(r#"{{"name": "bake-fake", "output_version": {version}, "options": {OPTIONS}}}"#);
    }
    if words[0] == "--launch" {
        return launch(&words);
    }
    let is_baker = env::current_exe().unwrap().file_stem().unwrap() == "bake-fake";
    let mut take = |option: &str| {
        let index = words.iter().position(|word| word.split('=').next() == Some(option))?;
        Some(words.remove(index).split_once('=').map_or_else(|| words.remove(index), |(_, value)| value.to_owned()))
    };
    let [output, depfile, suffix, split, shot, report] =
        ["-o", "--depfile", "--suffix", "--split", "--shot", "--report"].map(&mut take);
    let output = if is_baker { output.unwrap() } else { words.remove(0) };
    let lower = words.pop_if(|word| word == "--lower").is_some();
    append(".log", &output);

    let mut read = Vec::new();
    let text: String = words.iter().chain(&shot).map(|path| gather(path, &mut read)).collect();
    let text = if lower { text } else { text.to_uppercase() } + &suffix.unwrap_or_default();
    let text = text.replace("CHANCE", &process::id().to_string());
    misbehave(&output, &text);
    let targets: Vec<String> = match split {
        Some(count) => (1..=count.parse().unwrap()).map(|part| output.replace('.', &format!("_{part}."))).collect(),
        None => vec![output],
    };
    for path in targets.iter().chain(&report) {
        fs::write(path, &text).unwrap();
    }
    if let Some(depfile) = depfile {
        let list = |paths: &[String]| {
            paths.iter().map(|path| path.replace(' ', "\\ ").replace('$', "$$")).collect::<Vec<_>>().join(" ")
        };
        let (read, missing): (Vec<_>, Vec<_>) = read.into_iter().partition(|path| Path::new(path).exists());
        fs::write(depfile, format!("{}: {}\n.MISSING: {}\n", list(&targets), list(&read), list(&missing))).unwrap();
    }
}

/// A scheduler: `--launch WORD... -- COMMAND...` notes its words in `.launches`, and runs the command.
fn launch(words: &[String]) {
    let (own, command) = words.split_at(words.iter().position(|word| word == "--").unwrap());
    append(".launches", &own[1..].join(" "));
    if take_instruction("lose").is_some() || Path::new(".down").exists() {
        eprintln!("node failure");
        process::exit(1);
    }
    process::Command::new(&command[1]).args(&command[2..]).current_dir("/").status().unwrap();
}

fn append(file: &str, line: &str) {
    fs::File::options()
        .append(true)
        .create(true)
        .open(file)
        .unwrap()
        .write_all(format!("{line}\n").as_bytes())
        .unwrap();
}

/// Reads and removes a file in `.do`, so that only one run follows it.
fn take_instruction(name: &str) -> Option<String> {
    let path = Path::new(".do").join(name);
    fs::read_to_string(&path).ok().filter(|_| fs::remove_file(&path).is_ok())
}

/// The text of a file, or of the frames in a folder. Each path that is opened is added to `read`.
fn gather(path: &str, read: &mut Vec<String>) -> String {
    let folder = if path.contains('#') { path.rsplit_once('/').unwrap().0 } else { path };
    read.push(folder.to_owned());
    if let Ok(entries) = fs::read_dir(folder) {
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name.ends_with(".ply"));
        names.sort();
        return names.iter().map(|name| gather(&format!("{folder}/{name}"), read)).collect();
    }
    expand(&fs::read_to_string(path).unwrap(), read)
}

fn expand(text: &str, read: &mut Vec<String>) -> String {
    let line = |line: &str| match line.split_once(' ') {
        // In one step, since another job may be replacing the file.
        Some(("maybe", other)) => {
            read.push(other.to_owned());
            expand(&fs::read_to_string(other).unwrap_or_default(), read)
        }
        Some(("use", other)) => gather(other, read),
        Some(("env", name)) => env::var(name).unwrap_or_default(),
        _ => line.to_owned(),
    };
    text.lines().map(line).collect()
}

fn misbehave(output: &str, text: &str) {
    if text.contains("BUSY") {
        let threads = env::var("BAKE_THREADS").unwrap();
        append(".load", &threads);
        thread::sleep(BUSY_TIME);
        append(".load", &format!("-{threads}"));
    }
    if text.contains("SAY") {
        println!("warning: {text}");
    }
    if let Some(path) = take_instruction("edit") {
        fs::write(path, "edited").unwrap();
    }
    if take_instruction("nothing").is_some() {
        process::exit(0);
    }
    if take_instruction("stall").is_some() {
        fs::write(output, "half").unwrap();
        fs::write(".stalled", "").unwrap();
        wait_until(|| !Path::new(".stalled").exists());
        process::exit(0);
    }
    if text.contains("MEET") {
        fs::create_dir_all(Path::new(".met").join(process::id().to_string())).unwrap();
        wait_until(|| fs::read_dir(".met").unwrap().count() == 2);
    }
    if text.contains("BAD") {
        fs::write(output, "half").unwrap();
        eprintln!("this input is bad");
        process::exit(3);
    }
}

pub fn wait_until(done: impl Fn() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < MAX_WAIT, "waited a minute in vain");
        thread::sleep(POLL_INTERVAL);
    }
}
