//! Which images are read, and where each one's chain goes.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bakehouse_command::expect_extension;
use bakehouse_files::Inputs;
use bakehouse_texture::{Format, ImageFile, is_image_name};
use clap::{Args, ValueEnum};

use crate::chain::Companions;
use crate::container::{Container, FileSettings};
use crate::cube;
use crate::engine::default_container;
use crate::layers::Layering;
use crate::settings::Settings;
use crate::sources::Sources;

/// No real project nests folders deeper, so past this a link must lead back to its own folder.
const MAX_FOLDER_DEPTH: usize = 32;

/// The images that go into one chain, beside the main one.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Other images")]
pub struct ExtraImages {
    /// Take alpha from this image: its alpha if it has any, else its grey
    #[arg(long, value_name = "FILE")]
    alpha: Option<PathBuf>,
    /// The normals for --roughness, where the image is not itself the normal map
    #[arg(long, value_name = "FILE", requires = "roughness")]
    normal_map: Option<PathBuf>,
    /// A hand-made level, known by its size; may be repeated
    #[arg(long, value_name = "FILE")]
    level_image: Vec<PathBuf>,
    #[command(flatten)]
    layering: Layering,
}

/// The images of one run. Each is read only when it is baked.
pub struct Batch<'a> {
    pub(crate) jobs: Vec<Job>,
    pub(crate) container: Container,
    pub(crate) file: &'a FileSettings,
    extra: &'a ExtraImages,
    inputs: Inputs,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Job {
    /// One, unless they are packed or are layers.
    pub images: Vec<PathBuf>,
    pub output: PathBuf,
}

impl<'a> Batch<'a> {
    /// One image, or those that are joined, go to the file `output`. Several others, or folders of them, go into that folder.
    pub fn list(
        images: &[PathBuf],
        extra: &'a ExtraImages,
        file: &'a FileSettings,
        output: &Path,
        inputs: &Inputs,
    ) -> Result<Self> {
        let from_extension =
            output.extension().and_then(|extension| Container::from_str(extension.to_str()?, true).ok());
        let is_folder = output.to_string_lossy().ends_with(['/', '\\']) || output.is_dir();
        let suited = default_container(file.target.engine, file.format.unwrap_or(Format::Rgba8));
        let container = file.container.or(from_extension).unwrap_or(if file.zstd { Container::Ktx2 } else { suited });

        let layering = &extra.layering;
        let jobs = match images {
            _ if !is_folder && (layering.joins_images() || matches!(images, [image] if !image.is_dir())) => {
                let images = list_joined(images, output, layering, inputs)?;
                let allowed =
                    if file.container.is_some() { file.container.as_slice() } else { Container::value_variants() };
                expect_extension(output, &allowed.iter().map(|container| container.extension()).collect::<Vec<_>>())?;
                vec![Job { images, output: output.to_owned() }]
            }
            _ if layering.joins_images() => {
                bail!("{}: --pack, --cube and --array make one texture; name its file", output.display())
            }
            _ if from_extension.is_some() && !is_folder && layering.pack.is_some() => {
                bail!("{}: --pack takes only the first of the images; number them, as in r1,r2,r3", output.display())
            }
            _ if from_extension.is_some() && !is_folder => {
                bail!("{}: several images need a folder to go in; choose their kind with --container", output.display())
            }
            _ => jobs_into_folder(images, output, container, inputs)?,
        };

        container.check(file).with_context(|| output.display().to_string())?;
        if jobs.len() > 1 && (extra.alpha.is_some() || extra.normal_map.is_some() || !extra.level_image.is_empty()) {
            bail!("--alpha, --normal-map and --level-image belong to one image; bake that one alone");
        }
        Ok(Self { jobs, container, file, extra, inputs: inputs.clone() })
    }

    pub(crate) fn read(&self, job: &Job, settings: &Settings) -> Result<Sources> {
        let ExtraImages { alpha, normal_map, level_image, layering } = self.extra;
        let layers = layering.read(&job.images, settings, &self.inputs)?;
        let read = |path: &Path| {
            ImageFile::open(path, &self.inputs)?
                .decode_only_layer(layers.floats)
                .with_context(|| path.display().to_string())
        };
        let read_with_name = |path: &PathBuf| Ok((path.display().to_string(), read(path)?));
        let companions = Companions {
            alpha: alpha.as_deref().map(read).transpose()?,
            normal_map: normal_map.as_deref().map(read).transpose()?,
            custom_levels: level_image.iter().map(read_with_name).collect::<Result<_>>()?,
        };
        Ok(Sources { layers, companions, is_packed: layering.pack.is_some() })
    }
}

