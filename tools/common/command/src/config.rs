//! `--config FILE`: TOML whose keys are the long options.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use toml::{Spanned, Value};

use crate::Description;
use bakehouse_files::{Inputs, TomlFile, paths, text};

/// One key of a config file, as command-line words.
#[derive(Debug)]
pub(crate) struct Setting {
    pub key: String,
    pub place: String,
    pub arguments: Vec<String>,
}

pub(crate) fn read(file: &Path, command: &Description) -> Result<Vec<Setting>> {
    let source = TomlFile::read(file, &Inputs::default())?;
    let table: BTreeMap<Spanned<String>, Value> = source.parse()?;
    let folder = file.parent().unwrap_or(Path::new(""));
    let settings = table.into_iter().map(|(key, value)| {
        let place = source.place(key.span());
        let key = key.into_inner();
        if key == "config" {
            bail!("{place}: a config file cannot name another; copy its keys into this one");
        }
        let arguments = command.option(&key).and_then(|option| {
            option.arguments(&value, |word| match option.role_of(word) {
                Some(_) => {
                    paths::refuse_escapes(word)?;
                    Ok(folder.join(text::portable_path(word)).display().to_string())
                }
                None => Ok(word.to_owned()),
            })
        });
        Ok(Setting { arguments: arguments.map_err(|cause| anyhow!("{place}: {cause}"))?, key, place })
    });
    settings.collect()
}
