//! The options of every command that reads a level.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_command::{SourceOptions, Stages};
use bakehouse_files::Inputs;
use bakehouse_model::Pose;
use clap::Args;

use crate::World;

/// How models become a world.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct WorldOptions {
    /// Which nodes.
    #[command(flatten)]
    pub selection: Selection,
    /// Axes and units.
    #[command(flatten)]
    pub source: SourceOptions,
}

/// Which of the models' nodes belong to a world.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct Selection {
    /// Use only these nodes. Patterns have * and ?, hold for children too, and may be repeated
    #[arg(long, value_name = "PATTERN")]
    pub nodes: Vec<String>,
    /// Leave out these nodes, such as collision shapes
    #[arg(long, value_name = "PATTERN")]
    pub ignore: Vec<String>,
}

impl WorldOptions {
    /// Reads the models side by side.
    pub fn read(&self, files: &[PathBuf], inputs: &Inputs, stages: &Stages) -> Result<World> {
        let read = |index: usize| bakehouse_model::read(&files[index], self.source.into(), inputs);
        self.join(stages.each("read", files.len(), read)?, files)
    }

    fn join(&self, models: Vec<bakehouse_model::Model>, files: &[PathBuf]) -> Result<World> {
        let mut world = World::new(models, &self.selection)?;
        // A rule may give every sector the options that its source needed.
        world
            .warnings
            .extend(bakehouse_model::unused_placement(self.source.into(), files).filter(|_| world.sector.is_none()));
        Ok(world)
    }

    /// As [`Self::read`], with the models as [`bakehouse_model::read_animated`] gives them. None may be given twice.
    pub fn read_animated(&self, files: &[PathBuf], pose: Pose, inputs: &Inputs, stages: &Stages) -> Result<World> {
        refuse_repeated_files(files)?;
        let read = |index: usize| bakehouse_model::read_animated(&files[index], self.source.into(), pose, inputs);
        self.join(stages.each("read", files.len(), read)?, files)
    }
}

/// A model that is given twice would put each of its objects in the level twice, under two ids.
fn refuse_repeated_files(models: &[PathBuf]) -> Result<()> {
    let mut first_spelling = BTreeMap::new();
    for path in models {
        // The reader reports a file that is missing.
        let Ok(file) = path.canonicalize() else { continue };
        if let Some(first) = first_spelling.insert(file, path) {
            let alias =
                if first.as_os_str() == path { String::new() } else { format!(", also as {}", first.display()) };
            bail!("{}: this model is given twice{alias}; give each model once", path.display());
        }
    }
    Ok(())
}
