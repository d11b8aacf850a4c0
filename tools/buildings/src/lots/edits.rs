//! An artist's changes to lots, each found by a point in its lot.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bakehouse_city::edits::{Anchor, DEFAULT_NUDGE_M, Outcome, Status, in_range};
use bakehouse_city::models::{self, Facing};
use bakehouse_city::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use bakehouse_city::{MAX_FLOORS, Problem, make_unique, rounded};
use bakehouse_files::{Inputs, TomlFile};
use bakehouse_model::Prefab;
use glam::DVec2;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::{Choices, Lot, Lots, MIN_WING_M, alleys, joined, rectangle};
use crate::kit::{Catalogue, RoofForm};
use crate::site::Site;

const MAX_SPLIT: u32 = 64;
/// Of each part of a lot that is split.
const MIN_PART_WIDTH_M: f64 = 2.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EditsEntry {
    #[serde(default)]
    lot: Vec<Spanned<LotEntry>>,
    /// These two are for `bake-props`.
    #[serde(rename = "prop")]
    _prop: Option<IgnoredAny>,
    #[serde(rename = "remove")]
    _remove: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LotEntry {
    at: Anchor,
    split: Option<u32>,
    #[serde(default)]
    merge: Vec<Anchor>,
    #[serde(default)]
    alley: bool,
    overpass: Option<bool>,
    #[serde(default)]
    remove: bool,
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
    nudge: Option<f64>,
}

struct Edit {
    entry: LotEntry,
    choices: Choices,
    /// The file and line.
    source: String,
}

/// An artist's whole building, in metres and facing +Z.
pub struct OwnModel {
    pub name: String,
    pub prefab: Prefab,
}

/// The `[[lot]]` entries of an edits file.
#[derive(Default)]
pub struct Edits {
    list: Vec<Edit>,
    pub(crate) models: Vec<OwnModel>,
}

/// Lots while they are edited. One that is gone leaves its number unused.
struct Editor<'a> {
    site: &'a Site<'a>,
    lots: Vec<Option<Lot>>,
    /// Finds those that no edit has touched.
    index: BoxIndex,
    edited: Vec<usize>,
}

fn distance_m(shape: &Shape, place: DVec2) -> f64 {
    let shapes = std::slice::from_ref(shape);
    match ShapeIndex::new([shapes]).contains(place) {
        true => 0.0,
        false => plane::shape_edges(shapes).map(|side| plane::distance_to(side, place)).fold(f64::INFINITY, f64::min),
    }
}

impl Editor<'_> {
    /// The nearest lot and its distance. Of volumes in a stack, it is the one at the anchor's height.
    fn find(&self, anchor: Anchor, within_m: f64) -> Result<(usize, f64), String> {
        let above_m = anchor.height_m.map_or(0.0, |height_m| height_m - self.site.ground_m(anchor.place));
        let near = self
            .index
            .sorted(Rect::around([anchor.place]).grown(within_m))
            .into_iter()
            .chain(self.edited.iter().copied());
        let ranked = near.filter_map(|number| {
            let lot = self.lots[number].as_ref()?;
            let base_m = lot.volume.map_or(0.0, |volume| volume.base_m);
            Some((
                number,
                distance_m(&lot.shape, anchor.place),
                if base_m <= above_m.max(0.0) { -base_m } else { base_m },
            ))
        });
        let best =
            ranked.min_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2))).filter(|best| best.1 <= within_m);
        let missing =
            || format!("no lot is within {within_m} m of x = {}, z = {}", anchor.place.x, 0.0 - anchor.place.y);
        best.map(|(number, distance_m, _)| (number, distance_m)).ok_or_else(missing)
    }

    fn split(&self, lot: &Lot, count: u32) -> Result<Vec<Lot>, String> {
        let front = self.site.front_of(&lot.shape);
        let width_m = front[0].distance(front[1]) / f64::from(count);
        if width_m < MIN_PART_WIDTH_M {
            return Err(format!("a front of {:.1} m is too short for {count} lots", front[0].distance(front[1])));
        }
        let reach_m = Rect::of_shapes(lot.shapes()).size().length();
        let border_m = |number: u32| match number {
            0 => -reach_m,
            _ if number == count => reach_m,
            _ => f64::from(number) * width_m,
        };
        let part = |number: u32| {
            let strip = rectangle(
                front[0],
                (front[1] - front[0]).normalize(),
                [number, number + 1].map(border_m),
                [-reach_m, reach_m],
            );
            let shapes = plane::opened(&plane::intersection(lot.shapes(), &[strip]), MIN_WING_M);
            shapes.into_iter().map(move |shape| Lot { id: format!("{}/{}", lot.id, number + 1), shape, ..lot.clone() })
        };
        Ok((0..count).flat_map(part).collect())
    }

    /// Nothing changes unless all of the edit holds. It gives the lot's id, and the furthest that a point was from its lot.
    fn apply(
        &mut self,
        Edit { entry, choices, source }: &Edit,
        alleys: &mut Vec<alleys::Alley>,
    ) -> Result<(String, f64), String> {
        let within_m = entry.nudge.unwrap_or(DEFAULT_NUDGE_M);
        let (own, mut moved_m) = self.find(entry.at, within_m)?;
        let mut lot = self.lots[own].clone().unwrap_or_default();
        let mut merged = vec![own];
        for &anchor in &entry.merge {
            let (other, distance_m) = self.find(anchor, within_m)?;
            moved_m = moved_m.max(distance_m);
            if let Some(neighbour) = self.lots[other].as_ref().filter(|_| !merged.contains(&other)) {
                let apart = || format!("`{}` does not touch `{}`, so they cannot merge", neighbour.id, lot.id);
                lot.shape = joined(&lot.shape, &neighbour.shape).ok_or_else(apart)?;
                merged.push(other);
            }
        }
        lot.choices = choices.over(&lot.choices);
        lot.edit = Some(source.clone());

        let id = lot.id.clone();
        let parts = match entry.split {
            Some(count) => self.split(&lot, count)?,
            None if entry.alley => {
                let (mut alley, left) = alleys::cut_through(self.site, &lot, entry.at.place);
                alley.has_overpass = entry.overpass.unwrap_or(false);
                alley.edit = Some(source.clone());
                alleys.push(alley);
                left
            }
            None => Vec::from_iter((!entry.remove).then_some(lot)),
        };
        merged.into_iter().for_each(|number| self.lots[number] = None);
        self.edited.extend(self.lots.len()..self.lots.len() + parts.len());
        self.lots.extend(parts.into_iter().map(Some));
        Ok((id, moved_m))
    }
}

