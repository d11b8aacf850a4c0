//! The kinds of file, and how each is measured.

mod city;
mod documents;
mod geometry;
mod images;
mod navmeshes;
mod spaces;
mod tomes;

use std::path::Path;

use anyhow::Result;
use bakehouse_files::Inputs;
use bakehouse_geometry::Placement;
use bakehouse_texture::is_image_name;

use crate::facts::Facts;

struct FileKind {
    /// What `inspect` calls it, unless `measure` finds a closer name in the contents.
    name: &'static str,
    /// How its files' names end, in lower case.
    endings: &'static [&'static str],
    measure: fn(&Subject, &mut Facts) -> Result<()>,
}

/// How much of an image is read.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Reading {
    /// Enough to describe it.
    Headers,
    /// All of it, to find damage and to tell it from others of its name.
    Whole,
}

/// The file to measure.
struct Subject<'a> {
    path: &'a Path,
    placement: Placement,
    reading: Reading,
    inputs: &'a Inputs,
}

const FRAME_ENDINGS: &[&str] = &[
    ".abc",
    ".usd",
    ".usda",
    ".usdc",
    ".usdz",
    ".vdb",
    ".ply.gz",
    ".obj.gz",
    ".bobj",
    ".bobj.gz",
    ".vtk",
    ".vtk.gz",
    ".bgeo",
    ".bgeo.gz",
    ".bhclassic",
    ".bhclassic.gz",
];
const KINDS: &[FileKind] = &[
    FileKind { name: "model", endings: &[".glb", ".gltf", ".fbx", ".obj", ".ply"], measure: geometry::measure_model },
    FileKind { name: "frames", endings: FRAME_ENDINGS, measure: geometry::measure_frames },
    FileKind { name: "tome", endings: &[".tome"], measure: tomes::measure_tome },
    FileKind { name: "navmesh", endings: &[".nav"], measure: navmeshes::measure_navmesh },
    FileKind { name: "probes", endings: &[".probes"], measure: spaces::measure_probes },
    FileKind { name: "toml", endings: &[".toml"], measure: documents::measure_toml },
    FileKind { name: "json", endings: &[".json", ".geojson"], measure: city::measure_geojson },
];
const IMAGE: FileKind = FileKind { name: "image", endings: &[], measure: images::measure_image };
const OTHER: FileKind = FileKind { name: "other", endings: &[], measure: |_, _| Ok(()) };

/// Reads a file and measures it. A damaged file of a known kind is an error; a file of no known kind has only its size.
pub fn measure(path: &Path, placement: Placement, reading: Reading, inputs: &Inputs) -> Result<Facts> {
    let name = path.to_string_lossy().to_lowercase();
    let kind = KINDS.iter().find(|kind| kind.endings.iter().any(|ending| name.ends_with(ending)));
    let kind = kind.unwrap_or(if is_image_name(path) { &IMAGE } else { &OTHER });
    let subject = Subject { path, placement, reading, inputs };
    let mut facts = Facts::new(path, kind.name);
    facts.add_part(path, inputs.open(path)?.metadata()?.len());
    (kind.measure)(&subject, &mut facts)?;
    Ok(facts)
}
