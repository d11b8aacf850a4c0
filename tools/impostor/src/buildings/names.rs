//! Gives each building a unique name.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;

/// The names that a file's building may take, from the shortest to the longest.
pub fn candidates_for_file(path: &Path) -> Vec<String> {
    let stem = to_text(path.file_stem());
    let folder = to_text(path.parent().and_then(Path::file_name));
    let with_folder = if folder.is_empty() { stem.clone() } else { format!("{folder}_{stem}") };
    let with_extension = format!("{with_folder}_{}", to_text(path.extension()));
    vec![stem, with_folder, with_extension]
}

/// The names that a building in the scene at `path` may take, from the shortest to the longest.
pub fn candidates_for_node(path: &Path, node: usize, node_name: &str) -> Vec<String> {
    let stem = to_text(path.file_stem());
    if node_name.is_empty() {
        vec![format!("{stem}_{node}")]
    } else {
        vec![node_name.to_owned(), format!("{stem}_{node_name}")]
    }
}

fn to_text(part: Option<&OsStr>) -> String {
    part.unwrap_or_default().to_string_lossy().into_owned()
}

/// For each building, its first candidate that no other has at the same rank. Failing that, its first with a number.
pub fn choose_unique_names(candidates: &[Vec<String>]) -> Vec<String> {
    let mut counts = BTreeMap::<(usize, &String), usize>::new();
    for ranked_name in candidates.iter().flat_map(|names| names.iter().enumerate()) {
        *counts.entry(ranked_name).or_default() += 1;
    }
    let mut preferred: Vec<&String> = Vec::new();
    for names in candidates {
        let unshared = names.iter().enumerate().find(|ranked_name| counts[ranked_name] == 1);
        preferred.push(unshared.map_or(&names[0], |(_, name)| name));
    }

    // A numbered name must not take the name that a later building prefers.
    let reserved: BTreeSet<&String> = preferred.iter().copied().collect();
    let mut taken = BTreeSet::new();
    let make_unique = |name: &String| {
        let numbered = (2..=usize::MAX).map(|number| format!("{name}_{number}"));
        let mut choices = std::iter::once(name.clone()).chain(numbered.filter(|choice| !reserved.contains(choice)));
        choices.find(|choice| taken.insert(choice.clone())).unwrap_or_default()
    };
    preferred.into_iter().map(make_unique).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_grows_only_as_far_as_it_must() {
        let files =
            ["old/bank.glb", "old/inn.glb", "new/inn.glb", "new/mill.glb", "new/mill.fbx", "hut.glb", "hut.glb"];
        let names = choose_unique_names(&files.map(|file| candidates_for_file(Path::new(file))));
        assert_eq!(names, ["bank", "old_inn", "new_inn", "new_mill_glb", "new_mill_fbx", "hut", "hut_2"]);
    }
}