impl Choices {
    fn over(&self, older: &Self) -> Self {
        Self {
            style: self.style.or(older.style),
            back: self.back.or(older.back),
            floors: self.floors.or(older.floors),
            roof: self.roof.or(older.roof),
            shop: self.shop.or(older.shop),
            garden: self.garden.or(older.garden),
            passage: self.passage.or(older.passage),
            model: self.model.or(older.model),
        }
    }
}

impl Edits {
    /// Reads a file, and the models that it names.
    pub fn read(path: &Path, catalogue: &mut Catalogue, inputs: &Inputs) -> Result<Self> {
        let file = TomlFile::read(path, inputs)?;
        let mut edits = Self::default();
        for spanned in file.parse::<EditsEntry>()?.lot {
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
        Ok(Choices {
            style: style(&entry.style)?,
            back: style(&entry.back)?,
            floors: in_range("floors", entry.floors, 1..=MAX_FLOORS)?,
            roof: entry.roof,
            shop: entry.shop,
            garden: entry.garden,
            passage: entry.passage,
            model: entry.model.as_ref().map(|_| self.models.len() - 1),
        })
    }

    /// In the order of the file, so an edit may find a lot that an earlier one has made.
    pub(super) fn apply(&self, site: &Site, lots: &mut Lots) {
        let index = BoxIndex::new(lots.list.iter().map(|lot| Rect::of_shapes(lot.shapes())));
        let mut editor = Editor { site, lots: lots.list.drain(..).map(Some).collect(), index, edited: Vec::new() };
        for edit in &self.list {
            let source = edit.source.clone();
            lots.edits.push(match editor.apply(edit, &mut lots.alleys) {
                Ok((id, 0.0)) => Outcome { source, id: Some(id), status: Status::Kept, reason: None, moved_m: 0.0 },
                Ok((id, moved_m)) => {
                    let reason = Some("its point is in no lot, and the nearest was taken".into());
                    Outcome { source, id: Some(id), status: Status::Nudged, reason, moved_m: rounded(moved_m) }
                }
                Err(reason) => {
                    lots.problems.push(Problem::new(
                        &source,
                        edit.entry.at.place,
                        format!("this edit was not made: {reason}"),
                    ));
                    Outcome { source, id: None, status: Status::Flagged, reason: Some(reason), moved_m: 0.0 }
                }
            });
        }
        lots.list = editor.lots.into_iter().flatten().collect();
        make_unique(lots.list.iter_mut().map(|lot| &mut lot.id));
        make_unique(lots.alleys.iter_mut().map(|alley| &mut alley.id));
    }
}