/// The files of one texture, in their order. A folder gives its images as people number them: 2 before 10.
fn list_joined(arguments: &[PathBuf], output: &Path, layering: &Layering, inputs: &Inputs) -> Result<Vec<PathBuf>> {
    let mut images = Vec::new();
    for argument in arguments {
        if !argument.is_dir() {
            // Report a misspelt folder as missing, before the output's extension is found to be wrong.
            if !argument.exists() {
                inputs.open(argument)?;
            }
            images.push(argument.clone());
            continue;
        }
        let is_within = |output: &Path| Some(output.canonicalize().ok()?.starts_with(argument.canonicalize().ok()?));
        ensure!(
            !path::absolute(output)?.ancestors().skip(1).find_map(is_within).unwrap_or(false),
            "{}: the next run would take this output for a layer; put it outside {}",
            output.display(),
            argument.display()
        );
        let mut found = Vec::new();
        find_images(argument, output, 0, inputs, &mut found)?;
        ensure!(!found.is_empty(), "{}: there are no images in this folder", argument.display());
        found.sort_by(|a, b| natord::compare_ignore_case(&a.to_string_lossy(), &b.to_string_lossy()));
        images.append(&mut found);
    }

    let per_layer = layering.files_per_layer();
    ensure!(
        images.len() == per_layer || (images.len().is_multiple_of(per_layer) && (layering.cube || layering.array)),
        "--pack takes {per_layer} images for each layer, but {} were given",
        images.len()
    );
    let is_order_known = !layering.cube || cube::sort_faces(&mut images, per_layer);
    if let Some(folder) = arguments.iter().find(|argument| !is_order_known && argument.is_dir()) {
        let file = ImageFile::open(&images[0], inputs)?.description;
        ensure!(
            file.width != file.height || file.layers > 1,
            "{}: its names do not say which face is which; end them in px, nx, py, ny, pz and nz, or list the files in that order",
            folder.display()
        );
    }
    Ok(images)
}

/// The output folder mirrors each folder that was given.
fn jobs_into_folder(images: &[PathBuf], folder: &Path, container: Container, inputs: &Inputs) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for argument in images {
        let mut found = Vec::new();
        let base = if argument.is_dir() {
            find_images(argument, folder, 0, inputs, &mut found)?;
            argument
        } else {
            found.push(argument.clone());
            argument.parent().unwrap_or(argument)
        };
        if found.is_empty() {
            bail!("{}: there are no images in this folder", argument.display());
        }
        for image in found {
            let output = folder.join(image.strip_prefix(base)?).with_extension(container.extension());
            jobs.push(Job { images: vec![image], output });
        }
    }
    check_distinct_outputs(&jobs)?;
    Ok(jobs)
}

/// Case is ignored, as some file systems ignore it.
fn check_distinct_outputs(jobs: &[Job]) -> Result<()> {
    let mut images_by_output = BTreeMap::new();
    for Job { images, output } in jobs {
        let image = &images[0];
        if let Some(other) = images_by_output.insert(output.to_string_lossy().to_lowercase(), image) {
            bail!("{} and {} would both become {}; rename one", other.display(), image.display(), output.display());
        }
    }
    Ok(())
}

/// Lists the images under a folder. Leaves out hidden files, and the output folder, whose files an earlier run made.
fn find_images(folder: &Path, output: &Path, depth: usize, inputs: &Inputs, found: &mut Vec<PathBuf>) -> Result<()> {
    if depth > MAX_FOLDER_DEPTH {
        bail!("{}: folders are nested over {MAX_FOLDER_DEPTH} deep; remove the link that loops", folder.display());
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
            find_images(&entry, output, depth + 1, inputs, found)?;
        } else if is_image_name(&entry) {
            found.push(entry);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn folder_with(files: &[&str]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for path in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        folder
    }

    #[test]
    fn a_folder_is_mirrored_without_hidden_files_or_earlier_outputs() {
        let folder = folder_with(&["walls/a.png", "._b.png", "notes.txt", "baked/old.png"]);
        let root = folder.path();
        let jobs = jobs_into_folder(&[root.to_owned()], &root.join("baked"), Container::Dds, &Inputs::default());
        assert_eq!(
            jobs.unwrap(),
            [Job { images: vec![root.join("walls/a.png")], output: root.join("baked/walls/a.dds") }]
        );
    }

    #[test]
    fn two_images_may_not_share_an_output() {
        let folder = folder_with(&["a.png", "A.tga"]);
        let jobs = jobs_into_folder(&[folder.path().to_owned()], Path::new("out"), Container::Ktx2, &Inputs::default());
        assert!(jobs.unwrap_err().to_string().contains("would both become"));
    }
}
