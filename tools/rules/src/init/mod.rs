//! `--init`: the files of a new project.

mod town;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use bakehouse_files::Outputs;
use bakehouse_files::writing::unwritable;

use crate::plan::programs;
use crate::{paths, rule_file};

/// Each folder of `assets-src`, and what the rules look for in it.
const SOURCE_FOLDERS: [(&str, &str); 8] = [
    ("textures", "images; names such as rock_normal, rock_roughness and oak_leaves give their roles"),
    ("particles", "images that must stay sharp when small"),
    ("buildings", "a model for each impostor"),
    ("levels", "a model for each visibility tome"),
    (
        "grounds",
        "NAME/surfaces.toml, beside NAME/ground.glb, or a height map NAME/ground.png with its size in ground.png.bake.toml",
    ),
    ("floods", "NAME/shot.glb, beside NAME/frames/ or an Alembic or USD file"),
    ("foam", "a photograph for each flipbook of spray"),
    ("islands", "a TOML file for each floating island"),
];

/// Writes rules, budgets and their schemas, and says what to do next. No file that exists is touched.
pub fn create_project(rule_file: &Path, kinds: &[String]) -> Result<String> {
    if let Some(kind) = kinds.iter().find(|kind| *kind != "town") {
        bail!("--init starts no `{kind}`; give `town` or nothing, and name a folder with -C");
    }
    let has_town = !kinds.is_empty();
    if rule_file.exists() {
        bail!("{}: this project has rules already, and they are kept; name another file with -f", rule_file.display());
    }
    let rule_schema = rule_file::schema(&programs::describe_bakers());
    let town_rules = rule_file.with_file_name("town.toml");
    let mut rules = include_str!("default.toml").to_owned();
    let mut budgets = include_str!("budgets.toml").to_owned();
    if has_town {
        let included = toml::Value::from(paths::normalize(&town_rules.to_string_lossy()));
        rules = rules.replacen("[variables]", &format!("include = [{included}]\n\n[variables]"), 1);
        budgets += town::BUDGETS;
    }
    let files = [
        (rule_file.to_owned(), Some(rules.into_bytes())),
        (town_rules, has_town.then(|| town::rules().into_bytes())),
        (rule_file.with_file_name("budgets.toml"), Some(budgets.into_bytes())),
        (rule_file.with_file_name("rules.schema.json"), Some(rule_schema.into_bytes())),
        (rule_file.with_file_name("budgets.schema.json"), read_budget_schema()),
        (".gitignore".into(), Some(b"/.bake/\nbaked/\n".to_vec())),
    ];
    // All or none, since a rule file that stayed behind would stop the next try.
    let mut message = String::new();
    let mut outputs = Outputs::default();
    for (path, bytes) in files.into_iter().filter_map(|(path, bytes)| Some((path, bytes?))) {
        let verb = if path.exists() { "kept" } else { outputs.stage(&path, &bytes).map(|()| "wrote")? };
        message += &format!("{verb} {}\n", path.display());
    }
    if has_town {
        // Half of the sample among someone's own town would be of use to neither.
        let is_new = !Path::new(town::SOURCE_FOLDER).exists();
        town::sources().iter().filter(|_| is_new).try_for_each(|(path, bytes)| outputs.stage(path, bytes))?;
        let verb = if is_new { "wrote" } else { "kept" };
        message += &format!("{verb} {}: a plan, two kits and some props to start from\n", town::SOURCE_FOLDER);
    }
    message += "Put sources in these folders, then run `bake` and `bake-check`:\n";
    for (name, contents) in SOURCE_FOLDERS {
        let folder = format!("assets-src/{name}");
        fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
        message += &format!("  {folder:21} {contents}\n");
    }
    outputs.commit(&[])?;
    Ok(message
        + &format!("Name your engine at the top of {}. Keep .bake out of version control.\n", rule_file.display()))
}

/// None unless the checker is installed.
fn read_budget_schema() -> Option<Vec<u8>> {
    let output = Command::new(programs::find_installed("bake-check")?.path).arg("--schema").output().ok()?;
    output.status.success().then_some(output.stdout)
}
