//! What the runner prints. Each message is written whole, so those of parallel jobs never mix.

use std::io::{self, Write};
use std::sync::OnceLock;

use bakehouse_command::Progress;
use bakehouse_files::text;

use crate::request::Request;

#[derive(Debug)]
pub struct Console {
    quiet: bool,
    is_stdout_taken: bool,
    progress: OnceLock<Progress>,
}

impl Console {
    pub fn new(request: &Request) -> Self {
        let is_stdout_taken = request.report.as_ref().is_some_and(|path| path.as_os_str() == "-");
        Self { quiet: request.quiet, is_stdout_taken, progress: OnceLock::new() }
    }

    pub fn start_progress(&self, jobs: usize) {
        self.progress.get_or_init(|| Progress::new("baking", jobs as u64, self.quiet));
    }

    pub fn advance(&self) {
        if let Some(progress) = self.progress.get() {
            progress.advance();
        }
    }

    pub fn say(&self, message: &str) {
        match (self.quiet, self.is_stdout_taken) {
            (true, _) => {}
            (_, true) => self.print(io::stderr(), message),
            (_, false) => self.print(io::stdout(), message),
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

/// A job's log, to follow a line about the job.
pub fn indented(log: &str) -> String {
    log.lines().flat_map(|line| ["\n  ", line]).collect()
}
