//! The navmesh in the forms that engines read.

mod detour;
mod glb;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::BakedNav;

impl BakedNav {
    /// A node for each agent, with its walkable triangles, and its links in extras.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        glb::encode(&self.level, &self.meshes)
    }

    /// Detour's tile sets, with their paths. The first agent's has this one, and each other has its name added.
    pub fn to_detour(&self, path: &Path, warnings: &mut Vec<String>) -> Result<Vec<(PathBuf, Vec<u8>)>> {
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
