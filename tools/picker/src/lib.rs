//! Writes one page for a baked city: a map on which styles and props are chosen by picture, and saved as edits.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod edits_file;
mod plan;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use bakehouse_city::choices::{Choices, Prop};
use bakehouse_city::map::Map;
use bakehouse_city::{Layout, Problem};
use bakehouse_command::Baked;
use bakehouse_files::{Inputs, text};
use bakehouse_page::Page;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use crate::edits_file::EditsFile;
use crate::plan::Plan;

/// Rises whenever the same city would give another page.
pub const OUTPUT_VERSION: u32 = 1;
const PAGE: Page = Page {
    title: "City picker",
    body: include_str!("page/picker.html"),
    style: include_str!("page/picker.css"),
    modules: &[
        include_str!("page/geometry.js"),
        include_str!("page/city.js"),
        include_str!("page/edits.js"),
        include_str!("page/fitting.js"),
        include_str!("page/map.js"),
        include_str!("page/panel.js"),
        include_str!("page/saving.js"),
        include_str!("page/picker.js"),
    ],
    shows_files: false,
};

/// All that the page holds.
#[derive(Serialize)]
pub struct Picker<'a> {
    #[serde(skip)]
    layout: &'a Layout,
    #[serde(flatten)]
    plan: Plan<'a>,
    #[serde(flatten)]
    choices: Choices,
    edits: EditsFile,
}

/// The `problems` of what `bake-traffic` wrote.
pub fn read_traffic_problems(path: &Path, inputs: &Inputs) -> Result<Vec<Problem>> {
    #[derive(Deserialize)]
    struct Traffic {
        #[serde(rename = "traffic_version")]
        _version: u32,
        problems: Vec<Problem>,
    }
    let traffic = serde_json::from_str::<Traffic>(&inputs.read_text(path)?);
    Ok(traffic.map_err(|error| anyhow!("{}: {error}; give what bake-traffic wrote", path.display()))?.problems)
}

impl<'a> Picker<'a> {
    /// Refuses edits that are not those which the city was baked with, since saving would then lose some.
    pub fn new(layout: &'a Layout, choices: Choices, edits: Option<EditsFile>) -> Result<Self> {
        let way_out = match &edits {
            Some(edits) => format!("{} lacks them; bake again with that file", edits.name),
            None => "saving from the page would lose them; give that file to --edits".to_owned(),
        };
        let edits = edits.unwrap_or_default();
        let ids: BTreeSet<&str> = edits.ids_of("prop").collect();
        let has_props = choices.props.iter().all(|Prop(id, .., is_by_hand)| !is_by_hand || ids.contains(id.as_str()));
        let has_lots = choices.lot_edits.len() <= edits.count("lot");
        ensure!(has_props && has_lots, "the city was baked with edits, and {way_out}");
        let is_known = |&Prop(_, rule, model, ..): &Prop| {
            choices.prop_rules.get(rule).is_some_and(|rule| model.is_none_or(|model| model < rule.models.len()))
        };
        ensure!(choices.props.iter().all(is_known), "the choices of props are damaged; run bake-props again");
        Ok(Self { layout, plan: Plan::of(layout), choices, edits })
    }

    /// The page.
    pub fn to_html(&self) -> String {
        PAGE.render(self)
    }

    fn picture_count(&self) -> usize {
        let Choices { houses, street_styles, prop_rules, .. } = &self.choices;
        houses.len() + street_styles.len() + prop_rules.iter().map(|rule| rule.models.len()).sum::<usize>()
    }
}

impl Baked for Picker<'_> {
    fn report(&self) -> impl Serialize {
        json!({
            "lots": self.choices.lots.len(),
            "roads": self.layout.outer_roads().count(),
            "props": self.choices.props.len(),
            "pictures": self.picture_count(),
            "flags": self.choices.problems.len(),
        })
    }

    fn warnings(&self) -> Vec<String> {
        Vec::from_iter(self.layout.expect_fixed_origin().err().map(|error| error.to_string()))
    }

    fn preview(&self) -> Result<Vec<u8>> {
        Map::of(self.layout).png(&[], &self.choices.problems)
    }

    fn summary(&self) -> String {
        let Choices { lots, props, problems, .. } = &self.choices;
        format!(
            "{}, {} and {}, with {}",
            text::counted(lots.len(), "lot", "lots"),
            text::counted(props.len(), "prop", "props"),
            text::counted(problems.len(), "flag", "flags"),
            text::counted(self.picture_count(), "picture", "pictures")
        )
    }
}
