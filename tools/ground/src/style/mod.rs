//! Which materials, markings and slices each district has.

mod built_in;
mod file;
mod patterns;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use bakehouse_city::{Area, AreaKind, Effect, Layout, Road};
use bakehouse_files::{Inputs, TomlFile, text};
use bakehouse_model::Model;
use bakehouse_texture::srgb;
use glam::Vec3;
use serde::Deserialize;

pub use self::patterns::Pattern;
use crate::slices::Slice;

/// The parts of the ground that a style gives a material.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Part {
    Road,
    Junction,
    Sidewalk,
    Curb,
    Block,
    Park,
    Plaza,
    Water,
    Path,
    Marking,
    CentreLine,
    Wall,
}

const PART_COUNT: usize = Part::Wall as usize + 1;

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Marking {
    Lanes,
    Crossings,
    Stops,
    Arrows,
}

#[derive(Clone)]
pub struct Material {
    pub name: String,
    /// Linear. With a pattern it is the mean, and it multiplies any other texture.
    pub colour: Vec3,
    pub texture: Texture,
    /// The texture repeats at this distance.
    pub size_m: f64,
    pub roughness: f32,
    /// What a footstep hears.
    pub surface: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Texture {
    None,
    Pattern(Pattern),
    /// A PNG or JPEG file, and its mean colour.
    Image(Vec<u8>, Vec3),
    /// The whole of a material of one of [`Styles::models`].
    Model {
        model: usize,
        material: usize,
    },
}

#[derive(Clone)]
pub struct Style {
    materials: [usize; PART_COUNT],
    pub markings: Vec<Marking>,
    /// Indices into [`Styles::slices`]. If there are any, the first is a street's.
    pub slices: Vec<usize>,
}

impl Style {
    pub fn material(&self, part: Part) -> usize {
        self.materials[part as usize]
    }
}

/// A model, and the files of the images that its materials use.
pub struct Source {
    pub model: Model,
    pub images: BTreeMap<usize, Vec<u8>>,
}

/// By this name, a street in a district gets the style of `[default]`.
const DEFAULT_NAME: &str = "default";

/// The built-in look, and what a style file changes of it.
pub struct Styles {
    pub(crate) materials: Vec<Material>,
    pub(crate) models: Vec<Source>,
    pub(crate) slices: Vec<Slice>,
    default: Style,
    /// By their names in lower case, each with its place in the file.
    named: BTreeMap<String, (Style, String)>,
}

impl Styles {
    /// Reads a style file, if there is one, and makes a material of each colour that a modifier paints with.
    pub fn read<'a>(path: Option<&Path>, areas: impl Iterator<Item = &'a Area>, inputs: &Inputs) -> Result<Self> {
        let mut styles = built_in::styles();
        if let Some(path) = path {
            file::apply(&mut styles, &TomlFile::read(path, inputs)?, inputs)?;
        }
        for area in areas.filter(|area| area.kind == AreaKind::Modifier) {
            if let Effect::Material { name, .. } = area.effect()? {
                styles.add_paint(&name);
            }
        }
        Ok(styles)
    }

    /// If a name is a colour, it now names paint of that colour.
    fn add_paint(&mut self, name: &str) {
        if let (Err(_), Some(colour)) = (self.find_material(name), srgb::parse_colour(name)) {
            self.materials.push(built_in::paint(name, colour));
        }
    }

    pub(crate) fn find_material(&self, name: &str) -> Result<usize, String> {
        let found = self.materials.iter().position(|material| material.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            text::unknown("material", name, self.materials.iter().map(|material| material.name.as_str()))
        })
    }

    /// In lower case, the default's first.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        [DEFAULT_NAME].into_iter().chain(self.named.keys().map(String::as_str).filter(|&name| name != DEFAULT_NAME))
    }

    /// That of the first name that has one.
    pub(crate) fn named<'a>(&self, names: impl IntoIterator<Item = Option<&'a str>>) -> &Style {
        let mut names = names.into_iter().flatten().filter(|_| !self.named.is_empty());
        let find = |name: &str| match self.named.get(&name.to_lowercase()) {
            Some((style, _)) => Some(style),
            None => name.eq_ignore_ascii_case(DEFAULT_NAME).then_some(&self.default),
        };
        names.find_map(find).unwrap_or(&self.default)
    }

    pub(crate) fn of_road(&self, road: &Road) -> &Style {
        self.named([road.text("style"), road.district.as_deref()])
    }

    /// A warning for each style that nothing has, which is most likely mistyped.
    pub(crate) fn unused(&self, layout: &Layout) -> impl Iterator<Item = String> {
        let districts = layout.areas.iter().filter(|area| area.kind == AreaKind::District).map(Area::name);
        let properties =
            layout.roads.iter().map(|road| &road.properties).chain(layout.areas.iter().map(|area| &area.properties));
        let properties = properties.chain(layout.paths.iter().map(|path| &path.properties));
        let chosen = properties.filter_map(|properties| properties.get("style")?.as_str());
        let used: std::collections::BTreeSet<String> = districts.chain(chosen).map(str::to_lowercase).collect();
        self.named.iter().filter_map(move |(name, (_, place))| {
            let hint =
                text::nearest(name, used.iter().map(String::as_str)).map(|near| format!("; did you mean `{near}`?"));
            (!used.contains(name)).then(|| {
                format!("{place}: no district or `style` of the layout is `{name}`{}", hint.unwrap_or_default())
            })
        })
    }
}
