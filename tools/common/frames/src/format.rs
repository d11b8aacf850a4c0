//! The formats that a cache may come in, known by their extensions.

use std::path::Path;

use anyhow::{Result, bail};

const WAY_OUT: &str = "export Alembic or USD, or a PLY, OBJ or OpenVDB file a frame";

/// Formats that solvers write and that are not read: their endings, what to call them, and what to do instead.
const UNSUPPORTED: [(&[&str], &str, &str); 8] = [
    (
        &[".bgeo.sc", ".bgeosc", ".bgeo.lzma", ".bgeo.bz2", ".geo", ".geo.sc", ".hclassic"],
        "compressed or text Houdini geometry (.bgeo.sc, .geo)",
        "export Alembic, USD or OpenVDB, or save particles as .bhclassic",
    ),
    (
        &[".uni", ".raw"],
        "Blender's Uni or Raw data",
        "name the cache's mesh folder, or bake with the format set to OpenVDB",
    ),
    (&[".vtu", ".vtp", ".vti", ".pvtu", ".pvd", ".vtkhdf"], "XML or HDF VTK", "export particles as legacy .vtk"),
    (&[".nvdb"], "NanoVDB", "export OpenVDB"),
    (&[".bin", ".rpc"], "RealFlow's own cache", WAY_OUT),
    (&[".prt"], "Krakatoa's PRT", "export the particles as Alembic or PLY"),
    (&[".bif", ".bob"], "Bifrost's own cache", WAY_OUT),
    (&[".aur"], "Phoenix's own cache", WAY_OUT),
];

/// These may be followed by `.gz`.
const FRAME_ENDINGS: [(&str, Format); 6] = [
    (".ply", Format::Ply),
    (".obj", Format::Obj),
    (".bobj", Format::BlenderMesh),
    (".vtk", Format::Vtk),
    (".bgeo", Format::Bgeo),
    (".bhclassic", Format::Bgeo),
];
const ARCHIVE_ENDINGS: [(&str, Format); 6] = [
    (".abc", Format::Alembic),
    (".vdb", Format::Vdb),
    (".usd", Format::Usd),
    (".usda", Format::Usd),
    (".usdc", Format::Usd),
    (".usdz", Format::Usd),
];

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Format {
    Ply,
    Obj,
    Alembic,
    Usd,
    BlenderMesh,
    Vdb,
    Vtk,
    Bgeo,
}

impl Format {
    /// A file name's stem and format.
    pub fn split(name: &str) -> Option<(&str, Self)> {
        let among = |endings: [(&str, Self); 6], name| {
            endings.into_iter().find_map(|(ending, format)| Some((strip_ending(name, ending)?, format)))
        };
        among(FRAME_ENDINGS, strip_gz(name)).or_else(|| among(ARCHIVE_ENDINGS, name))
    }

    /// The format of a file or a pattern.
    pub fn of(path: &Path) -> Result<Self> {
        let name = file_name(path);
        match (Self::split(&name), find_unsupported(&name)) {
            (Some((_, format)), _) => Ok(format),
            (None, Some((format, way_out))) => bail!("{}: {format} is not read; {way_out}", path.display()),
            (None, None) => bail!("{}: the name does not end as a cache's does; {WAY_OUT}", path.display()),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ply => "PLY",
            Self::Obj => "OBJ",
            Self::Alembic => "Alembic",
            Self::Usd => "USD",
            Self::BlenderMesh => ".bobj",
            Self::Vdb => "OpenVDB",
            Self::Vtk => "VTK",
            Self::Bgeo => ".bgeo",
        }
    }

    /// In a folder of several formats, the lowest rank is read: an exported surface before a solver's own files. A
    /// stage with a digit in its name must not be chosen over the frames beside it.
    pub fn rank(self) -> u8 {
        match self {
            Self::Ply | Self::Obj => 0,
            Self::Alembic => 1,
            Self::BlenderMesh => 2,
            Self::Vdb | Self::Vtk | Self::Bgeo => 3,
            Self::Usd => 4,
        }
    }
}

/// What to call a file's format and what to do instead, if it is a solver's and is not read.
pub fn find_unsupported(name: &str) -> Option<(&'static str, &'static str)> {
    let ends_in_any = |endings: &[&str]| endings.iter().any(|ending| strip_ending(strip_gz(name), ending).is_some());
    UNSUPPORTED.into_iter().find(|(endings, ..)| ends_in_any(endings)).map(|(_, format, way_out)| (format, way_out))
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `name` without an ending, in whichever case that is written.
pub fn strip_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(stem)
}

fn strip_gz(name: &str) -> &str {
    strip_ending(name, ".gz").unwrap_or(name)
}
