//! Which images `bake-mips` reads, and where each one's chain goes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bakehouse_files::Inputs;
use bakehouse_texture::is_image_name;
use clap::ValueEnum;

use super::options::{Container, Options};

/// Deeper than any project, so this is a link that leads back to its own folder.
const DEEPEST_FOLDER: usize = 32;

pub struct Job {
    pub image: PathBuf,
    pub output: PathBuf,
}

pub fn list(options: &Options, inputs: &Inputs) -> Result<(Vec<Job>, Container)> {
    let output = &options.shared.output;
    let named = output.extension().and_then(|extension| Container::from_str(extension.to_str()?, true).ok());
    let ends_as_folder = output.to_string_lossy().ends_with(['/', '\\']) || output.is_dir();
    let container = options.file.container.or(named).unwrap_or(Container::Ktx2);
    if let ([image], false) = (&options.images[..], ends_as_folder)
        && !image.is_dir()
    {
        // A misspelt folder must not be blamed on the output's name.
        if !image.exists() {
            inputs.open(image)?;
        }
        options
            .shared
            .expect_extension(options.file.container.map_or(&EXTENSIONS[..], |it| &EXTENSIONS[it as usize..][..1]))?;
        return Ok((vec![Job { image: image.clone(), output: output.clone() }], container));
    }
    if named.is_some() && !ends_as_folder {
        bail!("{}: several images need a folder to go in; choose their kind with --container", output.display());
    }

    let mut jobs = Vec::new();
    for given in &options.images {
        let (mut found, base) = (Vec::new(), if given.is_dir() { given } else { given.parent().unwrap_or(given) });
        if given.is_dir() {
            find(given, output, 0, inputs, &mut found)?
        } else {
            found.push(given.clone())
        }
        if found.is_empty() {
            bail!("{}: there are no images in this folder", given.display());
        }
        for image in found {
            let output = output.join(image.strip_prefix(base)?).with_extension(EXTENSIONS[container as usize]);
            jobs.push(Job { image, output });
        }
    }
    let mut makers = BTreeMap::new();
    for Job { image, output } in &jobs {
        if let Some(other) = makers.insert(output.to_string_lossy().to_lowercase(), image) {
            bail!("{} and {} would both become {}; rename one", other.display(), image.display(), output.display());
        }
    }
    Ok((jobs, container))
}

/// In the order of [`Container`].
const EXTENSIONS: [&str; 3] = ["ktx2", "dds", "png"];

/// Leaves out hidden files, and the output folder, whose files an earlier run made.
fn find(folder: &Path, output: &Path, depth: usize, inputs: &Inputs, found: &mut Vec<PathBuf>) -> Result<()> {
    if depth > DEEPEST_FOLDER {
        bail!("{}: folders are nested over {DEEPEST_FOLDER} deep; remove the link that loops", folder.display());
    }
    let is_output = |path: &Path| path.canonicalize().ok().is_some_and(|path| Some(path) == output.canonicalize().ok());
    if depth == 0 && is_output(folder) {
        bail!("{}: the next run would take these outputs for sources; give -o another folder", folder.display());
    }
    for entry in inputs.list(folder)? {
        if entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        if entry.is_dir() && !is_output(&entry) {
            find(&entry, output, depth + 1, inputs, found)?;
        } else if is_image_name(&entry) {
            found.push(entry);
        }
    }
    Ok(())
}
