//! The surfaces file, as it is written.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use bakehouse_files::{TomlFile, text};
use serde::Deserialize;
use toml::Spanned;

use crate::{Part, materials};

/// The name of a surface or a layer, with its place in the file.
pub type Name = Spanned<String>;

/// A surfaces file, or what stands in for one.
pub struct Spec {
    /// The file's path, or else the ground's, for messages.
    pub path: PathBuf,
    file: Option<TomlFile>,
    pub(crate) document: Document,
    /// For each part of the ground, the layer that it takes from its material.
    pub(crate) part_layers: Vec<Option<Name>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Document {
    pub default: Name,
    /// Layers by patterns of materials' names.
    #[serde(default)]
    pub materials: BTreeMap<Name, Name>,
    /// Whether a material's name is its layer, where nothing else gives it one.
    #[serde(default)]
    pub material_names: bool,
    #[serde(default)]
    pub weights: Vec<Spanned<Weights>>,
    #[serde(default)]
    pub ids: Vec<Spanned<Ids>>,
    #[serde(default)]
    pub cover: Vec<Spanned<Cover>>,
    #[serde(default)]
    pub layer: BTreeMap<Name, LayerKeys>,
    #[serde(default)]
    pub surface: BTreeMap<Name, toml::Table>,
}

/// The keys that weights, ids and covers share: where an entry's values come from, and where on the ground they lie.
pub struct SourceKeys<'a> {
    pub span: Range<usize>,
    pub image: Option<&'a str>,
    pub vertex_colors: Option<usize>,
    pub uv: Option<usize>,
    pub rect: Option<[f64; 4]>,
    pub wrap: Option<WrapMode>,
    pub flip_v: bool,
    pub nodes: &'a [String],
}

