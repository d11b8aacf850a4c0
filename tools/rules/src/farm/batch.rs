//! The files through which the bake and a farm's machine talk: a list of tasks out, and how each ended back.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use bakehouse_files::write_atomically;
use serde::{Deserialize, Serialize};

use crate::task::{Ending, Exit, Task};

#[derive(Deserialize, Serialize)]
pub struct Batch {
    pub root: PathBuf,
    pub threads: usize,
    pub tasks: Vec<Task>,
}

impl Batch {
    pub fn write(&self, file: &Path) -> Result<()> {
        write_atomically(file, &serde_json::to_vec(self)?)
    }

    /// How a task ended, if that was ever written. The file is removed.
    pub fn take_ending(file: &Path, task: usize) -> Option<Ending> {
        let bytes = fs::read(ending_file(file, task)).ok()?;
        let _ = fs::remove_file(ending_file(file, task));
        serde_json::from_slice(&bytes).ok()
    }
}

fn ending_file(file: &Path, task: usize) -> PathBuf {
    file.with_extension(format!("{task}.ended"))
}

/// What a farm's machine does: runs a batch's tasks one after another, for as long as the bake still wants them.
pub fn serve(file: &Path) -> Result<()> {
    let unreadable = || format!("{}: cannot be read; the farm must see the project at the same path", file.display());
    let batch: Batch = serde_json::from_slice(&fs::read(file).with_context(unreadable)?).with_context(unreadable)?;
    std::env::set_current_dir(&batch.root).with_context(unreadable)?;
    for (number, task) in batch.tasks.iter().enumerate().take_while(|_| file.exists()) {
        let ending = Ending::of(task.command(batch.threads, Stdio::null()));
        if file.exists() {
            write_atomically(&ending_file(file, number), &serde_json::to_vec(&ending)?)?;
        }
        // The scheduler may be ending this batch, and the rest had better start afresh.
        if matches!(ending.exit, Exit::Lost(_)) {
            break;
        }
    }
    Ok(())
}
