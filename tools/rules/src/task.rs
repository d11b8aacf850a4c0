//! A command that is ready to start, here or on a farm's machine, and how it ended.

use std::io::{self, ErrorKind, Read};
use std::process::{Command, Stdio};
use std::time::Instant;

use bakehouse_command::job::{ROOT_VARIABLE, THREADS_VARIABLE};
use serde::{Deserialize, Serialize};

use crate::environment::Environment;
use crate::interruption::Forwarding;
use crate::paths;
use crate::record::Account;

/// Only the end of a longer log is kept.
const MOST_LOG_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Task {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Environment,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ending {
    pub exit: Exit,
    pub account: Account,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Exit {
    Success,
    /// By its own doing, and how.
    Failure(String),
    /// By something else's, so that another try may go better.
    Lost(String),
}

impl Task {
    /// For the project's root.
    pub fn command(&self, threads: usize, input: Stdio) -> Command {
        let mut command = Command::new(paths::ROOT.join(&self.program));
        self.environment.apply(&mut command);
        command.args(&self.arguments).stdin(input).env(ROOT_VARIABLE, &*paths::ROOT);
        command.env(THREADS_VARIABLE, threads.to_string());
        command
    }
}

impl Ending {
    /// Starts a job's command on this machine and waits for it.
    pub fn of(command: Command) -> Self {
        let (began, program, mut log) = (Instant::now(), command.get_program().to_owned(), Vec::new());
        let exit = run(command, &mut log).unwrap_or_else(|error| {
            // Windows speaks of a name that is too long.
            let too_long = if cfg!(windows) { ErrorKind::InvalidFilename } else { ErrorKind::ArgumentListTooLong };
            Exit::Failure(if error.kind() == too_long {
                "its command is too long for the system; pass a folder, not its files".into()
            } else {
                format!("{}: cannot be started: {error}", paths::normalize(&program.to_string_lossy()))
            })
        });
        let log = String::from_utf8_lossy(&log).trim_end().replace("\r\n", "\n");
        Self { exit, account: Account { seconds: began.elapsed().as_secs_f32(), log } }
    }
}

fn run(mut command: Command, log: &mut Vec<u8>) -> io::Result<Exit> {
    let (mut reader, writer) = io::pipe()?;
    let child = command.stdout(writer.try_clone()?).stderr(writer).spawn();
    // The pipe only ends once the command's copies of it are closed too.
    drop(command);
    let mut child = child?;
    let forwarding = Forwarding::to(child.id());
    while reader.by_ref().take(MOST_LOG_BYTES as u64).read_to_end(log).is_ok_and(|read| read == MOST_LOG_BYTES) {
        log.drain(..log.len() - MOST_LOG_BYTES);
    }
    drop((reader, forwarding));
    let status = child.wait()?;
    Ok(match status.code() {
        Some(0) => Exit::Success,
        Some(code) => Exit::Failure(format!("failed with exit code {code}")),
        None => Exit::Lost(format!("was ended by {status}")),
    })
}
