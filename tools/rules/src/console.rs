//! What the runner prints. Each message is written whole, so those of parallel jobs never mix.

use std::io::{self, Write};
use std::sync::OnceLock;

use bakehouse_command::{Progress, text};

#[derive(Debug)]
pub struct Console {
    quiet: bool,
    progress: OnceLock<Progress>,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, progress: OnceLock::new() }
    }

    pub fn start_progress(&self, jobs: usize) {
        self.progress.get_or_init(|| Progress::new("baking", jobs as u64, self.quiet));
    }

    pub fn advance(&self) {
        self.progress.get().inspect(|progress| progress.advance());
    }

    pub fn say(&self, message: &str) {
        if !self.quiet {
            self.print(io::stdout(), message);
        }
    }

    pub fn warn(&self, message: &str) {
        if !self.quiet {
            self.print(io::stderr(), &format!("warning: {message}"));
        }
    }

    pub fn error(&self, message: &str) {
        self.print(io::stderr(), &format!("error: {message}"));
    }

    fn print(&self, mut stream: impl Write, message: &str) {
        let line = text::printable(message) + "\n";
        // A reader that has left must not stop the bake.
        let mut write = || drop(stream.write_all(line.as_bytes()));
        match self.progress.get() {
            Some(progress) => progress.suspend(write),
            None => write(),
        }
    }
}
