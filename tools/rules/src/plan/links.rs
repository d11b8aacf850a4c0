//! Finds the output behind a path that reaches it through a link.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};

use crate::paths;
use crate::sync::lock;

#[derive(Debug, Default)]
pub struct Links {
    /// Each folder that is baked into, as its rule spells it, by where it really is.
    baked_folders: HashMap<PathBuf, String>,
    /// Whether two of the promised folders are really one.
    pub has_aliased_folders: bool,
    /// For each folder that was looked up, the other spelling under which it is baked into.
    aliases: Mutex<HashMap<String, Option<String>>>,
}

impl Links {
    /// From the folders that were baked into `before`, and those that are `promised` now, whose spelling wins.
    pub fn new(before: &HashSet<String>, promised: &HashSet<String>) -> Self {
        let by_real_path = |folders: BTreeSet<&String>| -> HashMap<_, _> {
            folders.into_iter().map(|folder| (resolve_links(folder), folder.clone())).collect()
        };
        let mut baked_folders = by_real_path(before.difference(promised).collect());
        let now = by_real_path(promised.iter().collect());
        let has_aliased_folders = now.len() < promised.len();
        baked_folders.extend(now);
        Self { baked_folders, has_aliased_folders, aliases: Mutex::default() }
    }

    /// The other spelling of `path` that rules would use for it, if it lies in a folder that is baked into.
    /// `is_link` says that its last name may be a link too.
    pub fn output_behind(&self, path: &str, is_link: bool) -> Option<String> {
        if is_link && let Ok(file) = Path::new(path).canonicalize() {
            let spelled = paths::join(self.baked_folders.get(file.parent()?)?, file.file_name()?.to_str()?);
            return (spelled != path).then_some(spelled);
        }
        let (folder, name) = paths::split(path);
        let mut aliases = lock(&self.aliases);
        if let Some(alias) = aliases.get(folder) {
            return alias.as_ref().map(|alias| paths::join(alias, name));
        }
        let alias = self.baked_folders.get(&resolve_links(folder)).filter(|alias| *alias != folder);
        aliases.insert(folder.to_owned(), alias.cloned());
        alias.map(|alias| paths::join(alias, name))
    }

    /// The baked folders that lie in `folder` under another spelling: as rules spell each, and as `folder` leads to it.
    pub fn aliases_below(&self, folder: &str) -> Vec<(&str, String)> {
        let real = resolve_links(folder);
        let alias = |(real_path, spelled): (&PathBuf, &str)| {
            let alias = paths::normalize(&paths::join(folder, real_path.strip_prefix(&real).ok()?.to_str()?));
            (alias != spelled).then_some(alias)
        };
        self.baked_folders
            .iter()
            .filter_map(|(real_path, spelled)| Some((spelled.as_str(), alias((real_path, spelled))?)))
            .collect()
    }
}

/// The path with every link followed, though its end may not exist yet.
fn resolve_links(path: &str) -> PathBuf {
    Path::new(path).canonicalize().unwrap_or_else(|_| match paths::split(path) {
        (parent, name) if parent != path => resolve_links(parent).join(name),
        _ => path.into(),
    })
}

/// As [`paths::normalize`], except that `..` after a link leads where the system takes it.
pub fn normalize_on_disk(path: &Path) -> String {
    let is_up_from_link = |start: &&Path| start.ends_with("..") && start.parent().is_some_and(Path::is_symlink);
    let real = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    paths::normalize(
        &path.ancestors().find(is_up_from_link).and_then(real).as_deref().unwrap_or(path).to_string_lossy(),
    )
}
