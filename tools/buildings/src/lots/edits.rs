//! Reads an artist's changes to lots.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bakehouse_city::MAX_FLOORS;
use bakehouse_city::edits::{Anchor, Entries, in_range};
use bakehouse_city::models::{self, Facing};
use bakehouse_files::{Inputs, TomlFile};
use bakehouse_model::Prefab;
use serde::Deserialize;
use toml::Spanned;

use super::Choices;
use crate::kit::{Catalogue, RoofForm};

const MAX_SPLIT: u32 = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LotEntry {
    pub at: Anchor,
    pub split: Option<u32>,
    #[serde(default)]
    pub merge: Vec<Anchor>,
    #[serde(default)]
    pub alley: bool,
    pub overpass: Option<bool>,
    #[serde(default)]
    pub remove: bool,
    style: Option<String>,
    back: Option<String>,
    floors: Option<u32>,
    roof: Option<RoofForm>,
    shop: Option<bool>,
    garden: Option<bool>,
    passage: Option<bool>,
    model: Option<String>,
    facing: Option<Facing>,
    scale: Option<f64>,
    pub nudge: Option<f64>,
}

pub struct Edit {
    pub entry: LotEntry,
    pub choices: Choices,
    /// The file and line.
    pub source: String,
}

/// An artist's whole building, in metres and facing +Z.
pub struct OwnModel {
    pub name: String,
    pub prefab: Prefab,
}

/// The `[[lot]]` entries of an edits file.
#[derive(Default)]
pub struct Edits {
    pub(super) list: Vec<Edit>,
    pub(crate) models: Vec<OwnModel>,
}

impl Edits {
    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Reads a file, and the models that it names.
    pub fn read(path: &Path, catalogue: &mut Catalogue, inputs: &Inputs) -> Result<Self> {
        let file = TomlFile::read(path, inputs)?;
        let mut edits = Self::default();
        for spanned in file.parse::<Entries<Vec<Spanned<LotEntry>>>>()?.lot {
            let source = file.place(spanned.span());
            let entry = spanned.into_inner();
            let choices = edits.choices(&entry, &file, catalogue, inputs).with_context(|| source.clone())?;
            edits.list.push(Edit { entry, choices, source });
        }
        Ok(edits)
    }

    fn choices(
        &mut self,
        entry: &LotEntry,
        file: &TomlFile,
        catalogue: &mut Catalogue,
        inputs: &Inputs,
    ) -> Result<Choices> {
        let actions = [
            in_range("split", entry.split, 2..=MAX_SPLIT)?.is_some(),
            entry.alley,
            entry.remove,
            entry.model.is_some(),
        ];
        ensure!(
            actions.iter().filter(|&&is_given| is_given).count() <= 1,
            "give only one of `split`, `alley`, `remove` and `model`"
        );
        ensure!(entry.alley || entry.overpass.is_none(), "`overpass` needs `alley = true`");
        ensure!(
            entry.model.is_some() || entry.facing.is_none() && entry.scale.is_none(),
            "`facing` and `scale` need a `model`"
        );
        in_range("nudge", entry.nudge, 0.0..=100.0)?;
        if let Some(written) = &entry.model {
            let to_metres = models::to_metres(entry.facing, entry.scale)?;
            let prefab = models::read(file, written, &mut catalogue.library, inputs)?.transformed(to_metres);
            ensure!(!prefab.bounds().is_empty(), "{written} has nothing that is drawn");
            self.models.push(OwnModel { name: written.clone(), prefab });
        }
        let style = |name: &Option<String>| name.as_ref().map(|name| catalogue.find_style(name)).transpose();
        let choices = Choices {
            style: style(&entry.style)?,
            back: style(&entry.back)?,
            floors: in_range("floors", entry.floors, 1..=MAX_FLOORS)?,
            roof: entry.roof,
            shop: entry.shop,
            garden: entry.garden,
            passage: entry.passage,
            model: entry.model.as_ref().map(|_| self.models.len() - 1),
        };
        ensure!(!entry.remove || choices == Choices::default(), "a lot that is removed takes no other change");
        ensure!(
            choices.model.is_none() || !choices.is_for_a_kit(),
            "a `model` is the whole building, so `back`, `floors`, `roof`, `shop` and `passage` do not apply"
        );
        Ok(choices)
    }
}
