//! Gives each building a name of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What a file's building may be called, from the shortest name on.
pub fn for_file(path: &Path) -> Vec<String> {
    let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let (stem, folder) = (text(path.file_stem()), text(path.parent().and_then(Path::file_name)));
    let in_folder = if folder.is_empty() { stem.clone() } else { format!("{folder}_{stem}") };
    vec![stem, in_folder.clone(), format!("{in_folder}_{}", text(path.extension()))]
}

/// For each building, its first choice that no other has too; or else its first, with a number.
pub fn choose(choices: &[Vec<String>]) -> Vec<String> {
    let mut claims = BTreeMap::<_, usize>::new();
    choices.iter().flat_map(|own| own.iter().enumerate()).for_each(|choice| *claims.entry(choice).or_default() += 1);
    let alone = |own: &'_ Vec<String>| {
        own.iter().enumerate().find(|choice| claims[choice] == 1).map_or(&own[0], |it| it.1).clone()
    };
    let (wanted, mut taken): (Vec<String>, _) = (choices.iter().map(alone).collect(), BTreeSet::new());
    let reserved: BTreeSet<&String> = wanted.iter().collect();
    let numbered = |name: &String| {
        let others =
            (2..=usize::MAX).map(|number| format!("{name}_{number}")).filter(|other| !reserved.contains(other));
        std::iter::once(name.clone()).chain(others).find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    wanted.iter().map(numbered).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_grows_only_as_far_as_it_must() {
        let files =
            ["old/bank.glb", "old/inn.glb", "new/inn.glb", "new/mill.glb", "new/mill.fbx", "hut.glb", "hut.glb"];
        let names = choose(&files.map(|file| for_file(Path::new(file))));
        assert_eq!(names, ["bank", "old_inn", "new_inn", "new_mill_glb", "new_mill_fbx", "hut", "hut_2"]);
    }
}
