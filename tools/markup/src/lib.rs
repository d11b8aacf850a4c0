//! Finds where a level can be hung from, perched on, climbed, run along, vaulted and swung through.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod border;
mod export;
mod finder;
mod frame;
mod index;
mod ledges;
mod lines;
mod marks;
mod patches;
mod perches;
mod preview;
mod settings;
mod swings;
mod vaults;
mod walls;
mod wishes;

use std::collections::BTreeSet;

use anyhow::Result;
use bakehouse_command::{Baked, Stages};
use bakehouse_geometry::Bounds;
use bakehouse_world::{Level, NodeKey};
use serde::Serialize;
use serde_json::{Map, json};

use crate::finder::Finder;
use crate::marks::Mark;
pub use crate::settings::Settings;
use crate::wishes::{Kind, Wishes};

/// Rises whenever the same level would give other bytes.
pub const OUTPUT_VERSION: u32 = 1;

/// A finished bake.
pub struct BakedMarkup<'a> {
    level: &'a Level,
    wishes: Wishes,
    marks: Vec<Mark>,
}

/// Finds all the markup.
pub fn bake<'a>(level: &'a Level, settings: &Settings, stages: &Stages) -> Result<BakedMarkup<'a>> {
    settings.check()?;
    let wishes = stages.run("roles", || Wishes::read(level, &settings.obstacles))?;
    let mut marks = Finder::new(level, settings, &wishes)?.find_all(stages);
    marks.retain(|mark| level.is_visited(Bounds::around(mark.points.iter().copied())));
    marks::name_marks(&mut marks, level);
    Ok(BakedMarkup { level, wishes, marks })
}

impl BakedMarkup<'_> {
    /// One for each node that forces a kind which nothing at or below it has.
    fn unmet_warnings(&self) -> impl Iterator<Item = String> {
        let world = &self.level.world;
        let above = |key: NodeKey| world.models[key.model].ancestry(key.node).map(move |node| NodeKey { node, ..key });
        let forced = self.marks.iter().filter(|mark| mark.is_forced);
        let met: BTreeSet<(usize, NodeKey)> =
            forced.flat_map(|mark| above(mark.node).map(|key| (mark.kind as usize, key))).collect();
        let unmet = self.wishes.forcing.iter().filter(move |&&(kind, key)| !met.contains(&(kind as usize, key)));
        unmet.map(|&(kind, key)| {
            format!(
                "node `{}` has extras.{} = true, but no surface that could be one",
                world.node(key).name,
                kind.key()
            )
        })
    }
}

impl Baked for BakedMarkup<'_> {
    fn report(&self) -> impl Serialize {
        let mut fields: Map<_, _> =
            Kind::ALL.into_iter().map(|kind| (kind.list().into(), json!(self.of_kind(kind).count()))).collect();
        let length_m: f64 =
            self.of_kind(Kind::Ledge).flat_map(Mark::edges).map(|[from, to]| f64::from(from.distance(to))).sum();
        fields.insert("ledge_length_m".into(), json!((length_m * 10.0).round() / 10.0 + 0.0));
        fields.insert("forced".into(), json!(self.marks.iter().filter(|mark| mark.is_forced).count()));
        fields
    }

    fn warnings(&self) -> Vec<String> {
        let none = (self.marks.is_empty() && self.level.world.sector.is_none())
            .then(|| "nothing is high enough to mark; check --scale, --up and --min-drop".to_owned());
        let all = self.wishes.warnings.iter().cloned().chain(self.unmet_warnings()).chain(none);
        all.map(|warning| format!("{}: {warning}", self.level.world.name())).collect()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(self)
    }

    fn summary(&self) -> String {
        Kind::ALL.map(|kind| format!("{} {}", kind.list().replace('_', " "), self.of_kind(kind).count())).join(", ")
    }
}
