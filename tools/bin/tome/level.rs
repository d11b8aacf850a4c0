//! The options that turn a model into a level, which baking and verifying share.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bakehouse_command::{SourceOptions, Stages, values};
use bakehouse_files::Inputs;
use bakehouse_model::Model;
use bakehouse_tome::{Level, LevelSettings, Patterns};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Level", about = None, long_about = None)]
pub struct LevelOptions {
    /// The level: glTF, GLB, FBX, OBJ or PLY
    #[arg(value_name = "LEVEL")]
    pub model: PathBuf,
    /// Connected surfaces with less area hide nothing [default: 16 times the hole's square, and at least 2]
    #[arg(long, value_name = "SQUARE_METRES", value_parser = values::non_negative)]
    smallest_occluder: Option<f64>,
    /// Cut larger objects into clusters of about this size, which are culled separately
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    cluster_size: Option<f64>,
    /// Nodes that hide whatever their size. Patterns have * and ?, hold for children too, and may be repeated
    #[arg(long, value_name = "PATTERN")]
    occluders: Vec<String>,
    /// Leave out these nodes, such as collision shapes
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Nodes that hide nothing, such as those that move
    #[arg(long, value_name = "PATTERN")]
    non_occluders: Vec<String>,
    /// Nodes that are never reported
    #[arg(long, value_name = "PATTERN")]
    non_targets: Vec<String>,
    /// Doors, modelled shut, that queries can open and close
    #[arg(long, value_name = "PATTERN")]
    gates: Vec<String>,
    /// Nodes whose boxes cameras stay in; they are not part of the level
    #[arg(long, value_name = "PATTERN")]
    view_volumes: Vec<String>,
    #[command(flatten)]
    source: SourceOptions,
}

impl LevelOptions {
    pub fn read(&self, smallest_hole: f64, inputs: &Inputs, stages: &Stages) -> Result<Level> {
        let mut model = stages.run("read", || bakehouse_model::read(&self.model, self.source.into(), inputs))?;
        leave_out(&mut model, &self.ignore)?;
        let patterns = Patterns {
            occluders: self.occluders.clone(),
            non_occluders: self.non_occluders.clone(),
            non_targets: self.non_targets.clone(),
            gates: self.gates.clone(),
            view_volumes: self.view_volumes.clone(),
        };
        let settings = LevelSettings {
            smallest_hole,
            smallest_occluder: self.smallest_occluder,
            cluster_size: self.cluster_size,
            patterns,
        };
        let name = self.model.display();
        let mut level = stages.run("occluders", || Level::new(&model, &settings)).with_context(|| name.to_string())?;
        level.warnings =
            model.warnings.into_iter().chain(level.warnings.iter().map(|it| format!("{name}: {it}"))).collect();
        Ok(level)
    }
}

/// Nodes keep their places, so that ids do not change.
fn leave_out(model: &mut Model, patterns: &[String]) -> Result<()> {
    for pattern in patterns {
        let named = BTreeSet::from_iter(model.nodes_named(pattern)?);
        if named.is_empty() {
            model.warnings.push(format!("no node's name matches `{pattern}`"));
        }
        let is_kept = |node: usize| !model.lineage(node).any(|above| named.contains(&above));
        model.instances = model.instances.iter().filter(|instance| is_kept(instance.node)).copied().collect();
    }
    Ok(())
}
