//! A model's images, which stay encoded until a tool needs their pixels.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Result, bail};
use bakehouse_files::{Inputs, nearby};

use super::Model;

/// An image in any encoding: PNG, JPEG, WebP, KTX2 and so on. Its first bytes tell which.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// May be empty.
    pub name: String,
    /// Where its bytes are.
    pub source: ImageSource,
}

/// Where an image's bytes are.
#[derive(Clone, Debug, PartialEq)]
pub enum ImageSource {
    /// In the model's file.
    Embedded(Vec<u8>),
    /// In another file, whose path may have been written on another machine.
    File {
        /// Each spells its path another way.
        spellings: Vec<String>,
        /// The material library that names it, if the model does not. The path starts there.
        named_in: Option<PathBuf>,
    },
}

impl ImageSource {
    pub(super) fn file(spellings: impl IntoIterator<Item = String>) -> Self {
        Self::File { spellings: spellings.into_iter().collect(), named_in: None }
    }
}

impl Model {
    /// An image's number, and its path as the model has it or else its name, for messages.
    pub fn describe_image(&self, index: usize) -> String {
        let Image { name, source } = &self.images[index];
        let name = match source {
            ImageSource::File { spellings, .. } => spellings.first().unwrap_or(name),
            ImageSource::Embedded(_) => name,
        };
        if name.is_empty() { format!("image {index}") } else { format!("image {index} `{name}`") }
    }

    /// An image's bytes. A file that is not where the model says is searched for near the model.
    pub fn image_bytes(&self, image: usize, inputs: &Inputs) -> Result<Cow<'_, [u8]>> {
        let (spellings, named_in) = match &self.images[image].source {
            ImageSource::Embedded(bytes) => return Ok(Cow::Borrowed(bytes)),
            ImageSource::File { spellings, named_in } => (spellings, named_in),
        };
        let from = Vec::from_iter(named_in.as_deref().into_iter().chain([&*self.path]));
        if let Some(path) = nearby::search(&from, spellings, inputs) {
            return Ok(Cow::Owned(inputs.read(&path)?));
        }
        let user =
            self.materials.iter().enumerate().find(|(_, material)| material.textures().any(|slot| slot.image == image));
        let user = user.map(|(index, material)| format!("material {index} `{}`: ", material.name)).unwrap_or_default();
        let written = spellings.first().map_or("", String::as_str);
        bail!("{}: {user}the texture `{written}` is missing; put it beside the model", self.path.display())
    }
}
