//! Makes an artist's changes, each to the lot that its point is in.
//!
//! Two points may come to lie in one lot when a street or the seed changes. The later edit is then flagged if it would
//! undo anything of the earlier.

use bakehouse_city::edits::{Anchor, DEFAULT_NUDGE_M, Outcome, Status};
use bakehouse_city::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use bakehouse_city::{Problem, make_unique, rounded};
use glam::DVec2;

use super::edits::{Edit, Edits};
use super::{Choices, Lot, Lots, MIN_WING_M, alleys, joined, rectangle};
use crate::site::Site;

/// Of each part of a lot that is split.
const MIN_PART_WIDTH_M: f64 = 2.0;

#[derive(Clone, Default)]
struct EditedLot {
    lot: Lot,
    /// What edits have chosen for it, and not for a larger lot that it was part of.
    settled: Choices,
    /// It is still found, or an edit of it would be nudged to its neighbour.
    is_removed: bool,
}

/// A lot that has become others leaves its number unused.
struct Editor<'a> {
    site: &'a Site<'a>,
    lots: Vec<Option<EditedLot>>,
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

impl EditedLot {
    fn new(lot: Lot) -> Self {
        Self { lot, ..Self::default() }
    }

    fn clash(&self) -> String {
        format!("it would undo what {} has done to lot `{}`", self.lot.edit.as_deref().unwrap_or_default(), self.lot.id)
    }

    /// Takes in the choices of an edit, or of a neighbour.
    fn settle(&mut self, choices: &Choices) -> Result<(), String> {
        if self.settled.clashes_with(choices) {
            return Err(self.clash());
        }
        self.settled = choices.over(&self.settled);
        self.lot.choices = choices.over(&self.lot.choices);
        Ok(())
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
            let lot = &self.lots[number].as_ref()?.lot;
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

    /// The first lot with all the others, which may touch it only by way of each other.
    fn merged(&self, numbers: &[usize]) -> Result<EditedLot, String> {
        let mut apart: Vec<&EditedLot> = numbers.iter().filter_map(|&number| self.lots[number].as_ref()).collect();
        let mut whole = apart.remove(0).clone();
        while let Some(first) = apart.first() {
            let next = apart
                .iter()
                .enumerate()
                .find_map(|(index, it)| Some((index, joined(&whole.lot.shape, &it.lot.shape)?)));
            let (index, shape) = next
                .ok_or_else(|| format!("`{}` does not touch `{}`, so they cannot merge", first.lot.id, whole.lot.id))?;
            let neighbour = apart.remove(index);
            if neighbour.is_removed || whole.settle(&neighbour.settled).is_err() {
                return Err(neighbour.clash());
            }
            whole.lot.shape = shape;
            whole.lot.edit = whole.lot.edit.or(neighbour.lot.edit.clone());
        }
        Ok(whole)
    }

    /// Nothing changes unless all of the edit holds. It gives the lot's id, and the furthest that a point was from its lot.
    fn apply(&mut self, edit: &Edit, alleys: &mut Vec<alleys::Alley>) -> Result<(String, f64), String> {
        let Edit { entry, choices, source } = edit;
        let mut numbers = Vec::new();
        let mut moved_m: f64 = 0.0;
        for &anchor in [&entry.at].into_iter().chain(&entry.merge) {
            let (number, distance_m) = self.find(anchor, entry.nudge.unwrap_or(DEFAULT_NUDGE_M))?;
            moved_m = moved_m.max(distance_m);
            numbers.extend((!numbers.contains(&number)).then_some(number));
        }
        let mut whole = self.merged(&numbers)?;
        let destroys = match entry.remove {
            true => whole.settled != Choices::default(),
            false => whole.is_removed || whole.settled.model.is_some() && (entry.alley || entry.split.is_some()),
        };
        if destroys {
            return Err(whole.clash());
        }
        whole.settle(choices)?;
        whole.lot.edit = Some(source.clone());

        let id = whole.lot.id.clone();
        let parts: Vec<EditedLot> = match entry.split {
            Some(count) => self.split(&whole.lot, count)?.into_iter().map(EditedLot::new).collect(),
            None if entry.alley => {
                let (alley, left) = alleys::cut_through(self.site, &whole.lot, entry.at.place);
                if left.is_empty() && whole.settled != *choices {
                    return Err("its alley would leave nothing of a lot that an earlier edit has changed".into());
                }
                alleys.push(alleys::Alley {
                    has_overpass: entry.overpass == Some(true),
                    edit: Some(source.clone()),
                    ..alley
                });
                left.into_iter().map(EditedLot::new).collect()
            }
            None => vec![EditedLot { is_removed: entry.remove, ..whole }],
        };
        numbers.into_iter().for_each(|number| self.lots[number] = None);
        self.edited.extend(self.lots.len()..self.lots.len() + parts.len());
        self.lots.extend(parts.into_iter().map(Some));
        Ok((id, moved_m))
    }
}

/// In the order of the file, so an edit may find a lot that an earlier one has made.
pub fn apply(site: &Site, edits: &Edits, lots: &mut Lots) {
    let index = BoxIndex::new(lots.list.iter().map(|lot| Rect::of_shapes(lot.shapes())));
    let mut editor = Editor {
        site,
        lots: lots.list.drain(..).map(|lot| Some(EditedLot::new(lot))).collect(),
        index,
        edited: Vec::new(),
    };
    for edit in &edits.list {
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
    lots.list = editor.lots.into_iter().flatten().filter(|it| !it.is_removed).map(|it| it.lot).collect();
    make_unique(lots.list.iter_mut().map(|lot| &mut lot.id));
    make_unique(lots.alleys.iter_mut().map(|alley| &mut alley.id));
}

impl Lots {
    /// Flags the edits that found their lots, but asked for what could not be built there.
    pub fn flag_edits(&mut self, problems: &[Problem]) {
        for outcome in &mut self.edits {
            let source = format!("{}: ", outcome.source);
            if let Some(reason) = problems.iter().find_map(|problem| problem.message.strip_prefix(&source)) {
                outcome.status = Status::Flagged;
                outcome.reason = Some(reason.to_owned());
            }
        }
    }
}
