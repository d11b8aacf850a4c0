//! Finds the files that a model or a stage names, though its paths were written on another machine.
//!
//! Each path that is tried and missing is recorded, since adding a file there would change the result.

use std::path::{Path, PathBuf};

use crate::{Inputs, text};

/// Where exporters and asset stores put textures, from the model's folder.
const TEXTURE_FOLDERS: [&str; 7] = ["textures", "texture", "tex", "maps", "images", "../textures", ".."];

/// The file at a path relative to the model, whatever the case of its letters and however its accents are stored.
pub fn find(model: &Path, written: &str, inputs: &Inputs) -> Option<PathBuf> {
    inputs.find(folder_of(model), &text::portable_path(written))
}

/// Tries [`find`] on each spelling of a path, from each of some files in turn. Then tries ever shorter suffixes of
/// each, and its file name in the usual texture folders.
pub fn search(from: &[&Path], spellings: &[String], inputs: &Inputs) -> Option<PathBuf> {
    let tries = || from.iter().flat_map(|file| spellings.iter().map(move |written| (file, written)));
    let as_written = tries().find_map(|(file, written)| find(file, written, inputs));
    as_written.or_else(|| tries().find_map(|(file, written)| find_moved(file, written, inputs)))
}

fn find_moved(model: &Path, written: &str, inputs: &Inputs) -> Option<PathBuf> {
    let components: Vec<&str> = written.split(['/', '\\']).filter(|name| !name.is_empty()).collect();
    let file_name = components.last()?;
    let suffixes = (1..components.len()).map(|skipped| components[skipped..].iter().collect::<PathBuf>());

    // FBX importers extract embedded images to this folder.
    let embedded_media = format!("{}.fbm", model.file_stem().unwrap_or_default().display());
    let folders = [".", &embedded_media].into_iter().chain(TEXTURE_FOLDERS);
    let in_folders = folders.map(|folder| Path::new(folder).join(file_name));

    suffixes.chain(in_folders).find_map(|path| inputs.find(folder_of(model), &path))
}

fn folder_of(model: &Path) -> &Path {
    model.parent().unwrap_or(Path::new(""))
}
