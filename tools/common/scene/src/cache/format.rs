//! The formats that a cache may come in, known by their extensions.

use std::path::Path;

use anyhow::{Result, bail};

/// Formats that solvers write and that are not read, with what to call them.
const NOT_READ: [(&[&str], &str); 6] = [
    (&[".bgeo", ".bgeo.sc", ".geo"], "Houdini geometry"),
    (&[".bobj"], "Blender's own fluid cache"),
    (&[".vdb"], "OpenVDB"),
    (&[".usd", ".usda", ".usdc", ".usdz"], "USD"),
    (&[".vtk"], "VTK"),
    (&[".bin"], "RealFlow's own cache"),
];

pub const WAY_OUT: &str = "export the surface as Alembic, or as a PLY or OBJ file a frame";

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Format {
    Ply,
    Obj,
    Alembic,
}

impl Format {
    /// A file name's stem and format.
    pub fn split(name: &str) -> Option<(&str, Self)> {
        let known = [(".ply", Self::Ply), (".obj", Self::Obj)];
        let frame = known.into_iter().find_map(|(ending, format)| Some((strip(unzipped(name), ending)?, format)));
        frame.or_else(|| Some((strip(name, ".abc")?, Self::Alembic)))
    }

    /// The format of a file or a pattern.
    pub fn of(path: &Path) -> Result<Self> {
        let name = file_name(path);
        match (Self::split(&name), not_read(&name)) {
            (Some((_, format)), _) => Ok(format),
            (None, Some(format)) => bail!("{}: {format} is not read; {WAY_OUT}", path.display()),
            (None, None) => bail!("{}: the name does not end in .abc, .ply or .obj; {WAY_OUT}", path.display()),
        }
    }
}

/// What to call a file's format, if it is a solver's and is not read.
pub fn not_read(name: &str) -> Option<&'static str> {
    let ends_in_any = |endings: &[&str]| endings.iter().any(|ending| strip(unzipped(name), ending).is_some());
    NOT_READ.into_iter().find(|(endings, _)| ends_in_any(endings)).map(|(_, format)| format)
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `name` without an ending, in whichever case that is written.
pub fn strip<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(stem)
}

fn unzipped(name: &str) -> &str {
    strip(name, ".gz").unwrap_or(name)
}
