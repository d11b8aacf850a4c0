//! The files through which the bake and a farm's machine talk: a list of tasks out, and how each ended back.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use bakehouse_files::write_atomically;
use bakehouse_files::writing::unwritable;
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::execute::task::{Exit, Task, TaskResult};

#[derive(Deserialize, Serialize)]
pub struct Batch {
    pub root: PathBuf,
    pub threads: usize,
    pub tasks: Vec<Task>,
}

impl Batch {
    /// Writes it under a new name in `folder`. Dropping the path removes the file, which tells the machine to stop.
    pub fn write_in(&self, folder: &Path) -> Result<TempPath> {
        let write = || {
            fs::create_dir_all(folder)?;
            // Made as any file is, so that the farm can read it under another account.
            let mut file =
                tempfile::Builder::new().prefix("").suffix(".batch").make_in(folder, |path| File::create_new(path))?;
            file.write_all(&serde_json::to_vec(self)?)?;
            file.as_file().sync_all()?;
            Ok(file.into_temp_path())
        };
        write().map_err(|error| unwritable(folder, &error))
    }

    /// How a task ended, if that was ever written. The file is removed.
    pub fn take_result(file: &Path, task: usize) -> Option<TaskResult> {
        let bytes = fs::read(result_file(file, task)).ok()?;
        let _ = fs::remove_file(result_file(file, task));
        serde_json::from_slice(&bytes).ok()
    }
}

fn result_file(file: &Path, task: usize) -> PathBuf {
    file.with_extension(format!("{task}.ended"))
}

/// What a farm's machine does: runs a batch's tasks one after another, for as long as the bake still wants them.
pub fn run_batch(file: &Path) -> Result<()> {
    let unreadable = || format!("{}: cannot be read; the farm must see the project at the same path", file.display());
    let batch: Batch = serde_json::from_slice(&fs::read(file).with_context(unreadable)?).with_context(unreadable)?;
    std::env::set_current_dir(&batch.root).with_context(unreadable)?;
    for (number, task) in batch.tasks.iter().enumerate().take_while(|_| file.exists()) {
        let result = TaskResult::from_running(task.command(batch.threads, Stdio::null()));
        if file.exists() {
            write_atomically(&result_file(file, number), &serde_json::to_vec(&result)?)?;
        }
        // The scheduler may be ending this batch, so the remaining tasks are left for a new one.
        if matches!(result.exit, Exit::Lost(_)) {
            break;
        }
    }
    Ok(())
}
