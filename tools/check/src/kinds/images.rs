//! Images, on their own or in a model.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use bakehouse_model::{ImageSource, Model};
use bakehouse_texture::{Description, ImageFile};

use super::{Reading, Subject};
use crate::facts::{Facts, SharedTexture};

pub fn measure_image(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let Subject { path, inputs, .. } = *subject;
    let mut file = ImageFile::open(path, inputs)?;
    if subject.reading == Reading::Whole {
        file.verify().with_context(|| path.display().to_string())?;
        facts.shared.push(to_shared_texture(path, inputs.open(path)?, &file.description)?);
    }
    let image = file.description;
    facts.set("container", image.container);
    facts.set("width", image.width);
    facts.set("height", image.height);
    facts.set("layers", image.layers);
    facts.set("cube", image.shape.is_cube);
    facts.set("levels", image.levels);
    facts.set("format", image.format());
    facts.set("srgb", image.srgb);
    facts.set("texture_size", longest_side(&image));
    facts.set("missing_levels", image.missing_levels());
    facts.set("gpu_bytes", image.gpu_bytes());
    Ok(())
}

/// The facts of a model's textures. One that cannot be read stops only the limits that need it.
pub fn measure_model_textures(model: &Model, geometry_bytes: u64, subject: &Subject, facts: &mut Facts) -> Result<()> {
    let pages = describe_pages(model, subject, facts)?;
    let textures = match describe_all(model, subject, &mut facts.shared) {
        Ok(textures) => [textures, pages].concat(),
        Err(error) => {
            let names = ["texture_size", "missing_levels", "texture_gpu_bytes", "gpu_bytes"];
            facts.set_unknown(&names, format!("{error:#}"));
            return Ok(());
        }
    };
    let mut set_worst = |fact, measure: fn(&Description) -> usize| {
        let worst = textures.iter().rev().max_by_key(|(_, image)| measure(image));
        facts.set(fact, worst.map_or(0, |(_, image)| measure(image)));
        facts.places.extend(worst.map(|(label, _)| (fact, label.clone())));
    };
    set_worst("texture_size", longest_side);
    set_worst("missing_levels", Description::missing_levels);
    let texture_bytes = textures.iter().map(|(_, image)| image.gpu_bytes()).fold(0, u64::saturating_add);
    facts.set("texture_gpu_bytes", texture_bytes);
    facts.set("gpu_bytes", texture_bytes.saturating_add(geometry_bytes));
    Ok(())
}

/// An impostor's pages that lie beside it, since glTF cannot hold their format. They count toward all its limits.
fn describe_pages(
    model: &Model,
    &Subject { inputs, reading, .. }: &Subject,
    facts: &mut Facts,
) -> Result<Vec<(String, Description)>> {
    let lists = model.materials.iter().filter_map(|material| material.extras["pages"].as_object());
    let names: BTreeSet<&str> = lists.flat_map(|pages| pages.values()).filter_map(|name| name.as_str()).collect();
    let page = |name: &str| {
        let path = model.path.with_file_name(name);
        let context = || format!("{}: its page `{name}`", model.path.display());
        let bytes = inputs.read(&path).with_context(context)?;
        let description = describe(&bytes, reading).with_context(context)?;
        facts.add_part(&path, bytes.len() as u64);
        facts.shared.push(to_shared_texture(&path, &bytes[..], &description)?);
        Ok((format!("page `{name}`"), description))
    };
    names.into_iter().map(page).collect()
}

/// Each image with the words that name it. A file that the model lists twice is loaded once.
fn describe_all(
    model: &Model,
    &Subject { inputs, reading, .. }: &Subject,
    files: &mut Vec<SharedTexture>,
) -> Result<Vec<(String, Description)>> {
    let mut textures = Vec::new();
    for (index, image) in model.images.iter().enumerate() {
        let spellings = match &image.source {
            ImageSource::File { .. } if model.images[..index].iter().any(|other| other.source == image.source) => {
                continue;
            }
            ImageSource::File { spellings, .. } => Some(spellings),
            ImageSource::Embedded(_) => None,
        };
        let label = model.describe_image(index);
        let bytes = model.image_bytes(index, inputs)?;
        let description =
            describe(&bytes, reading).map_err(|error| anyhow!("{}: {label}: {error:#}", model.path.display()))?;
        if let Some(name) = spellings.and_then(|spellings| spellings.first()) {
            files.push(to_shared_texture(Path::new(&name.replace('\\', "/")), &bytes[..], &description)?);
        }
        textures.push((label, description));
    }
    Ok(textures)
}

/// Copies under other names are loaded apart, so the name counts too.
fn to_shared_texture(path: &Path, bytes: impl Read, image: &Description) -> Result<SharedTexture> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let hash = blake3::Hasher::new().update(name).update_reader(bytes)?.finalize().into();
    Ok(SharedTexture { hash, gpu_bytes: image.gpu_bytes() })
}

fn describe(bytes: &[u8], reading: Reading) -> Result<Description> {
    let mut file = ImageFile::from_bytes(bytes)?;
    if reading == Reading::Whole {
        file.verify()?;
    }
    Ok(file.description)
}

fn longest_side(image: &Description) -> usize {
    image.width.max(image.height)
}
