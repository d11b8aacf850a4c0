//! What `--choices-output` writes and `bake-picker` reads: what was placed, and a picture of all that could take its place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use bakehouse_files::Inputs;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::edits::Outcome;
use crate::records::Place;
use crate::{Class, Layout, Problem};

/// The file only passes between commands of one release.
const VERSION: u32 = 1;

/// Each command fills the lists that are its own.
#[derive(Default, Deserialize, Serialize)]
pub struct Choices {
    /// One for each style and form of roof.
    pub houses: Vec<HouseChoice>,
    /// By the district's name, the styles that it builds in. The empty name is for lots outside any.
    pub district_styles: BTreeMap<String, Vec<String>>,
    /// Each building's.
    pub lots: Vec<Lot>,
    /// What became of each `[[lot]]`, in the file's order.
    pub lot_edits: Vec<Outcome>,
    /// The default one first.
    pub street_styles: Vec<Picture>,
    /// By the road's id, where an edit or the plan names one.
    pub road_styles: BTreeMap<String, String>,
    /// All the rules, which `props` count in.
    pub prop_rules: Vec<PropRule>,
    /// Flagged ones too.
    pub props: Vec<Prop>,
    /// All that the command flagged.
    pub problems: Vec<Problem>,
}

/// Something to choose.
#[derive(Deserialize, Serialize)]
pub struct Picture {
    /// As an edit spells it.
    pub name: String,
    /// A data URL; none for what draws nothing.
    pub picture: Option<String>,
}

/// A house in one style.
#[derive(Deserialize, Serialize)]
pub struct HouseChoice {
    /// Under the style's name.
    #[serde(flatten)]
    pub style: Picture,
    /// As an edit spells it.
    pub roof: String,
}

/// One building.
#[derive(Deserialize, Serialize)]
pub struct Lot {
    /// As in its node's extras.
    pub id: String,
    /// Its outline, then its holes.
    pub rings: Vec<Vec<Place>>,
    /// The height in the world of a raised volume's middle, by which an edit tells it from the one below.
    pub raised_at: Option<f64>,
    /// Empty outside any.
    pub district: String,
    /// None for an artist's own model.
    pub built: Option<Built>,
}

/// How a building was made from a kit.
#[derive(Deserialize, Serialize)]
pub struct Built {
    /// Its front's.
    pub style: String,
    /// As an edit spells it.
    pub roof: String,
    /// Without basements.
    pub floors: usize,
}

/// A rule of `bake-props`. An empty list of names admits all.
#[derive(Deserialize, Serialize)]
pub struct PropRule {
    /// As an edit spells it.
    pub name: String,
    /// As the rule spells it.
    pub on: String,
    /// Props that can stand in for each other have the same: `on`, with a magnet's tag or a wall's height.
    pub mount: String,
    /// The members of an encounter cannot be placed one by one.
    pub is_encounter: bool,
    /// The names of those that it is kept to.
    pub districts: Vec<String>,
    /// Likewise their ids or names.
    pub streets: Vec<String>,
    /// Likewise.
    pub classes: Vec<Class>,
    /// Likewise.
    pub levels: Vec<i32>,
    /// Each with the depth of its room, in metres.
    pub models: Vec<(Picture, f64)>,
}

/// One prop: its id, rule, model, place in the world, and whether an edit put it there. A city has 100,000, so it is a list.
#[derive(Deserialize, Serialize)]
pub struct Prop(pub String, pub usize, pub Option<usize>, pub [f64; 3], pub bool);

#[derive(Deserialize, Serialize)]
struct File<Content> {
    choices_version: u32,
    choices: Content,
}

impl Picture {
    /// From a PNG.
    pub fn new(name: &str, png: Option<Vec<u8>>) -> Self {
        Self { name: name.to_owned(), picture: png.map(|png| bakehouse_page::data_url("image/png", &png)) }
    }
}

impl Choices {
    /// The whole file.
    pub fn to_json(&self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&File { choices_version: VERSION, choices: self })?)
    }

    /// Those of several files.
    pub fn read_all(paths: &[PathBuf], inputs: &Inputs) -> Result<Self> {
        let files: Vec<Result<Self>> = paths.par_iter().map(|path| Self::read(path, inputs)).collect();
        let mut all = Self::default();
        paths.iter().zip(files).try_for_each(|(path, file)| all.append(file?, path))?;
        Ok(all)
    }

    fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        let way_out = "give what --choices-output of bake-buildings, bake-props or bake-ground wrote";
        let file = serde_json::from_str(&inputs.read_text(path)?);
        let File { choices_version, choices } =
            file.map_err(|error| anyhow!("{}: {error}; {way_out}", path.display()))?;
        ensure!(choices_version == VERSION, "{}: another version wrote it; bake it again", path.display());
        Ok(choices)
    }

    fn append(&mut self, content: Self, path: &Path) -> Result<()> {
        let kinds = |it: &Self| [it.houses.len(), it.street_styles.len(), it.prop_rules.len()];
        let is_repeated = kinds(self).into_iter().zip(kinds(&content)).any(|(own, more)| own > 0 && more > 0);
        ensure!(!is_repeated, "{}: an earlier file is from the same command; give one of each", path.display());
        self.houses.extend(content.houses);
        self.district_styles.extend(content.district_styles);
        self.lots.extend(content.lots);
        self.lot_edits.extend(content.lot_edits);
        self.street_styles.extend(content.street_styles);
        self.road_styles.extend(content.road_styles);
        self.prop_rules.extend(content.prop_rules);
        self.props.extend(content.props);
        self.problems.extend(content.problems);
        Ok(())
    }
}

impl Layout {
    /// What a style is shown on: 18 m of a street along the X axis, with a block to its north from 5.7 to 16 m.
    pub fn showroom() -> Self {
        Self::parse(include_str!("showroom.geojson")).expect("it is a layout")
    }
}