/// Declares an entry with its own keys and those of [`SourceKeys`]. Serde's `flatten` would lose both the spans and the
/// check for unknown keys.
macro_rules! entry_with_source {
    ($name:ident { $($(#[$attribute:meta])* $key:ident: $kind:ty),* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $name {
            $($(#[$attribute])* pub $key: $kind,)*
            image: Option<String>,
            vertex_colors: Option<usize>,
            uv: Option<usize>,
            rect: Option<[f64; 4]>,
            wrap: Option<WrapMode>,
            #[serde(default)]
            flip_v: bool,
            #[serde(default)]
            nodes: Vec<String>,
        }

        impl $name {
            pub fn source(entry: &Spanned<Self>) -> SourceKeys<'_> {
                let &Self { ref image, vertex_colors, uv, rect, wrap, flip_v, ref nodes, .. } = entry.get_ref();
                SourceKeys { span: entry.span(), image: image.as_deref(), vertex_colors, uv, rect, wrap, flip_v, nodes }
            }
        }
    };
}

entry_with_source!(Weights { r: Option<Name>, g: Option<Name>, b: Option<Name>, a: Option<Name> });
entry_with_source!(Ids {
    #[serde(default)] index: BTreeMap<Spanned<String>, Name>,
    #[serde(default)] palette: BTreeMap<Spanned<String>, Name>,
    channel: Option<Channel>,
    max_distance: Option<f64>
});
entry_with_source!(Cover {
    surface: Name,
    channel: Option<Channel>,
    #[serde(default)] invert: bool,
    slope: Option<[f64; 2]>,
    height: Option<[f64; 2]>
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayerKeys {
    pub surface: Option<Name>,
    #[serde(default)]
    pub bias: f32,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    #[default]
    R,
    G,
    B,
    A,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum WrapMode {
    #[default]
    Clamp,
    Repeat,
    Mirror,
    /// Nothing is painted outside the map.
    None,
}

impl Weights {
    /// The index of each channel that is read, with its layer.
    pub fn channels(&self) -> impl Iterator<Item = (usize, &Name)> {
        let names = [&self.r, &self.g, &self.b, &self.a];
        names.into_iter().enumerate().filter_map(|(channel, name)| Some((channel, name.as_ref()?)))
    }
}

impl Ids {
    /// The layers, in the order of their keys.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.index.values().chain(self.palette.values())
    }
}

impl Spec {
    /// Parses the file. The paths of its images are relative to it.
    pub fn parse(file: TomlFile) -> Result<Self> {
        let spec = Self { document: file.parse()?, path: file.path.clone(), file: Some(file), part_layers: Vec::new() };
        spec.check_image_paths()?;
        Ok(spec)
    }

    /// For the ground in this file, whose surfaces all come from its materials.
    pub fn of_materials(ground: &Path) -> Result<Self> {
        let document = toml::from_str("default = ''\nmaterial-names = true")?;
        Ok(Self { document, path: ground.to_owned(), file: None, part_layers: Vec::new() })
    }

    /// A name that comes from the ground, and has no place in the file.
    pub(crate) fn unwritten_name(name: &str) -> Name {
        Name::new(0..0, name.to_owned())
    }

    /// Gives each part the layer of its material. `areas` has each triangle's part and area, and is read only if there
    /// is no file to name the default.
    pub fn add_material_layers(&mut self, parts: &[Part], areas: impl Iterator<Item = (u32, f64)>) -> Result<()> {
        self.part_layers = materials::find_part_layers(self, parts)?;
        if self.file.is_none() {
            ensure!(
                self.part_layers.iter().any(Option::is_some),
                "{}: it has no named materials to take surfaces from; say what is painted where with --surfaces",
                self.path.display()
            );
            self.document.default = materials::choose_default(areas, &self.part_layers);
        }
        Ok(())
    }

    /// Whether any entry reads vertex attributes.
    pub fn reads_vertices(&self) -> bool {
        self.sources().any(|keys| keys.vertex_colors.is_some() || (keys.image.is_some() && keys.rect.is_none()))
    }

    /// An error at the place where a surface is declared.
    pub fn surface_error(&self, name: &str, cause: impl std::fmt::Display) -> anyhow::Error {
        let declared = self.document.surface.keys().find(|key| key.get_ref() == name);
        self.error(declared.map_or(0..0, Spanned::span), format!("surface `{name}`: {cause}"))
    }

    fn sources(&self) -> impl Iterator<Item = SourceKeys<'_>> {
        let Document { weights, ids, cover, .. } = &self.document;
        weights.iter().map(Weights::source).chain(ids.iter().map(Ids::source)).chain(cover.iter().map(Cover::source))
    }

    /// In double quotes, `"maps\roads.png"` is valid TOML, but has a carriage return in it.
    fn check_image_paths(&self) -> Result<()> {
        for SourceKeys { image, span, .. } in self.sources() {
            if let Some(image) = image.filter(|image| image.contains(char::is_control)) {
                let cause = format!("a backslash in {image:?} was read as an escape");
                return Err(self.error(span, cause + "; write a path with forward slashes, or in single quotes"));
            }
        }
        Ok(())
    }

    /// The file, line and column of a span, for messages.
    pub(crate) fn place(&self, span: Range<usize>) -> String {
        self.file
            .as_ref()
            .filter(|_| !span.is_empty())
            .map_or_else(|| self.path.display().to_string(), |file| file.place(span))
    }

    pub(crate) fn error(&self, span: Range<usize>, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.place(span))
    }

    pub(crate) fn image_path(&self, written: &str) -> PathBuf {
        self.path.with_file_name("").join(text::portable_path(written))
    }

    /// The name of every layer that an entry, `default` or a material uses, with repeats.
    pub(crate) fn layer_names(&self) -> impl Iterator<Item = &Name> {
        let Document { default, weights, ids, cover, materials, .. } = &self.document;
        std::iter::once(default)
            .chain(weights.iter().flat_map(|entry| entry.get_ref().channels().map(|(_, name)| name)))
            .chain(ids.iter().flat_map(|entry| entry.get_ref().names()))
            .chain(cover.iter().map(|entry| &entry.get_ref().surface))
            .chain(materials.values())
            .chain(self.part_layers.iter().flatten())
    }
}
