//! The navmesh in the forms that engines read.

mod detour;
mod glb;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bakehouse_command::Run;
use clap::Args;

use crate::BakedNav;

/// The files that may be written beside a navmesh.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct EngineOutputs {
    /// Also write the walkable triangles as a GLB, with a node for each agent
    #[arg(long, value_name = "FILE")]
    mesh_output: Option<PathBuf>,
    /// Also write a tile set for Detour. That of each agent after the first has its name added, as in tiles_dog.bin
    #[arg(long, value_name = "FILE")]
    detour_output: Option<PathBuf>,
}

impl BakedNav {
    /// Hands the navmesh, and those of its other forms that are asked for, to a run.
    pub fn deliver(&self, outputs: &EngineOutputs, run: &mut Run) -> Result<()> {
        let mut warnings = Vec::new();
        let mut files =
            outputs.detour_output.as_ref().map_or(Ok(Vec::new()), |path| self.to_detour(path, &mut warnings))?;
        if let Some(path) = &outputs.mesh_output {
            files.push((path.clone(), glb::encode(&self.level, &self.meshes)?));
        }
        run.warn(&warnings);
        run.publish(self)?;
        run.write(&run.output(), &self.bytes)?;
        files.iter().try_for_each(|(path, bytes)| run.write(path, bytes))
    }

    /// Detour's tile sets, with their paths. The first agent's has this one, and each other has its name added.
    fn to_detour(&self, path: &Path, warnings: &mut Vec<String>) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let mut files = Vec::new();
        for mesh in &self.meshes {
            let mut path = path.to_owned();
            if !files.is_empty() {
                let mut name = path.file_stem().unwrap_or_default().to_owned();
                name.push(format!("_{}", mesh.agent.name));
                path = path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default());
            }
            let (bytes, warning) = detour::encode(&self.level, mesh).with_context(|| path.display().to_string())?;
            warnings.extend(warning.map(|warning| format!("{}: {warning}", path.display())));
            files.push((path, bytes));
        }
        Ok(files)
    }
}
