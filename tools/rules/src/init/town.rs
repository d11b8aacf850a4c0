//! `--init town`: a project that starts as a copy of the sample town.

use std::path::PathBuf;

use include_dir::{Dir, DirEntry, include_dir};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../assets-src/hilltown");
const RULES: &str = include_str!("../../../../bake-rules/samples/hilltown.toml");
pub const BUDGETS: &str = include_str!("town-budgets.toml");
pub const SOURCE_FOLDER: &str = "assets-src/town";

/// Without the sample's name, nor the comment that speaks of it.
pub fn rules() -> String {
    let rules = RULES.split_once('\n').map_or(RULES, |(_, rules)| rules);
    format!(
        "#:schema rules.schema.json\n# A town, from its plan to all that a game needs of it.\n{}",
        rules.replace("hilltown", "town")
    )
}

/// Its plan, terrain, kits, props and styles.
pub fn sources() -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    let mut pending = Vec::from_iter(SOURCES.entries());
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) => {
                files.push((PathBuf::from(SOURCE_FOLDER).join(file.path()), file.contents().to_vec()))
            }
        }
    }
    files
}
