//! A scratch folder in which the end-to-end tests run the real commands.

pub mod allocations;
pub mod buildings;
#[cfg(unix)]
pub mod c;
pub mod city;
pub mod gltf_file;
pub mod ground;
pub mod kit;
pub mod levels;
#[cfg(target_os = "linux")]
pub mod limits;
pub mod manual;
pub mod pictures;
pub mod samples;
pub mod scene;
pub mod spaces;
pub mod triangles;
pub mod water;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The folders of `tests/stored`.
pub const RELEASES: [&str; 2] = ["0.1.0", "0.2.0"];

/// A folder that is removed when the test ends.
pub struct Project {
    folder: tempfile::TempDir,
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The path of one of the project's commands.
pub fn program(name: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    test.ancestors().nth(2).unwrap().join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}

/// A file of this repository.
pub fn repository_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A TOML text whose paths are in single quotes, as editors and people on Windows may save it.
pub fn saved_forms(text: &str) -> [Vec<u8>; 4] {
    let windows = text.replace('\n', "\r\n").replace('/', "\\");
    let marked = format!("\u{FEFF}{windows}");
    [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into_bytes(),
        marked.into_bytes(),
    ]
}

impl Project {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// One of the project's commands, ready to start in this folder.
    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command.current_dir(self.folder.path());
        command
    }

    pub fn run(&self, name: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(name).args(arguments))
    }

    /// Runs a command line whose words hold no spaces.
    pub fn line(&self, line: &str) -> Outcome {
        let words: Vec<&str> = line.split_whitespace().collect();
        self.run(words[0], &words[1..])
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, 0, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Holds the exit code, and that each of `words` was printed.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) -> Self {
        let printed = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.code, code, "{printed}");
        assert!(!printed.contains("internal fault"), "{printed}");
        for word in words {
            assert!(printed.contains(word), "`{word}` is not in: {printed}");
        }
        self
    }
}
