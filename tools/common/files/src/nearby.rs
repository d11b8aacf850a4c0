//! Finds the files that a model or a stage names, though its paths were written on another machine.
//!
//! Every place that is tried in vain is recorded, since a file that is added there would be taken instead.

use std::path::{Path, PathBuf};

use crate::{Inputs, text};

/// Where exporters and asset stores put textures, from the model's folder.
const TEXTURE_FOLDERS: [&str; 7] = ["textures", "texture", "tex", "maps", "images", "../textures", ".."];

/// The file at one of the spellings of a path, whatever the case of its letters and however its accents are stored.
pub fn find(model: &Path, spellings: &[String], inputs: &Inputs) -> Option<PathBuf> {
    spellings.iter().find_map(|written| inputs.find(folder_of(model), &text::portable_path(written)))
}

/// As [`find`], then by ever shorter ends of the path, then by its last name in the usual folders.
pub fn search(model: &Path, spellings: &[String], inputs: &Inputs) -> Option<PathBuf> {
    let embedded_media = format!("{}.fbm", model.file_stem().unwrap_or_default().display());
    let search_for = |written: &String| {
        let names: Vec<&str> = written.split(['/', '\\']).filter(|name| !name.is_empty()).collect();
        let name = names.last()?;
        let ends = (1..names.len()).map(|skipped| names[skipped..].iter().collect::<PathBuf>());
        let usual =
            [".", &embedded_media].into_iter().chain(TEXTURE_FOLDERS).map(|folder| Path::new(folder).join(name));
        ends.chain(usual).find_map(|path| inputs.find(folder_of(model), &path))
    };
    find(model, spellings, inputs).or_else(|| spellings.iter().find_map(search_for))
}

fn folder_of(model: &Path) -> &Path {
    model.parent().unwrap_or(Path::new(""))
}
