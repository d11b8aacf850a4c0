//! A drafted kit as TOML.

use std::fmt::Write;
use std::path::{Component, Path};

use anyhow::Result;
use bakehouse_files::text;
use toml::Value;

use super::Draft;

/// The way from a folder to a file, as a quoted string.
fn relative(from: &Path, to: &Path) -> Result<Value> {
    let [from, folder] =
        [from, to.parent().unwrap_or(to)].map(|folder| std::fs::canonicalize(Path::new(".").join(folder)));
    let from = from?;
    let to = folder?.join(to.file_name().unwrap_or_default());
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return Ok(to.to_string_lossy().as_ref().into());
    }
    let steps = from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared));
    Ok(steps.map(|step| step.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/").into())
}

impl Draft {
    /// For a file in a folder, which must exist.
    pub fn to_toml(&self, folder: &Path) -> Result<String> {
        let mut toml =
            String::from("# Drafted from the models' names and shapes. Check the facing, the scale and each role.\n");
        writeln!(
            toml,
            "name = {}\nfacing = \"{}\"\nscale = {}",
            Value::from(self.name.as_str()),
            self.facing,
            self.scale
        )?;
        for module in &self.modules {
            writeln!(
                toml,
                "\n[[module]]\nmodel = {}\nrole = {}",
                relative(folder, &module.model)?,
                Value::try_from(module.role)?
            )?;
            if let Some(floor) = module.floor {
                writeln!(toml, "floor = {}", Value::try_from(floor)?)?;
            }
            if let Some([width, height]) = module.cell {
                writeln!(toml, "cell = [{width}, {height}]")?;
            }
            let insert = |(model, [x, y, z]): &(_, [f32; 3])| {
                Ok(format!("{{ model = {}, at = [{x}, {y}, {z}] }}", relative(folder, Path::new(model))?))
            };
            let inserts = module.inserts.iter().map(insert).collect::<Result<Vec<_>>>()?;
            if !inserts.is_empty() {
                writeln!(toml, "inserts = [{}]", inserts.join(", "))?;
            }
        }
        toml.extend((!self.left_out.is_empty()).then_some("\n# Left out:\n"));
        for (path, reason) in &self.left_out {
            let line = format!("{}: {reason}", path.file_name().unwrap_or_default().to_string_lossy());
            writeln!(toml, "#   {}", text::printable(&line).replace(['\n', '\r'], " "))?;
        }
        Ok(toml)
    }
}
