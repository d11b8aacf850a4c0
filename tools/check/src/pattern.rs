//! Patterns of paths, and the files that they match.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_command::text;
use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

#[derive(Debug)]
pub struct Pattern {
    pub written: String,
    /// The part before the first wildcard.
    fixed: PathBuf,
    wild: Option<Wild>,
}

#[derive(Debug)]
struct Wild {
    matcher: GlobMatcher,
    /// The most folders down that a match may lie.
    depth: usize,
    /// Whether it spells out a leading dot. Otherwise hidden files, such as `.DS_Store`, are passed over.
    names_hidden: bool,
}

impl Pattern {
    pub fn new(written: &str) -> Result<Self, String> {
        let path = text::portable_path(written);
        let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
        // A file may really have brackets or braces in its name.
        let first_wild = names.iter().position(|name| name.contains(['*', '?', '[', '{'])).filter(|_| !path.is_file());
        let Some(first_wild) = first_wild else {
            return Ok(Self { written: written.to_owned(), fixed: path, wild: None });
        };
        let (names, glob) = (&names[first_wild..], names[first_wild..].join("/"));
        // Ignoring case, so that `*.glb` lets no `A.GLB` slip past its budget.
        let matcher = GlobBuilder::new(&glob).literal_separator(true).case_insensitive(true).build();
        let wild = Wild {
            matcher: matcher
                .map_err(|error| format!("`{written}` is not a pattern: {}", error.kind()))?
                .compile_matcher(),
            depth: if glob.contains("**") { usize::MAX } else { names.len() },
            names_hidden: names.iter().any(|name| name.starts_with('.')),
        };
        Ok(Self { written: written.to_owned(), fixed: path.iter().take(first_wild).collect(), wild: Some(wild) })
    }

    /// The files that match, from the working folder.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let Some(wild) = &self.wild else {
            if self.fixed.is_dir() {
                bail!("`{}` is a folder; add `/**` for all the files in it", self.written);
            }
            return Ok(self.fixed.exists().then(|| self.fixed.clone()).into_iter().collect());
        };
        let top = Path::new(".").join(&self.fixed);
        if !top.is_dir() {
            return Ok(Vec::new());
        }
        let matched = |path: &Path| {
            path.strip_prefix(&top)
                .ok()
                .filter(|below| wild.matcher.is_match(below))
                .map(|below| self.fixed.join(below))
        };
        let shown = |entry: &DirEntry| wild.names_hidden || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut files = Vec::new();
        for entry in
            WalkDir::new(&top).follow_links(true).min_depth(1).max_depth(wild.depth).into_iter().filter_entry(shown)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.extend(matched(entry.path())),
                Ok(_) => {}
                Err(error) if error.loop_ancestor().is_some() => {}
                // A dangling link that matches is kept, so that measuring it fails.
                Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                    Some(link) => files.extend(matched(link)),
                    None => bail!("`{}` cannot be searched: {error}", self.written),
                },
            }
        }
        Ok(files)
    }
}
