//! A model's images, which stay encoded until a tool needs their pixels.

use std::borrow::Cow;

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
    /// In another file, whose path may have been written on another machine. Each entry spells it another way.
    File(Vec<String>),
}

impl Model {
    /// An image's bytes. A file that is not where the model says is searched for near the model.
    pub fn image_bytes(&self, image: usize, inputs: &Inputs) -> Result<Cow<'_, [u8]>> {
        let spellings = match &self.images[image].source {
            ImageSource::Embedded(bytes) => return Ok(Cow::Borrowed(bytes)),
            ImageSource::File(spellings) => spellings,
        };
        if let Some(path) = nearby::search(&self.path, spellings, inputs) {
            return Ok(Cow::Owned(inputs.read(&path)?));
        }
        let user =
            self.materials.iter().enumerate().find(|(_, material)| material.textures().any(|slot| slot.image == image));
        let user = user.map(|(index, material)| format!("material {index} `{}`: ", material.name)).unwrap_or_default();
        let written = spellings.first().map_or("", String::as_str);
        bail!("{}: {user}the texture `{written}` is missing; put it beside the model", self.path.display())
    }
}
