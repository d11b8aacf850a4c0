//! A command that is ready to start, here or on a farm's machine, and how it ended.

use std::io::{self, ErrorKind, Read};
use std::process::{Command, Stdio};
use std::time::Instant;

use bakehouse_command::job::{ROOT_VARIABLE, THREADS_VARIABLE};
use serde::{Deserialize, Serialize};

use super::interruption::SignalForwarder;
use crate::paths;
use crate::rule_file::environment::Environment;
use crate::state::record::RunLog;

/// Only the end of a longer log is kept.
const MAX_LOG_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Task {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Environment,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct TaskResult {
    pub exit: Exit,
    pub run_log: RunLog,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Exit {
    Success,
    /// The program failed, for this cause.
    Failure(String),
    /// A signal or the farm ended it, so that another try may succeed.
    Lost(String),
}

impl Task {
    /// The command, which is to be started in the project's root.
    pub fn command(&self, threads: usize, input: Stdio) -> Command {
        let mut command = Command::new(paths::ROOT.join(&self.program));
        self.environment.apply(&mut command);
        command.args(&self.arguments).stdin(input).env(ROOT_VARIABLE, &*paths::ROOT);
        command.env(THREADS_VARIABLE, threads.to_string());
        command
    }
}

impl TaskResult {
    /// Starts a job's command on this machine and waits for it.
    pub fn from_running(command: Command) -> Self {
        let began = Instant::now();
        let program = command.get_program().to_owned();
        let mut log = Vec::new();
        let exit = run_to_end(command, &mut log).unwrap_or_else(|error| {
            // Windows speaks of a name that is too long.
            let too_long = if cfg!(windows) { ErrorKind::InvalidFilename } else { ErrorKind::ArgumentListTooLong };
            Exit::Failure(if error.kind() == too_long {
                "its command is too long for the system; pass a folder, not its files".into()
            } else {
                format!("{}: cannot be started: {error}", paths::normalize(&program.to_string_lossy()))
            })
        });
        let text = String::from_utf8_lossy(&log).trim_end().replace("\r\n", "\n");
        Self { exit, run_log: RunLog { seconds: began.elapsed().as_secs_f32(), text } }
    }
}

fn run_to_end(mut command: Command, log: &mut Vec<u8>) -> io::Result<Exit> {
    let (mut reader, writer) = io::pipe()?;
    let child = command.stdout(writer.try_clone()?).stderr(writer).spawn();
    // The pipe only ends once the command's copies of it are closed too.
    drop(command);
    let mut child = child?;
    let forwarder = SignalForwarder::to(child.id());
    while reader.by_ref().take(MAX_LOG_BYTES as u64).read_to_end(log).is_ok_and(|read| read == MAX_LOG_BYTES) {
        log.drain(..log.len() - MAX_LOG_BYTES);
    }
    drop((reader, forwarder));
    let status = child.wait()?;
    Ok(match status.code() {
        Some(0) => Exit::Success,
        Some(code) => Exit::Failure(format!("failed with exit code {code}")),
        None => Exit::Lost(format!("was ended by {status}")),
    })
}
