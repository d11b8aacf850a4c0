//! One entry of a budget's `files`.

use std::path::Path;

use anyhow::{Result, bail};
use bakehouse_files::{Glob, lookup, paths};

#[derive(Debug)]
pub struct Pattern {
    /// With forward slashes, since it names its group in a baseline.
    pub written: String,
    /// None for a plain path.
    glob: Option<Glob>,
}

impl Pattern {
    pub fn new(written: &str) -> Result<Self, String> {
        paths::refuse_escapes(written)?;
        let glob = Glob::parse(written).map_err(|error| error.to_string())?;
        Ok(Self { written: written.replace('\\', "/"), glob })
    }

    /// The files that match, from the working folder.
    pub fn files(&self) -> Result<Vec<String>> {
        if let Some(glob) = &self.glob {
            return Ok(glob.files_on_disk()?.into_iter().map(|found| found.path).collect());
        }
        let path = paths::normalize(&self.written);
        if Path::new(&path).is_dir() {
            bail!("`{}` is a folder; add `/**` for all the files in it", self.written);
        } else if let Some(broken) = lookup::broken_link(Path::new(&path)) {
            return Err(broken);
        }
        Ok(Path::new(&path).exists().then_some(path).into_iter().collect())
    }
}
